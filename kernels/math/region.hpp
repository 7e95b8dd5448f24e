// What the network says of a whole mode on its first step: how likely it is, and how far the truth may stray from it.
//
// The error at a future step follows a bivariate Student's t, with one scale along the last observed heading and one
// across it. The log of each scale is a quadratic in the log of the horizon.
#pragma once

#include "kernels/math/geometry.hpp"

namespace sanchor {

constexpr double kRegionFreedom = 5;        // the t's degrees of freedom
constexpr double kRegionRadius = 2.749442;  // holds 90%, in scales: sqrt(5 (10^(2/5) - 1))
constexpr int kSpreadTerms = 3;
constexpr int kSummaryOutputs = 1 + 2 * kSpreadTerms;

template <class T>
struct Summary {
  T output[kSummaryOutputs];  // the mode's logit, then each axis's terms
  Vec<T> heading;             // zero for someone who faces no way, whose region is a circle

  SANCHOR_HD bool round() const { return dot(heading, heading) < T(0.5); }
  SANCHOR_HD int first_term(int axis) const { return round() ? 1 : 1 + axis * kSpreadTerms; }

  // The curvature stops at 12 steps, where training does, and the scale then grows as a power.
  static SANCHOR_HD T basis(int term, int step) {
    if (term == 0) return 1;
    const T u = math::log(T(step + 1) / 4);
    return term == 1 ? u : math::square(math::min(u, T(1.0986122886681098))) / 4;
  }

  SANCHOR_HD T scale_m(int axis, int step) const {
    T exponent = basis(1, step);
    for (int term = 0; term < kSpreadTerms; ++term) exponent += output[first_term(axis) + term] * basis(term, step);
    return T(0.2) * math::exp(exponent);
  }

  // Minus the log density of a world-frame error, less a constant. Adds weight x its gradient to `d_output`.
  SANCHOR_HD T cost(Vec<T> error, T floor_m, int step, T weight, T* d_output) const {
    const Vec<T> own = round() ? error : into(error, heading);
    const T along = scale_m(0, step), across = scale_m(1, step);
    // Recordings are rounded: no scale gains by shrinking below `floor_m`.
    const T z2[2] = {(own.x * own.x + floor_m * floor_m) / (along * along),
                     (own.y * own.y + floor_m * floor_m) / (across * across)};
    const T spread = T(kRegionFreedom) + z2[0] + z2[1];
    for (int axis = 0; axis < 2; ++axis)
      for (int term = 0; term < kSpreadTerms; ++term)
        d_output[first_term(axis) + term] +=
            weight * (1 - T(kRegionFreedom + 2) * z2[axis] / spread) * basis(term, step);
    return math::log(along * across) + T(kRegionFreedom / 2 + 1) * math::log(spread / T(kRegionFreedom));
  }
};

}  // namespace sanchor
