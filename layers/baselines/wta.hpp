// Winner takes all: D-LSTM with a head for each mode. The head whose whole path is nearest the truth learns.
#pragma once

#include "layers/whole_paths.hpp"

namespace sanchor::baselines {

struct Wta {
  static constexpr Design kDesign{.name = "wta", .output = Output::step_by_mode, .modes = 3};

  static void learn(const auto& lesson) { BestOfModes(lesson).backward(); }
};

}  // namespace sanchor::baselines
