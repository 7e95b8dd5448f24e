// Cues: what a person's recent steps, and those who walk with them, say about where they are really going. Tracks are
// noisy, and one step's velocity is a poor guide. An LSTM could work these out, but not from a few thousand walkers.
#pragma once

#include "kernels/math/body.hpp"

namespace sanchor {

constexpr int kCues = 12;
// The distances and the differences of velocity at which someone stops counting.
constexpr double kCompanionReach = 2.5, kCompanionMismatch = 0.25, kFlowReach = 6.7, kFlowMismatch = 0.5;

// Sums over the others, each weighed by how near they are and how alike they walk. *Companions* are near and very
// alike, and the *flow* is everyone who goes roughly the same way.
enum CompanySum : int {
  kCompanions,
  kCompanionVelocityX,
  kCompanionVelocityY,
  kCompanionOffsetX,
  kCompanionOffsetY,
  kFlow,
  kFlowVelocityX,
  kFlowVelocityY,
  kCompanySums
};

// 1 at no gap, and falling smoothly to 0 at `reach`.
template <class T>
SANCHOR_HD T closeness(Vec<T> gap, double reach) {
  return math::relu(1 - dot(gap, gap) * T(1 / (reach * reach)));
}

// Calls add(sum, term) with one neighbour's terms, which are world vectors relative to `self`.
template <class T, class Add>
SANCHOR_HD void company_terms(const Body<T>& self, const Body<T>& other, Add add) {
  const Vec<T> apart = other.position - self.position, velocity = other.velocity - self.velocity;
  const Vec<T> offset{other.present() ? apart.x : T(kFlowReach), other.present() ? apart.y : T(kFlowReach)};
  const T companion = math::square(closeness(offset, kCompanionReach) * closeness(velocity, kCompanionMismatch));
  const T flow = closeness(offset, kFlowReach) * math::square(closeness(velocity, kFlowMismatch));
  add(kCompanions, companion);
  add(kCompanionVelocityX, companion * velocity.x);
  add(kCompanionVelocityY, companion * velocity.y);
  add(kCompanionOffsetX, companion * offset.x);
  add(kCompanionOffsetY, companion * offset.y);
  add(kFlow, flow);
  add(kFlowVelocityX, flow * velocity.x);
  add(kFlowVelocityY, flow * velocity.y);
}

template <class T>
struct Cues {
  T value[kCues] = {};  // in the person's frame, and about 1 in size

  // Of the steps so far, in the world's frame. The means are running ones, over about three and five steps.
  Vec<T> change{0, 0}, mean_velocity{0, 0};
  T mean_jerk = 0;
  T steps = 0;

  SANCHOR_HD void update(Vec<T> before, Vec<T> now, Vec<T> heading, const T (&company)[kCompanySums]) {
    const Vec<T> new_change = (now - before) * T(steps > 0);
    const T jerk = T(steps > 1) * norm(new_change - change);
    mean_jerk += (jerk - mean_jerk) * math::max(T(0.2), 1 / math::max(T(1), steps - 1));
    steps += 1;
    mean_velocity = mean_velocity + (now - mean_velocity) * math::max(T(0.3), 1 / steps);
    change = new_change;

    // A centimetre a step tells much in a smooth track, and a noisy one changes by fifty.
    const auto put = [&](int cue, Vec<T> world, T per_metre) {
      const Vec<T> own = into(world, heading) * (per_metre / math::sqrt(1 + norm(world) * per_metre));
      value[cue] = own.x, value[cue + 1] = own.y;
    };
    constexpr double kOwnWeight = 0.4;
    const T companion = 1 / (T(kOwnWeight) + company[kCompanions]), flow = 1 / (T(kOwnWeight) + company[kFlow]);
    put(0, change, 30);
    put(2, mean_velocity - now, 15);
    put(4, Vec<T>{company[kCompanionVelocityX], company[kCompanionVelocityY]} * companion, 30);
    put(6, Vec<T>{company[kCompanionOffsetX], company[kCompanionOffsetY]} * companion, 3);
    put(8, Vec<T>{company[kFlowVelocityX], company[kFlowVelocityY]} * flow, 30);
    value[10] = company[kCompanions] * companion;
    value[11] = math::sqrt(1 + 30 * mean_jerk) - 1;
  }
};

}  // namespace sanchor
