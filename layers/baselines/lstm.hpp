// LSTM: each person alone, with one Gaussian for the next step.
#pragma once

#include "layers/lesson.hpp"

namespace sanchor::baselines {

struct PlainLstm {
  static constexpr Design kDesign{.name = "lstm", .pooling = Pooling::none};

  static void learn(const auto& lesson) { lesson.teacher_forced(); }
};

}  // namespace sanchor::baselines
