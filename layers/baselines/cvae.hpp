// A conditional variational autoencoder on D-LSTM. A latent joins the state after observing: in training from an
// encoder of the whole true track, and in a forecast from the standard normal. The loss is minus the ELBO, for a step.
#pragma once

#include "layers/whole_paths.hpp"

namespace sanchor::baselines {

struct Cvae {
  static constexpr Design kDesign{
      .name = "cvae", .modes = 3, .latent = true, .track_reader = "encoder", .track_outputs = 2 * kLatentWidth};

  template <class Device, class P = typename Device::P, class T = typename P::Real>
  static void learn(const Lesson<Device>& lesson) {
    const TrackReader encoder(lesson);
    const Latents<Device> latents{lesson.stage, lesson.studied()};
    const T* d_shifts = lesson.teacher_forced(latents.draw(lesson.batch, encoder.outputs));
    const T* d_latents = latents.backward(d_shifts, lesson.gradient);

    T* losses = lesson.take(encoder.rows);
    lesson.run(Divergence<P>{losses, encoder.d_outputs, encoder.outputs, latents.noise, d_latents,
                             lesson.batch.studied_weights, encoder.rows,
                             T(lesson.objective.divergence) / lesson.batch.predicted});
    lesson.add_losses(losses, encoder.rows);
    encoder.backward();
  }
};

}  // namespace sanchor::baselines
