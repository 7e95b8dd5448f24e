// A linear layer with a bias, on a device.
#pragma once

#include "kernels/ops/all.hpp"
#include "layers/parameters.hpp"

namespace sanchor {

template <class P>
struct Dense {
  using T = typename P::Real;
  using Operand = typename P::Operand;

  DenseLayout layout;
  const T* bias = nullptr;
  const Operand* weights = nullptr;
  const Operand* transposed = nullptr;  // null when only forecasting

  int inputs() const { return layout.weights.rows; }
  int outputs() const { return layout.weights.columns; }

  template <class Out>
  Linear<P, Out> forward(Rows<Out> out, const Operand* in, Index rows) const {
    return {out, {in, inputs()}, weights, rows, inputs(), outputs(), bias};
  }

  // d_in = d_out x weights^T + addend.
  Linear<P, T> backward(T* d_in, Rows<const Operand> d_out, Index rows, const T* addend = nullptr) const {
    return {{d_in, inputs()}, d_out, transposed, rows, outputs(), inputs(), nullptr, {addend, inputs()}};
  }

  template <class Device>
  void add_gradient(Device& device, const Operand* in, Rows<const Operand> d_out, Index rows, T* gradient) const {
    device.run(WeightGradient<P>{layout.weights.in(gradient), {in, inputs()}, d_out, rows, inputs(), outputs()});
    device.run(ColumnSums<P, Operand>{gradient + layout.bias.offset, d_out, rows, outputs()});
  }
};

}  // namespace sanchor
