// The latent vectors of the models that sample: SGAN's noise, and CVAE's prior and posterior.
#pragma once

#include "kernels/ops/update.hpp"

namespace sanchor {

constexpr int kLatentWidth = kWidthBlock;

// A standard normal vector for each row, or one from its posterior.
//
// In training it comes from the seed of the scene's draw. In a forecast it comes from `seed`, the mode and the length
// of the person's last step, and so depends on neither the order of people nor the batch.
template <class P>
struct DrawLatents {
  using T = typename P::Real;
  static constexpr const char* kName = "draw_latents";
  static constexpr int kTeam = 1;
  typename P::Operand* latents;  // [rows][kLatentWidth]
  T* noise;                      // the same, before the posterior shapes it
  Cast cast;
  const Body<T>* start;  // [people], on the last observed frame
  std::uint64_t seed;
  Batch<T> batch;       // with no draws in a forecast
  const T* posteriors;  // [rows][2 x kLatentWidth]: means, then the logs of deviations; or null

  SANCHOR_HD Index size() const { return cast.rows(); }

  SANCHOR_HD Random random_of(int person) const {
    if (batch.draws) {
      const Draw& draw = batch.draw_of(person);
      return Random(draw.seed)[0][person - batch.first_of(draw)];
    }
    const Vec<T> step_cm = start[person].velocity * T(100);
    return Random(seed)[static_cast<std::uint64_t>(math::min(dot(step_cm, step_cm) + T(0.37), T(1e18)))];
  }

  template <class Team>
  SANCHOR_HD void operator()(Index row, Team /*team*/) const {
    const Random random = random_of(math::max(0, cast.person(row)))[cast.mode(row)];
    for (int k = 0; k < kLatentWidth; ++k) {
      const T normal = noise[row * kLatentWidth + k] = random[k].normal_pair().x;
      const Index mean = row * 2 * kLatentWidth + k;
      latents[row * kLatentWidth + k] =
          posteriors ? posteriors[mean] + math::exp(posteriors[mean + kLatentWidth]) * normal : normal;
    }
  }
};

// The KL divergence of each row's posterior from the standard normal, and the posterior's whole gradient.
template <class P>
struct Divergence {
  using T = typename P::Real;
  static constexpr const char* kName = "divergence";
  static constexpr int kTeam = 1;
  T* losses;                          // [rows]
  typename P::Operand* d_posteriors;  // [rows][2 x kLatentWidth]
  const T* posteriors;
  const T *noise, *d_latents;  // [rows][kLatentWidth]
  const T* weights;            // [rows]
  Index rows;
  T scale;

  SANCHOR_HD Index size() const { return rows; }

  template <class Team>
  SANCHOR_HD void operator()(Index row, Team /*team*/) const {
    const T weight = scale * weights[row];
    T sum = 0;
    for (int k = 0; k < kLatentWidth; ++k) {
      const Index at = row * 2 * kLatentWidth + k, own = row * kLatentWidth + k;
      const T mean = posteriors[at], log_sigma = posteriors[at + kLatentWidth], sigma = math::exp(log_sigma);
      sum += (mean * mean + sigma * sigma - 1) / 2 - log_sigma;
      d_posteriors[at] = d_latents[own] + weight * mean;
      d_posteriors[at + kLatentWidth] = d_latents[own] * sigma * noise[own] + weight * (sigma * sigma - 1);
    }
    losses[row] = weight * sum;
  }
};

// Copies values into the type that matrices multiply.
template <class P>
struct ToOperands {
  using T = typename P::Real;
  static constexpr const char* kName = "to_operands";
  static constexpr int kTeam = 1;
  typename P::Operand* out;
  const T* in;
  Index count;

  SANCHOR_HD Index size() const { return count; }

  template <class Team>
  SANCHOR_HD void operator()(Index i, Team /*team*/) const {
    out[i] = in[i];
  }
};

}  // namespace sanchor
