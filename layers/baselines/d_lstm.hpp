// D-LSTM (Kothari, Kreiss and Alahi 2021): the LSTM with a grid of the neighbours' relative velocities.
#pragma once

#include "layers/lesson.hpp"

namespace sanchor::baselines {

struct DirectionalLstm {
  static constexpr Design kDesign{.name = "d-lstm", .pooling = Pooling::directions};

  static void learn(const auto& lesson) { lesson.teacher_forced(); }
};

}  // namespace sanchor::baselines
