// What S-LSTM and NN-LSTM make of the neighbours, in place of the directional grid.
#pragma once

#include "kernels/ops/sight.hpp"

namespace sanchor {

// The width of what a person shows the others of their LSTM state.
constexpr int kShownWidth = kWidthBlock;

// Social pooling, for one step of a pass with a row for each person: out = relu(bias + grid x table), where a cell of
// the grid holds the sum of what the people in it show.
template <class P>
struct PoolStates {
  using T = typename P::Real;
  using Operand = typename P::Operand;
  static constexpr const char* kName = "pool_states";
  static constexpr int kTeam = kWidthBlock;
  Rows<Operand> out;    // [rows][width]
  Rows<Operand> grids;  // [rows][grid.inputs()], for the table's gradient; or null
  T* sums;              // [rows][width], to work in
  Sight<T> sight;
  Grid<T> grid;
  const T* shown;  // [people][kShownWidth]
  const T* table;  // [grid.inputs()][width]
  const T* bias;
  int width;

  SANCHOR_HD Index size() const { return sight.items(); }

  template <class Team>
  SANCHOR_HD void operator()(Index row, Team team) const {
    T* sum = sums + row * width;
    team.each(width, [&](int u) { sum[u] = bias[u]; });
    if (grids) team.each(grid.inputs(), [&](int input) { grids[row][input] = T(0); });
    if (sight.sees(row))
      sight.each_span(row, [&](const Body<T>* crowd, Span span) {
        const auto cell_of = [&](int i) {
          return grid.place(sight.selves[row], sight.frames[row].heading, crowd[i]).cell;
        };
        team.each_passing(
            span.first, span.last, [&](int i) { return i != span.self && cell_of(i) >= 0; },
            [&](int i) { add(row, cell_of(i), sight.ranked ? sight.ranked[i] : i, team); });
      });
    team.each(width, [&](int u) { out[row][u] = math::relu(sum[u]); });
  }

  template <class Team>
  SANCHOR_HD void add(Index row, Index cell, Index person, Team team) const {
    const T* state = shown + person * kShownWidth;
    T* sum = sums + row * width;
    for (int c = 0; c < kShownWidth; c += 4) {
      const T *weights = table + (cell * kShownWidth + c) * width,
              s[4] = {state[c], state[c + 1], state[c + 2], state[c + 3]};
      team.each(width, [&](int u) {
        sum[u] += s[0] * weights[u] + s[1] * weights[width + u] + s[2] * weights[2 * width + u] +
                  s[3] * weights[3 * width + u];
      });
    }
    if (!grids) return;
    Operand* held = grids[row] + cell * kShownWidth;
    team.each(kShownWidth, [&](int c) { held[c] = T(held[c]) + state[c]; });
  }
};

// The gradient of what each person shows, gathered from everyone whose grid they are in. It needs whole scenes' spans.
template <class P>
struct PoolStatesBackward {
  using T = typename P::Real;
  using Operand = typename P::Operand;
  static constexpr const char* kName = "pool_states_backward";
  static constexpr int kTeam = kWidthBlock;
  Operand* d_shown;           // [people][kShownWidth]
  Rows<const Operand> d_out;  // [people][width], already through the ReLU
  Sight<T> sight;
  Grid<T> grid;
  const T* table;
  int width;

  SANCHOR_HD Index size() const { return sight.items(); }

  template <class Team>
  SANCHOR_HD void operator()(Index person, Team team) const {
    const Span scene = sight.spans[person];
    const auto cell_in = [&](int seer) {
      return grid.place(sight.selves[seer], sight.frames[seer].heading, sight.selves[person]).cell;
    };
    T parts[kShownWidth][Team::kAnchorsEach] = {};
    team.each_passing(
        scene.first, scene.last, [&](int seer) { return seer != person && sight.sees(seer) && cell_in(seer) >= 0; },
        [&](int seer) {
          const T* weights = table + Index{cell_in(seer)} * kShownWidth * width;
          for (int first = 0; first < width; first += kTeam)
            for (int c = 0; c < kShownWidth; ++c)
              team.each_anchor(kTeam, [&](int i, int lane) {
                parts[c][i] += weights[c * width + first + lane] * T(d_out[seer][first + lane]);
              });
        });
    for (int c = 0; c < kShownWidth; ++c) {
      const T sum = team_sum(team, parts[c], kTeam);
      if (team.leads()) d_shown[person * kShownWidth + c] = sum;
    }
  }
};

// Each item's nearest neighbours within `reach_m`, from the nearest: relative, in the item's frame, and in metres a
// second. The rest are absent.
template <class P>
struct FindNearest {
  using T = typename P::Real;
  static constexpr const char* kName = "find_nearest";
  static constexpr int kTeam = 1;
  static constexpr int kCount = 4;
  Body<T>* nearest;  // [items][kCount]
  Sight<T> sight;
  T reach_m;

  SANCHOR_HD Index size() const { return sight.items(); }

  // Ties go by the bodies themselves, so that the order of people does not matter.
  static SANCHOR_HD bool precedes(const Body<T>& a, const Body<T>& b) {
    if (!b.present()) return true;
    const T leads[] = {dot(b.position, b.position) - dot(a.position, a.position), b.position.x - a.position.x,
                       b.position.y - a.position.y, b.velocity.x - a.velocity.x, b.velocity.y - a.velocity.y};
    for (const T lead : leads)
      if (math::abs(lead) > T(3e-5)) return lead > 0;
    return false;
  }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team /*team*/) const {
    Body<T>* kept = nearest + item * kCount;
    for (int k = 0; k < kCount; ++k) kept[k] = Body<T>::absent();
    if (!sight.sees(item)) return;
    const Body<T> self = sight.selves[item];
    const Vec<T> heading = sight.frames[item].heading;
    sight.each_other(item, [&](const Body<T>& other) {
      const Body<T> seen{into(other.position - self.position, heading),
                         into(other.velocity - self.velocity, heading) * T(kStepsPerSecond)};
      if (!(dot(seen.position, seen.position) < reach_m * reach_m)) return;
      for (int k = kCount - 1; k >= 0 && precedes(seen, kept[k]); --k) {
        if (k + 1 < kCount) kept[k + 1] = kept[k];
        kept[k] = seen;
      }
    });
  }
};

// out = relu([position, velocity, 1] x weights). The absent get zeros.
template <class P>
struct EmbedBodies {
  using T = typename P::Real;
  using Operand = typename P::Operand;
  static constexpr const char* kName = "embed_bodies";
  static constexpr int kTeam = kWidthBlock;
  static constexpr int kVelocityRow = 2, kBiasRow = 4, kRows = 5, kPitch = 8;
  Operand* out;       // [count][width]
  Operand* features;  // [count][kPitch], for the weights' gradient; or null
  const Body<T>* bodies;
  const T* weights;  // [kRows][width]
  Index count;
  int width;

  SANCHOR_HD Index size() const { return count; }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team team) const {
    const bool present = bodies[item].present();
    const Body<T> body = present ? bodies[item] : Body<T>{};
    const T values[kPitch] = {body.position.x, body.position.y, body.velocity.x, body.velocity.y, T(present)};
    team.each(width, [&](int u) {
      T sum = 0;
      for (int k = 0; k < kRows; ++k) sum += values[k] * weights[k * width + u];
      out[item * width + u] = math::relu(sum);
    });
    if (!features || !team.leads()) return;
    for (int k = 0; k < kPitch; ++k) features[item * kPitch + k] = values[k];
  }
};

}  // namespace sanchor
