// The discrete choice model alone: rules and anchors, with no network and no residual.
#pragma once

#include "layers/lesson.hpp"

namespace sanchor::baselines {

struct ChoiceAlone {
  // The paper's five rules do not tell the speeds apart for someone alone, so the outer rings get their constants.
  static void add_constants(ModelConfig& config) { config.rules.insert(config.rules.end(), {"slow_down", "speed_up"}); }

  static constexpr Design kDesign{.name = "choice",
                                  .pooling = Pooling::none,
                                  .output = Output::anchors,
                                  .modes = 3,
                                  .network = false,
                                  .adjust = add_constants};

  static void learn(const auto& lesson) { lesson.teacher_forced(); }
};

}  // namespace sanchor::baselines
