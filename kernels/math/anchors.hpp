// Anchors, the speed-and-direction intents that a person chooses among, and the residual that refines each.
#pragma once

#include "kernels/math/geometry.hpp"

namespace sanchor {

constexpr int kAnchorBlock = 16;  // anchors are padded to a multiple of this
constexpr int kMaxAnchors = 32;

// One anchor of one person, in that person's frame.
template <class T>
struct Anchor {
  Vec<T> step, direction;
  Vec<T> right_edge, left_edge;  // of its cone
  T turn;                        // radians, unsigned
  T speed_change;                // a share of the present speed
  T tightness;                   // one over the model's `rule_scale`

  SANCHOR_HD bool cone_holds(Vec<T> offset) const {
    const Vec<T> nudged{offset.x, offset.y + T(2e-5)};
    return (cross(right_edge, nudged) >= 0) & (cross(left_edge, nudged) < 0);
  }
};

// What holds all the anchors of one person: a disc for their steps, and a cone for their cones.
template <class T>
struct Fan {
  Vec<T> centre;
  T radius;
  T rule_scale;
  Anchor<T> cones;  // only its edges are set
};

// The anchors, ring by ring from the slowest, and within a ring from the right.
template <class T>
struct AnchorSet {
  int count, slots;  // `slots` is `count` padded
  T rule_scale, tightness;
  T direction_x[kMaxAnchors], direction_y[kMaxAnchors], turn[kMaxAnchors], speed_change[kMaxAnchors];
  T right_x[kMaxAnchors], right_y[kMaxAnchors], left_x[kMaxAnchors], left_y[kMaxAnchors];

  SANCHOR_HD Anchor<T> at(int a, T speed) const {
    const Vec<T> direction{direction_x[a], direction_y[a]};
    const T length = math::relu(speed + speed_change[a] * math::max(T(0.2), speed));
    return {direction * length, direction, {right_x[a], right_y[a]}, {left_x[a], left_y[a]}, turn[a],
            speed_change[a],    tightness};
  }

  // The step furthest from going straight on has the widest turn, and is the slowest or the fastest.
  SANCHOR_HD Fan<T> fan(T speed) const {
    const int last = count - 1, widest = turn[0] > turn[last] ? 0 : last;
    const Vec<T> centre{speed, 0}, direction{direction_x[widest], direction_y[widest]};
    const auto corner = [&](int a) { return norm(direction * norm(at(a, speed).step) - centre); };
    return {centre,
            math::max(corner(0), corner(last)),
            rule_scale,
            {.right_edge = {right_x[0], right_y[0]}, .left_edge = {left_x[last], left_y[last]}}};
  }
};

// The head's outputs lie in groups of `slots` columns. The summary, which has kAnchorBlock columns, comes last.
enum HeadGroup : int { kUtility, kOffsetX, kOffsetY, kSigmaX, kSigmaY, kCorrelation, kSummary };

constexpr int head_width(int slots) { return kSummary * slots + kAnchorBlock; }

// A residual's offset along one axis, from the head's output. A bound of 0 leaves it unbounded.
template <class T>
struct Offset {
  T value, slope;

  SANCHOR_HD Offset(T raw, T bound_m) {
    const T squashed = math::tanh(raw);
    value = bound_m > 0 ? bound_m * squashed : raw;
    slope = bound_m > 0 ? bound_m * (1 - squashed * squashed) : 1;
  }
};

// A residual's bivariate Gaussian, from the head's outputs.
template <class T>
struct Gaussian {
  static constexpr double kLeastSigma = 0.01, kSigmaRange = 0.2, kMostCorrelation = 0.7;
  Vec<T> sigma;
  T correlation;

  SANCHOR_HD Gaussian(T raw_x, T raw_y, T raw_correlation)
      : sigma{T(kLeastSigma) + T(kSigmaRange) * math::sigmoid(raw_x - 1),
              T(kLeastSigma) + T(kSigmaRange) * math::sigmoid(raw_y - 1)},
        correlation(T(kMostCorrelation) * math::tanh(raw_correlation)) {}

  struct Cost {
    T value;  // minus the log density
    Vec<T> d_mean, d_raw_sigma;
    T d_raw_correlation;
  };

  // `error` is the truth less the mean.
  SANCHOR_HD Cost cost(Vec<T> error) const {
    const Vec<T> z{error.x / sigma.x, error.y / sigma.y};
    const T rho = correlation, rest = 1 - rho * rho;
    const Vec<T> d_z = Vec<T>{z.x - rho * z.y, z.y - rho * z.x} * (1 / rest);
    const T quadratic = dot(z, d_z) / 2;
    const auto sigma_slope = [](T s) { return (s - T(kLeastSigma)) * (1 - (s - T(kLeastSigma)) / T(kSigmaRange)); };
    return {quadratic + math::log(T(2 * M_PI) * sigma.x * sigma.y * math::sqrt(rest)),
            {-d_z.x / sigma.x, -d_z.y / sigma.y},
            {(1 - z.x * d_z.x) / sigma.x * sigma_slope(sigma.x), (1 - z.y * d_z.y) / sigma.y * sigma_slope(sigma.y)},
            (rho * (2 * quadratic - 1) - z.x * z.y) / rest * (T(kMostCorrelation) - rho * rho / T(kMostCorrelation))};
  }
};

}  // namespace sanchor
