// The readable rules that score an anchor. To add one, write its struct and name it in `Rules`.
// A `kPhrase` is what an explanation says of the person behind the rule.
#pragma once

#include "kernels/math/anchors.hpp"

namespace sanchor {

// Someone else, in a person's frame.
template <class T>
struct Neighbour {
  Vec<T> offset, velocity;
  T distance, speed;
  T lead;  // how much faster they walk, in metres a second

  SANCHOR_HD Neighbour(const Body<T>& self, const Frame<T>& frame, const Body<T>& other)
      : offset(into(other.position - self.position, frame.heading)),
        velocity(into(other.velocity, frame.heading)),
        distance(norm(offset)),
        speed(norm(velocity)),
        lead((speed - frame.speed) * T(kStepsPerSecond)) {}

  static SANCHOR_HD bool in_reach(const Body<T>& self, const Body<T>& other) {
    const Vec<T> offset = other.position - self.position;
    // Two tracks on one spot are one person seen twice, and neither can step away from the other.
    return (dot(offset, offset) < T(kReach * kReach)) & (dot(offset, offset) > T(1e-8));
  }

  // Only these can be the subject of a `Scope::nearest` rule.
  SANCHOR_HD bool walks_ahead() const { return (offset.x > 0) & (speed > T(0.0799)); }
};

// A rule may leave out a neighbour whose value is under exp(-kNegligible), a millionth, for every anchor.
constexpr double kNegligible = 13.8;

enum class Scope {
  own,       // value(anchor), or value(anchor, frame)
  everyone,  // the sum of value(anchor, neighbour) over all in reach
  nearest,   // strength(neighbour) x share(anchor), for the nearest walker in the anchor's cone whom `selects` accepts
};

namespace rules {

struct KeepDirection {
  static constexpr const char* kName = "keep_direction";
  static constexpr Scope kScope = Scope::own;
  static constexpr double kInitial = -3;
  template <class T>
  static SANCHOR_HD T value(const Anchor<T>& anchor) {
    return anchor.turn;
  }
};

// Neighbours whose next position is near the anchor.
struct Occupancy {
  static constexpr const char* kName = "occupancy";
  static constexpr const char* kPhrase = "is close by";
  static constexpr Scope kScope = Scope::everyone;
  static constexpr double kInitial = -1;
  static constexpr int kDecay = 6;  // a metre
  template <class T>
  static SANCHOR_HD T value(const Anchor<T>& anchor, const Neighbour<T>& other) {
    return math::exp(-kDecay * anchor.tightness * norm(other.offset + other.velocity - anchor.step));
  }
  template <class T>
  static SANCHOR_HD bool matters(const Fan<T>& fan, const Neighbour<T>& other) {
    const Vec<T> gap = other.offset + other.velocity - fan.centre;
    return dot(gap, gap) < math::square(T(kNegligible / kDecay) * fan.rule_scale + fan.radius);
  }
};

// Someone oncoming.
struct Collision {
  static constexpr const char* kName = "collision";
  static constexpr const char* kPhrase = "is coming the other way";
  static constexpr Scope kScope = Scope::nearest;
  static constexpr double kInitial = -1;
  template <class T>
  static SANCHOR_HD bool selects(const Anchor<T>& anchor, const Neighbour<T>& other) {
    return dot(other.velocity, anchor.direction) < T(-1e-5);
  }
  template <class T>
  static SANCHOR_HD T strength(const Neighbour<T>& other) {
    return math::exp(T(-0.3) * other.distance);
  }
  template <class T>
  static SANCHOR_HD T share(const Anchor<T>& /*anchor*/) {
    return 1;
  }
};

// Someone going the same way, within 20 degrees, pulls toward the fast ring (Sign 1) or the slow one (-1).
template <int Sign>
struct Leader {
  static constexpr const char* kName = Sign > 0 ? "leader_faster" : "leader_slower";
  static constexpr const char* kPhrase = Sign > 0 ? "is faster" : "is slower";
  static constexpr Scope kScope = Scope::nearest;
  static constexpr double kInitial = 1;
  template <class T>
  static SANCHOR_HD bool selects(const Anchor<T>& anchor, const Neighbour<T>& other) {
    return dot(other.velocity, anchor.direction) > T(0.9396926207859084) * other.speed;
  }
  template <class T>
  static SANCHOR_HD T strength(const Neighbour<T>& other) {
    const T lead = Sign * other.lead;
    return lead > T(2e-5) ? math::pow(lead + T(1e-3), T(0.7)) / math::sqrt(1 + other.distance) : 0;
  }
  template <class T>
  static SANCHOR_HD T share(const Anchor<T>& anchor) {
    return Sign * anchor.speed_change > 0 ? 1 : 0;
  }
};

// How near and how soon keeping to the anchor would pass each neighbour.
struct ClosestApproach {
  static constexpr const char* kName = "closest_approach";
  static constexpr const char* kPhrase = "would pass too close";
  static constexpr Scope kScope = Scope::everyone;
  static constexpr double kInitial = -1;
  template <class T>
  static SANCHOR_HD T value(const Anchor<T>& anchor, const Neighbour<T>& other) {
    const Vec<T> closing = other.velocity - anchor.step;
    const T steps =
        math::clamp(math::divide(-dot(other.offset, closing), dot(closing, closing) + T(1e-3)), T(0), T(10));
    const Vec<T> miss = other.offset + closing * steps;
    return math::exp(-24 * math::square(anchor.tightness) * dot(miss, miss) - T(0.2) * steps);
  }
  // After t steps, every anchor's miss is within t radii of the centre's. The margin is a quadratic in t.
  template <class T>
  static SANCHOR_HD bool matters(const Fan<T>& fan, const Neighbour<T>& other) {
    const T widest_miss = T(0.7583) * fan.rule_scale;  // sqrt(kNegligible / 24)
    const Vec<T> closing = other.velocity - fan.centre;
    const T curve = dot(closing, closing) - math::square(fan.radius);
    const T slope = dot(other.offset, closing) - widest_miss * fan.radius;
    const T start = dot(other.offset, other.offset) - math::square(widest_miss);
    const bool dips = (slope < 0) & (-slope < 10 * curve) & (start * curve < slope * slope);
    return (start < 0) | (start + 20 * slope + 100 * curve < 0) | dips;
  }
};

// The constant of the fast ring (Sign 1) or the slow one (-1).
template <int Sign>
struct ChangeSpeed {
  static constexpr const char* kName = Sign > 0 ? "speed_up" : "slow_down";
  static constexpr Scope kScope = Scope::own;
  static constexpr double kInitial = -1;
  template <class T>
  static SANCHOR_HD T value(const Anchor<T>& anchor) {
    return Sign * anchor.speed_change > 0 ? 1 : 0;
  }
};

// How far the anchor is from the person's recent mean velocity. It counts the more, the more their track jitters.
struct KeepCourse {
  static constexpr const char* kName = "keep_course";
  static constexpr Scope kScope = Scope::own;
  static constexpr double kInitial = -3;
  template <class T>
  static SANCHOR_HD T value(const Anchor<T>& anchor, const Frame<T>& frame) {
    const T jitter = math::square(frame.cues.mean_jerk / T(0.08));
    const Vec<T> course = into(frame.cues.mean_velocity, frame.heading);
    return norm(anchor.step - course) * (jitter / ((1 + jitter) * math::max(T(0.2), frame.speed)));
  }
};

}  // namespace rules

template <class... Rule>
struct RuleList {
  static constexpr int kCount = sizeof...(Rule);
  static constexpr const char* kNames[] = {Rule::kName...};
  static constexpr double kInitial[] = {Rule::kInitial...};

  // Calls visit(rule, index) for each.
  template <class Visit>
  static SANCHOR_HD void each(Visit visit) {
    int index = 0;
    (visit(Rule{}, index++), ...);
  }
};

using Rules = RuleList<rules::KeepDirection, rules::Occupancy, rules::Collision, rules::Leader<1>, rules::Leader<-1>,
                       rules::ClosestApproach, rules::ChangeSpeed<-1>, rules::ChangeSpeed<1>, rules::KeepCourse>;

constexpr int kRules = Rules::kCount;

// Every rule's value for the `Width` anchors that one thread looks after, built up a neighbour at a time.
// `each(f)` calls f(i, anchor) for each of those anchors, where i is below Width.
template <class T, int Width>
struct RuleTally {
  T value[kRules][Width];
  T nearest[kRules][Width];

  template <class Each>
  SANCHOR_HD void start(Each each, const Frame<T>& frame) {
    Rules::each([&](auto rule, int r) {
      using Rule = decltype(rule);
      each([&](int i, const Anchor<T>& anchor) {
        value[r][i] = 0;
        if constexpr (requires { Rule::value(anchor); }) value[r][i] = Rule::value(anchor);
        if constexpr (requires { Rule::value(anchor, frame); }) value[r][i] = Rule::value(anchor, frame);
        if constexpr (Rule::kScope == Scope::nearest) nearest[r][i] = T(2 * kReach);
      });
    });
  }

  // Whether `add` could change anything.
  template <class Rule>
  static SANCHOR_HD bool heeds(Rule /*rule*/, const Fan<T>& fan, const Neighbour<T>& other) {
    if constexpr (Rule::kScope == Scope::nearest) return other.walks_ahead() & fan.cones.cone_holds(other.offset);
    if constexpr (requires { Rule::matters(fan, other); }) return Rule::matters(fan, other);
    return Rule::kScope == Scope::everyone;
  }

  // `any(test)` tells whether test(i, anchor) holds for any anchor of the person.
  template <class Rule, class Each, class Any>
  SANCHOR_HD void add(Rule /*rule*/, int r, Each each, Any any, const Neighbour<T>& other) {
    if constexpr (Rule::kScope == Scope::everyone)
      each([&](int i, const Anchor<T>& anchor) { value[r][i] += Rule::value(anchor, other); });
    if constexpr (Rule::kScope == Scope::nearest) {
      const auto contends = [&](int i, const Anchor<T>& anchor) -> bool {
        return (other.distance <= nearest[r][i]) & anchor.cone_holds(other.offset) & Rule::selects(anchor, other);
      };
      if (!any(contends)) return;
      const T strength = Rule::strength(other);
      each([&](int i, const Anchor<T>& anchor) {
        const T offered = strength * Rule::share(anchor), held = value[r][i], least = nearest[r][i];
        // A tie goes to the larger value, so that the order of people does not matter.
        const bool wins = contends(i, anchor) & ((other.distance < least) | (offered > held));
        value[r][i] = wins ? offered : held;
        nearest[r][i] = wins ? other.distance : least;
      });
    }
  }
};

}  // namespace sanchor
