// NN-LSTM (Kothari, Kreiss and Alahi 2021): a second LSTM reads the four nearest neighbours, and there is no grid.
#pragma once

#include "layers/lesson.hpp"

namespace sanchor::baselines {

struct NearestLstm {
  static constexpr Design kDesign{.name = "nn-lstm", .pooling = Pooling::nearest};

  static void learn(const auto& lesson) { lesson.teacher_forced(); }
};

}  // namespace sanchor::baselines
