// A random vector for each row, which a linear layer turns into a shift of the state that observing ended with.
#pragma once

#include "layers/pass.hpp"

namespace sanchor {

template <class Device>
struct Latents {
  using P = typename Device::P;
  using T = typename P::Real;
  using Operand = typename P::Operand;

  const Stage<Device>& stage;
  const Cast cast;
  const Dense<P>& layer = stage.network.latent;
  Operand* const values = stage.scratch.template take<Operand>("latents", cast.rows() * kLatentWidth);
  T* const noise = stage.scratch.template take<T>("latents", cast.rows() * kLatentWidth);
  T* const shifts = stage.scratch.template take<T>("latents", cast.rows() * layer.outputs());

  // Each returns `shifts`. `start` is everyone on the last observed frame.
  const T* draw(const Body<T>* start) const {
    const auto seed = static_cast<std::uint64_t>(stage.network.config.latent_seed);
    return shift_by({values, noise, cast, start, seed});
  }
  const T* draw(const Batch<T>& batch, const T* posteriors = nullptr) const {
    return shift_by({values, noise, cast, nullptr, 0, batch, posteriors});
  }

  // From the gradient of the hidden state that the shifts joined. Returns that of `values`.
  const T* backward(const T* d_hidden, T* gradient) const {
    Device& device = stage.scratch.device();
    const Index rows = cast.rows();
    const Rows<Operand> d_shifts{stage.scratch.template take<Operand>("latents", rows * layer.outputs()),
                                 layer.outputs()};
    T* d_values = stage.scratch.template take<T>("latents", rows * kLatentWidth);
    device.run(ToOperands<P>{d_shifts.data, d_hidden, rows * layer.outputs()});
    layer.add_gradient(device, values, d_shifts, rows, gradient);
    device.run(layer.backward(d_values, d_shifts, rows));
    return d_values;
  }

  const T* shift_by(const DrawLatents<P>& drawing) const {
    stage.scratch.device().run(drawing);
    stage.scratch.device().run(layer.forward(Rows<T>{shifts, layer.outputs()}, values, cast.rows()));
    return shifts;
  }
};

}  // namespace sanchor
