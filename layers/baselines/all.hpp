// The models that Social Anchors is compared with. To add one, write its file and name it in `Baselines`.
#pragma once

#include "layers/baselines/choice.hpp"
#include "layers/baselines/cvae.hpp"
#include "layers/baselines/d_lstm.hpp"
#include "layers/baselines/lstm.hpp"
#include "layers/baselines/mink.hpp"
#include "layers/baselines/nn_lstm.hpp"
#include "layers/baselines/s_lstm.hpp"
#include "layers/baselines/sgan.hpp"
#include "layers/baselines/wta.hpp"

namespace sanchor {

template <class... Baseline>
struct BaselineList {
  static_assert(((Baseline::kDesign.pooling != Pooling::states || Baseline::kDesign.has_gaussians()) && ...),
                "pooling states needs a row for each person, which only teacher forcing has");

  static constexpr const Design* kDesigns[] = {&kSocialAnchors, &Baseline::kDesign...};

  // Adds the loss of the lesson's model, and its gradient as far back as the end of observing.
  static void learn(const auto& lesson) {
    ((lesson.stage.network.config.design == &Baseline::kDesign ? Baseline::learn(lesson) : void()), ...);
  }
};

using Baselines =
    BaselineList<baselines::PlainLstm, baselines::DirectionalLstm, baselines::SocialLstm, baselines::NearestLstm,
                 baselines::Wta, baselines::Sgan, baselines::Cvae, baselines::MinK, baselines::ChoiceAlone>;

}  // namespace sanchor
