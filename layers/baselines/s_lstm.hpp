// Social LSTM (Alahi et al. 2016): the LSTM with a grid of the neighbours' embedded states. The gradient goes through
// those states.
#pragma once

#include "layers/lesson.hpp"

namespace sanchor::baselines {

struct SocialLstm {
  static constexpr Design kDesign{.name = "s-lstm", .pooling = Pooling::states};

  static void learn(const auto& lesson) { lesson.teacher_forced(); }
};

}  // namespace sanchor::baselines
