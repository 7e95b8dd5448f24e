// Every operation, and what the larger ones cost.
#pragma once

#include "kernels/ops/choice.hpp"
#include "kernels/ops/crowd.hpp"
#include "kernels/ops/encode.hpp"
#include "kernels/ops/latent.hpp"
#include "kernels/ops/loss.hpp"
#include "kernels/ops/lstm.hpp"
#include "kernels/ops/matrix.hpp"
#include "kernels/ops/paths.hpp"
#include "kernels/ops/pooling.hpp"
#include "kernels/ops/profile.hpp"
#include "kernels/ops/update.hpp"

namespace sanchor {

template <class P>
constexpr double kOperandBytes = sizeof(typename P::Operand);
template <class P>
constexpr double kRealBytes = sizeof(typename P::Real);

template <class Op>
Cost cost(const Op& /*op*/) {
  return {};
}

template <class P>
Cost cost(const Lstm<P>& op) {
  const double items = double(op.steps) * op.cast.rows(), depth = op.input_width + op.width, gates = 4.0 * op.width;
  return {2 * items * depth * gates,
          kOperandBytes<P> * (depth * gates + items * (depth + op.width + (op.gates ? gates : 0))) +
              kRealBytes<P> * items * 2 * op.width};
}

template <class P>
Cost cost(const LstmBackward<P>& op) {
  const double items = double(op.steps) * op.rows, gates = 4.0 * op.width;
  return {2 * items * gates * op.width,
          kOperandBytes<P> * gates * (op.width + 2 * items) + kRealBytes<P> * items * 2 * op.width};
}

template <class P, class Out>
Cost cost(const Linear<P, Out>& op) {
  const double rows = op.rows;
  return {2 * rows * op.depth * op.width,
          kOperandBytes<P> * op.depth * (rows + op.width) + rows * op.width * sizeof(Out)};
}

template <class P>
Cost cost(const WeightGradient<P>& op) {
  const double weights = double(op.depth) * op.width;
  return {2 * weights * op.rows, kOperandBytes<P> * op.rows * (op.depth + op.width) + 2 * kRealBytes<P> * weights};
}

template <class P, class In>
Cost cost(const ColumnSums<P, In>& op) {
  return {0, double(op.steps) * op.rows * op.width * sizeof(In)};
}

template <class P>
Cost cost(const Pool<P>& op) {
  return {0, kOperandBytes<P> * op.width * (op.sight.items() + op.grid.inputs())};
}

template <class P>
Cost cost(const PoolGradient<P>& op) {
  return {0, op.width * (kOperandBytes<P> * op.sight.items() + 2 * kRealBytes<P> * op.grid.inputs())};
}

template <class P>
Cost cost(const AdamW<P>& op) {
  return {0, 7 * kRealBytes<P> * op.count};
}

}  // namespace sanchor
