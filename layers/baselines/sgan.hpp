// Social GAN (Gupta et al. 2018) on D-LSTM: noise joins the state after observing. The generator learns from the best
// of its samples, and from an LSTM discriminator that judges the first. Both networks take their step together.
#pragma once

#include "layers/whole_paths.hpp"

namespace sanchor::baselines {

struct Sgan {
  static constexpr Design kDesign{.name = "sgan",
                                  .output = Output::step,
                                  .modes = 3,
                                  .latent = true,
                                  .track_reader = "discriminator",
                                  .track_outputs = 1};

  template <class Device, class P = typename Device::P, class T = typename P::Real>
  static void learn(const Lesson<Device>& lesson) {
    const Latents<Device> noise{lesson.stage, lesson.studied(lesson.stage.network.config.modes)};
    const BestOfModes samples(lesson, noise.draw(lesson.batch));
    const TrackReader discriminator(lesson, samples.positions());

    const Index studied = lesson.batch.studied;
    T *losses = lesson.take(2 * studied), *ratios = lesson.take(studied);
    lesson.run(Verdict<P>{losses, discriminator.d_outputs, ratios, discriminator.outputs, discriminator.tracks,
                          lesson.batch.studied_weights, T(lesson.objective.adversarial)});
    lesson.add_losses(losses, studied, 2);
    discriminator.backward(samples.d_moves, ratios);
    noise.backward(samples.backward(), lesson.gradient);
  }
};

}  // namespace sanchor::baselines
