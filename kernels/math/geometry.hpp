// Heading frames, the pooling grid and the inputs of the embeddings.
//
// Recordings are rounded to centimetres, so values land exactly on round thresholds, where the last bit would pick the
// side. Every threshold therefore sits a hair off its round value.
#pragma once

#include "kernels/math/cues.hpp"

namespace sanchor {

constexpr double kStepsPerSecond = 2.5;
constexpr double kStandingSpeed = 0.0199;  // below it, the heading is kept
constexpr double kReach = 4.7999;          // the rules see neighbours this near
constexpr double kGridShift = 1e-3;        // keeps someone dead ahead off a cell's edge

// Direction normalisation. Someone who has never moved faces the people nearby. With nobody near either, no direction
// is special: the heading is zero, and so is the forecast step.
template <class T>
struct Frame {
  Vec<T> heading{0, 0};
  Vec<T> turn{0, 0};  // the velocity in the previous step's frame
  T speed = 0;
  int has_moved = 0;
  Cues<T> cues;  // left blank by a model that takes none

  SANCHOR_HD bool oriented() const { return dot(heading, heading) > T(0.5); }

  // That of the last `face`. It is not stored, since a tile's frames only just fit in shared memory.
  SANCHOR_HD Vec<T> velocity() const { return speed > T(kStandingSpeed) ? heading * speed : out_of(turn, heading); }

  // Whether `face` needs the sum of `attraction` over the neighbours.
  SANCHOR_HD bool needs_company(Vec<T> velocity) const { return !has_moved && norm(velocity) <= T(kStandingSpeed); }

  static SANCHOR_HD Vec<T> attraction(Vec<T> offset) {
    const T distance = norm(offset);
    if (!(distance < T(kReach))) return {0, 0};
    return offset * (math::square(1 - distance / T(kReach)) / (distance + T(0.1)));
  }

  SANCHOR_HD void face(Vec<T> velocity, Vec<T> company) {
    const Vec<T> before = heading;
    speed = norm(velocity);
    const bool moving = speed > T(kStandingSpeed);
    if (moving) {
      heading = velocity * (1 / speed);
    } else if (!has_moved) {
      const T pull = math::sqrt(dot(company, company));
      heading = pull > T(1e-3) ? company * (1 / pull) : Vec<T>{0, 0};
    }
    turn = into(velocity, has_moved ? before : heading);
    has_moved |= moving;
  }
};

// The square grid around a person, turned with their heading.
template <class T>
struct Grid {
  static constexpr int kMaxSide = 64;
  int side;      // cells along an edge
  int channels;  // the relative velocity, and with 3 a count too
  T cell_m;
  T capacity;  // with more people inside, the grid is scaled down to weigh as this many; 0 for no limit

  struct Entry {
    int cell;         // negative outside the grid
    Vec<T> velocity;  // relative, in the person's frame, in metres a second
  };

  SANCHOR_HD int inputs() const { return side * side * channels; }
  SANCHOR_HD T corner_m() const { return T(0.7072) * side * cell_m + T(2 * kGridShift); }
  SANCHOR_HD T weight(int people) const { return capacity > 0 && people > capacity ? capacity / people : T(1); }

  SANCHOR_HD Entry place(const Body<T>& self, Vec<T> heading, const Body<T>& other) const {
    const Vec<T> offset = into(other.position - self.position, heading);
    const T per_metre = 1 / cell_m, middle = T(kGridShift) * per_metre + T(0.5) * side;
    const T i = offset.x * per_metre + middle, j = offset.y * per_metre + middle;
    const bool inside = (i >= 0) & (i < side) & (j >= 0) & (j < side);
    const int cell = static_cast<int>(inside ? i : 0) * side + static_cast<int>(inside ? j : 0);
    return {inside ? cell : -1, into(other.velocity - self.velocity, heading) * T(kStepsPerSecond)};
  }
};

// The inputs of an embedding: three values, and a 1 that selects the bias.
constexpr int kFeatures = 4;

template <class T>
struct Features {
  T value[kFeatures];

  static SANCHOR_HD Features of_motion(const Frame<T>& frame, bool sees_turns) {
    const Vec<T> turn = frame.turn * T(sees_turns ? 4 : 0);
    return {{4 * frame.speed, turn.x, turn.y, 1}};
  }

  // The direction to the goal, which fades out over the last metre. An unknown goal gives none.
  static SANCHOR_HD Features of_goal(const Frame<T>& frame, Vec<T> offset) {
    if (math::is_nan(offset.x)) return {{0, 0, 0, 1}};
    const Vec<T> direction = into(offset, frame.heading) * (1 / math::max(T(1), norm(offset)));
    return {{direction.x, direction.y, 0, 1}};
  }

  // One unit, before its ReLU, of the embedding whose `weights` are [kFeatures][width].
  SANCHOR_HD T embed(const T* weights, int width, int unit) const {
    return weights[3 * width + unit] + value[0] * weights[unit] + value[1] * weights[width + unit] +
           value[2] * weights[2 * width + unit];
  }
};

}  // namespace sanchor
