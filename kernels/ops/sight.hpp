// Who sees whom. A *person* is a body in a scene; a *row* is one LSTM state that follows a person, in one mode.
#pragma once

#include "kernels/ops/op.hpp"

namespace sanchor {

// The rows of a pass: first, in mode 0, one for each of `everyone`; then `groups` further modes of the `studied`.
struct Cast {
  Index everyone = 0;  // all people, or 0
  Index studied = 0;
  int groups = 0;
  const int* chosen = nullptr;  // [studied] people, negative for padding; null when all people are studied

  SANCHOR_HD Index rows() const { return everyone + groups * studied; }
  SANCHOR_HD int modes() const { return groups + (everyone > 0); }
  SANCHOR_HD Index first_row(int mode) const {
    return everyone > 0 && mode > 0 ? everyone + (mode - 1) * studied : mode * studied;
  }
  SANCHOR_HD int mode(Index row) const {
    return row < everyone ? 0 : (everyone > 0) + static_cast<int>(row - everyone) / static_cast<int>(studied);
  }
  SANCHOR_HD int slot(Index row) const { return static_cast<int>(row - everyone) % static_cast<int>(studied); }
  SANCHOR_HD int person_in(Index slot) const { return chosen ? chosen[slot] : static_cast<int>(slot); }
  SANCHOR_HD int person(Index row) const { return row < everyone ? static_cast<int>(row) : person_in(slot(row)); }
};

// A run of the crowd that may hold a person's neighbours, and where in the crowd the person is.
struct Span {
  int first, last, self;
};

// One thread's share of kLanes people who follow one another in a crowd, laid out for vector code.
template <class T, int Each>
struct Glance {
  const Body<T>* first;
  T x[Each], y[Each], velocity_x[Each], velocity_y[Each];

  SANCHOR_HD Body<T> operator[](int i) const { return {{x[i], y[i]}, {velocity_x[i], velocity_y[i]}}; }
  SANCHOR_HD void set(int i, const Body<T>& body, bool counts) {
    const T own_x = body.position.x;
    x[i] = counts ? own_x : math::nan<T>(), y[i] = body.position.y;
    velocity_x[i] = body.velocity.x, velocity_y[i] = body.velocity.y;
  }
};

// What the rows of a pass see over one or more steps. An *item* is step x rows + row.
template <class T>
struct Sight {
  Cast cast;
  int steps;
  const Body<T>* selves;        // [steps][rows]
  Frame<T>* frames;             // [steps][rows]
  Rows<const Body<T>> crowds;   // [steps][people]
  const Span* spans;            // [people][bands]
  int bands;                    // 1: the whole scene. 3: rows of a cell list, into which `crowds` is sorted
  const int* ranked = nullptr;  // [people] in the order of the cell list, if there is one and all are studied

  SANCHOR_HD Index items() const { return steps * cast.rows(); }
  SANCHOR_HD Index step(Index item) const { return steps == 1 ? 0 : item / cast.rows(); }
  SANCHOR_HD Index row(Index item) const { return item - step(item) * cast.rows(); }
  // Visits every item once, and those who share neighbours one after another, which keeps the crowd in cache.
  SANCHOR_HD Index nearby_item(Index turn) const {
    if (!ranked) return turn;
    const int rank = static_cast<int>(turn) % static_cast<int>(cast.everyone);
    return turn - rank + ranked[rank];
  }
  // Only such an item has neighbours.
  SANCHOR_HD bool sees(Index item) const { return selves[item].present() && frames[item].oriented(); }

  // Calls f(crowd, span) for each band. The item's person must be present.
  template <class F>
  SANCHOR_HD void each_span(Index item, F f) const {
    const Span* own = spans + Index{cast.person(row(item))} * bands;
    for (int band = 0; band < bands; ++band) f(crowds[step(item)], own[band]);
  }

  // Calls f(body) for everyone else who may be near, the absent included.
  template <class F>
  SANCHOR_HD void each_other(Index item, F f) const {
    each_span(item, [&](const Body<T>* crowd, Span span) {
      for (int other = span.first; other < span.last; ++other)
        if (other != span.self) f(crowd[other]);
    });
  }

  // The same, a Glance at a time. The person themselves, and the lanes past the end, are absent in it.
  template <class Team, class F>
  SANCHOR_HD void each_glance(Index item, Team team, F f) const {
    each_span(item, [&](const Body<T>* crowd, Span span) {
      for (int first = span.first; first < span.last; first += kLanes) {
        Glance<T, Team::kLanesEach> glance;
        glance.first = crowd + first;
        const int self = span.self - first, count = span.last - first;
        if (Team::kSize == 1 && count >= kLanes) {
          team.each_lane([&](int i, int lane) { glance.set(i, glance.first[lane], lane != self); });
        } else {
          team.each_lane([&](int i, int lane) {
            glance.set(i, glance.first[math::min(lane, count - 1)], (lane != self) & (lane < count));
          });
        }
        f(glance);
      }
    });
  }
};

}  // namespace sanchor
