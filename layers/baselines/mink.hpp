// MinK: Social Anchors with every anchor at zero and no rules. At each step the Gaussian whose mean is nearest learns.
#pragma once

#include "layers/lesson.hpp"

namespace sanchor::baselines {

struct MinK {
  static constexpr Design kDesign{.name = "mink", .output = Output::mixture, .modes = 3};

  static void learn(const auto& lesson) { lesson.teacher_forced(); }
};

}  // namespace sanchor::baselines
