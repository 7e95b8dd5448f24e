// Operations that turn tracks into bodies, find their neighbours and give them heading frames.
#pragma once

#include "kernels/ops/sight.hpp"

namespace sanchor {

// Gives each person the span of their whole scene.
template <class P>
struct LinkScenes {
  using T = typename P::Real;
  static constexpr const char* kName = "link_scenes";
  static constexpr int kTeam = 1;
  Span* spans;           // [people]
  const Index* offsets;  // [scenes + 1]; the first need not be 0
  Index scenes, people;

  SANCHOR_HD Index size() const { return people; }

  template <class Team>
  SANCHOR_HD void operator()(Index person, Team /*team*/) const {
    const Index scene = last_at_most(scenes, [&](Index s) { return offsets[s]; }, offsets[0] + person);
    spans[person] = {int(offsets[scene] - offsets[0]), int(offsets[scene + 1] - offsets[0]), int(person)};
  }
};

// The body on frame `frame` of a track. Its velocity is the mean since the person was last seen, which bridges gaps.
// A first sighting has no velocity and counts as absent, unless it is on the last observed frame: everyone there is
// forecast.
template <class T>
SANCHOR_HD Body<T> body_on(const Vec<float>* track, int frame, int last_observed) {
  const Vec<T> position{track[frame].x, track[frame].y};
  if (math::is_nan(position.x)) return Body<T>::absent();
  for (int before = frame - 1; before >= 0; --before)
    if (!math::is_nan(track[before].x))
      return {position, (position - Vec<T>{track[before].x, track[before].y}) * (T(1) / T(frame - before))};
  return frame == last_observed ? Body<T>{position, {0, 0}} : Body<T>::absent();
}

template <class P>
struct PlaceBodies {
  using T = typename P::Real;
  static constexpr const char* kName = "place_bodies";
  static constexpr int kTeam = 1;
  Body<T>* bodies;           // [frames][people]
  const Vec<float>* tracks;  // [people][frames]
  Index people;
  int frames, last_observed;

  SANCHOR_HD Index size() const { return frames * people; }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team /*team*/) const {
    bodies[item] = body_on<T>(tracks + item % people * frames, static_cast<int>(item / people), last_observed);
  }
};

// Copies each row's body out of the crowd.
template <class P>
struct PickBodies {
  using T = typename P::Real;
  static constexpr const char* kName = "pick_bodies";
  static constexpr int kTeam = 1;
  Body<T>* selves;             // [steps][rows]
  Vec<T>* positions;           // the same, or null
  Rows<const Body<T>> crowds;  // [steps][people]
  Cast cast;
  int steps;

  SANCHOR_HD Index size() const { return steps * cast.rows(); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team /*team*/) const {
    const int person = cast.person(item % cast.rows());
    selves[item] = person < 0 ? Body<T>::absent() : crowds[item / cast.rows()][person];
    if (positions) positions[item] = selves[item].position;
  }
};

// Direction normalisation and the cues: fills `sight.frames`.
template <class P>
struct Face {
  using T = typename P::Real;
  static constexpr const char* kName = "face";
  static constexpr int kTeam = kLanes;
  Sight<T> sight;
  const Frame<T>* before;  // [rows]; may be `sight.frames` when there is one step
  bool takes_cues = false;

  SANCHOR_HD Index size() const { return sight.cast.rows(); }

  template <class Team>
  SANCHOR_HD void operator()(Index turn, Team team) const {
    const Index row = sight.nearby_item(turn);
    Frame<T> frame = before[row];
    team.sync();
    for (Index item = row; item < sight.items(); item += size()) {
      const Body<T> self = sight.selves[item];
      if (self.present()) {
        Vec<T> company{0, 0};
        if (frame.needs_company(self.velocity))
          sight.each_other(item, [&](const Body<T>& other) {
            company = company + Frame<T>::attraction(other.position - self.position);
          });
        const Vec<T> earlier = frame.velocity();
        frame.face(self.velocity, company);
        if (takes_cues) update_cues(item, team, self, earlier, frame);
      }
      if (team.leads()) sight.frames[item] = frame;
    }
  }

  template <class Team>
  SANCHOR_HD void update_cues(Index item, Team team, const Body<T>& self, Vec<T> earlier, Frame<T>& frame) const {
    T parts[kCompanySums][Team::kLanesEach] = {}, sums[kCompanySums];
    sight.each_glance(item, team, [&](const auto& others) {
      team.each_lane([&](int i, int /*lane*/) {
        company_terms(self, others[i], [&](int sum, T term) { parts[sum][i] += term; });
      });
    });
    for (int sum = 0; sum < kCompanySums; ++sum) sums[sum] = team_sum(team, parts[sum], kLanes);
    frame.cues.update(earlier, self.velocity, frame.heading, sums);
  }
};

// In place of Face, for a model that keeps the world's axes. Its motion features are then the velocity alone.
template <class P>
struct FaceAxes {
  using T = typename P::Real;
  static constexpr const char* kName = "face";
  static constexpr int kTeam = 1;
  Sight<T> sight;

  SANCHOR_HD Index size() const { return sight.items(); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team /*team*/) const {
    sight.frames[item] = {.heading = {1, 0}, .turn = sight.selves[item].velocity};
  }
};

// A cell list, which makes a large crowd's cost grow with people, not pairs. People are sorted by scene, then by the
// row and column of their cell; the 3 x 3 cells around someone are then three spans of the sorted crowd.
// A device runs `key` for everyone, sorts (key, person) stably, and then runs `link` for every rank.
template <class P>
struct SortIntoCells {
  using T = typename P::Real;
  static constexpr const char* kName = "sort_into_cells";
  static constexpr int kBands = 3;
  static constexpr int kAxisBits = 18;  // further out, people share the outermost cells
  static constexpr int kSceneBits = 28;
  Body<T>* sorted;       // [people]
  Span* spans;           // [people][kBands]
  const Body<T>* crowd;  // [people]
  const Span* scenes;    // [people]
  Index people;
  T cell_m;               // no less than the distance at which anyone matters
  int* ranked = nullptr;  // [people]: who is at each place in `sorted`; or null

  // The absent come last.
  SANCHOR_HD std::uint64_t key(Index person) const {
    if (!crowd[person].present()) return ~std::uint64_t{0};
    const auto cell = [&](T x) {
      constexpr int kMiddle = 1 << (kAxisBits - 1);
      const T index = math::min(std::floor(x / cell_m), T(kMiddle - 3));
      return static_cast<std::uint64_t>(Index{kMiddle} + static_cast<int>(math::max(index, T(2 - kMiddle))));
    };
    const Vec<T> position = crowd[person].position;
    return (std::uint64_t(scenes[person].first) << kAxisBits | cell(position.y)) << kAxisBits | cell(position.x);
  }

  SANCHOR_HD void link(Index rank, const std::uint64_t* keys, const int* order) const {
    const Index person = order[rank];
    sorted[rank] = crowd[person];
    if (ranked) ranked[rank] = order[rank];
    const auto count_to = [&](std::uint64_t most) {
      return keys[0] > most ? 0 : 1 + int(last_at_most(people, [&](Index i) { return keys[i]; }, most));
    };
    for (int band = 0; band < kBands; ++band) {
      const std::uint64_t middle = keys[rank] + (std::uint64_t(band) << kAxisBits) - (std::uint64_t{1} << kAxisBits);
      spans[person * kBands + band] =
          crowd[person].present() ? Span{count_to(middle - 2), count_to(middle + 1), int(rank)} : Span{0, 0, int(rank)};
    }
  }
};

}  // namespace sanchor
