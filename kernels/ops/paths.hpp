// Models that step without choosing, and the losses that judge their whole paths.
#pragma once

#include "kernels/ops/loss.hpp"
#include "kernels/ops/pooling.hpp"

namespace sanchor {

// In place of Choose: mode k moves by the offset of head k, or of the only head. The modes are equally probable.
template <class P>
struct Follow : Choose<P> {
  using T = typename P::Real;
  static constexpr const char* kName = "follow";
  static constexpr int kTeam = 1;

  static SANCHOR_HD int head_of(Index row, const Sight<T>& seen, const Choices<T>& heads) {
    return seen.cast.mode(row) % heads.anchors->count;
  }

  template <class Team>
  SANCHOR_HD void operator()(Index row, Team /*team*/) const {
    const Vec<T> heading = this->sight.frames[row].heading;
    this->advance(row, out_of(this->choices.mean(row, head_of(row, this->sight, this->choices), 0).step, heading));
    if (this->summaries) this->summaries[row] = {{}, heading};
  }
};

// The derivative of Follow, for all steps of a pass at once.
template <class P>
struct FollowBackward {
  using T = typename P::Real;
  static constexpr const char* kName = "follow_backward";
  static constexpr int kTeam = kAnchorBlock;
  ChoiceGradients<P> gradients;
  const Vec<T>* d_moves;  // [items], in the world
  Choices<T> choices;
  Sight<T> sight;

  SANCHOR_HD Index size() const { return sight.items(); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team team) const {
    const int slots = choices.anchors->slots, head = Follow<P>::head_of(sight.row(item), sight, choices);
    const Vec<T> d_move = into(d_moves[item], sight.frames[item].heading), slope = choices.mean(item, head, 0).slope;
    gradients.set_zero(slots, item, team);
    team.each_anchor(slots, [&](int /*i*/, int a) {
      gradients.d_head[item][kOffsetX * slots + a] = a == head ? d_move.x * slope.x : T(0);
      gradients.d_head[item][kOffsetY * slots + a] = a == head ? d_move.y * slope.y : T(0);
    });
  }
};

// For each studied person, the mean distance from the truth of whichever mode is nearest, and `loser_share` of the
// mean over all the modes.
template <class P>
struct BestPath {
  using T = typename P::Real;
  static constexpr const char* kName = "best_path";
  static constexpr int kTeam = 1;
  T* losses;        // [studied]
  Vec<T>* d_moves;  // [steps][rows]
  Outcome<T> outcome;
  const T* weights;  // [studied]
  T loser_share;

  SANCHOR_HD Index size() const { return outcome.cast.studied; }

  template <class Team>
  SANCHOR_HD void operator()(Index slot, Team /*team*/) const {
    const Cast& cast = outcome.cast;
    const int person = cast.person_in(slot);
    const bool starts = person >= 0 && outcome.truth[0][person].present();
    const auto known = [&](int step) { return starts && outcome.truth[step][person].present(); };
    const auto error = [&](int mode, int step) {
      return outcome.positions[step * cast.rows() + cast.first_row(mode) + slot] - outcome.truth[step][person].position;
    };
    int winner = 0;
    T least = T(1e30);
    for (int mode = 0; mode < cast.modes(); ++mode) {
      T distance = 0;
      for (int step = 1; step <= outcome.steps; ++step) distance += known(step) ? norm(error(mode, step)) : T(0);
      if (distance < least) least = distance, winner = mode;
    }
    const T weight = starts ? weights[slot] / math::max(1, outcome.known_steps(person)) : T(0);
    losses[slot] = 0;
    for (int mode = 0; mode < cast.modes(); ++mode) {
      const T pull = weight * (T(mode == winner) + loser_share / cast.modes());
      Vec<T> d_move{0, 0};  // a move is part of every later position
      for (int step = outcome.steps; step >= 1; --step) {
        if (known(step)) {
          const Vec<T> miss = error(mode, step);
          losses[slot] += pull * norm(miss);
          d_move = d_move + miss * (pull / norm(miss));
        }
        d_moves[(step - 1) * cast.rows() + cast.first_row(mode) + slot] = d_move;
      }
    }
  }
};

// The whole tracks of the studied people, each seen from its last observed frame.
template <class T>
struct Tracks {
  Cast cast;                   // a row for each
  Rows<const Body<T>> crowds;  // [steps][people], from the second frame
  int steps, observed_steps;
  const Frame<T>* frames;  // [studied], before the last observed frame; null to keep the world's axes

  // Only of someone who is on the last observed frame.
  SANCHOR_HD bool has(int step, Index slot) const {
    const int person = cast.person_in(slot);
    return person >= 0 && crowds[observed_steps - 1][person].present() && crowds[step][person].present();
  }

  SANCHOR_HD Vec<T> heading(Index slot) const {
    if (!frames) return {1, 0};
    const Vec<T> velocity = crowds[observed_steps - 1][cast.person_in(slot)].velocity;
    return norm(velocity) > T(kStandingSpeed) ? velocity * (1 / norm(velocity)) : frames[slot].heading;
  }
};

// Writes the tracks' velocities, in metres a second. With `positions`, a second set follows the true ones: the same
// pasts, and mode 0's futures on the frames where the truth is known.
template <class P>
struct TraceTracks {
  using T = typename P::Real;
  static constexpr const char* kName = "trace_tracks";
  static constexpr int kTeam = 1;
  Body<T>* bodies;  // [steps][1 or 2][studied]
  Tracks<T> tracks;
  Rows<const Vec<T>> positions;  // a rollout's, or null

  SANCHOR_HD Index rows() const { return tracks.cast.studied * (positions ? 2 : 1); }
  SANCHOR_HD Index size() const { return tracks.steps * rows(); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team /*team*/) const {
    const int step = static_cast<int>(item / rows()), ahead = step - tracks.observed_steps;
    const Index row = item % rows(), slot = row % tracks.cast.studied;
    bodies[item] = Body<T>::absent();
    if (!tracks.has(step, slot)) return;
    const Vec<T> velocity = row != slot && ahead >= 0 ? positions[ahead + 1][slot] - positions[ahead][slot]
                                                      : tracks.crowds[step][tracks.cast.person_in(slot)].velocity;
    bodies[item] = {{0, 0}, into(velocity, tracks.heading(slot)) * T(kStepsPerSecond)};
  }
};

// A GAN's two losses, from the discriminator's logits for a true track and a forecast one. The generator pays
// -log D(forecast), and the discriminator its cross-entropy.
//
// Only the discriminator's loss is taken back through it. That pass is linear in each row's d_logit, so `ratios` turns
// what reaches a forecast into the generator's gradient.
template <class P>
struct Verdict {
  using T = typename P::Real;
  static constexpr const char* kName = "verdict";
  static constexpr int kTeam = 1;
  T* losses;                      // [studied][2]: the generator's, and the discriminator's
  typename P::Operand* d_logits;  // [2][studied][kWidthBlock], zero before
  T* ratios;                      // [studied]
  const T* logits;                // as `d_logits`
  Tracks<T> tracks;
  const T* weights;  // [studied]
  T generator_scale;

  SANCHOR_HD Index size() const { return tracks.cast.studied; }

  static SANCHOR_HD T softplus(T x) { return math::relu(x) + math::log(1 + math::exp(-math::abs(x))); }

  template <class Team>
  SANCHOR_HD void operator()(Index slot, Team /*team*/) const {
    const Index of_truth = slot * kWidthBlock, of_forecast = of_truth + size() * kWidthBlock;
    const T weight = tracks.has(tracks.observed_steps - 1, slot) ? weights[slot] : T(0);
    const T truth = logits[of_truth], forecast = math::max(T(-30), logits[of_forecast]);
    losses[2 * slot] = generator_scale * weight * softplus(-forecast);
    losses[2 * slot + 1] = weight * (softplus(-truth) + softplus(forecast));
    d_logits[of_truth] = -weight * math::sigmoid(-truth);
    d_logits[of_forecast] = weight * math::sigmoid(forecast);
    ratios[slot] = -generator_scale * math::exp(-forecast);
  }
};

// Takes the gradient of the embedded forecasts back through EmbedBodies and TraceTracks, and adds it to mode 0's moves.
template <class P>
struct TraceTracksBackward {
  using T = typename P::Real;
  static constexpr const char* kName = "trace_tracks_backward";
  static constexpr int kTeam = 1;
  Rows<Vec<T>> d_moves;                   // [future steps][rows]
  const typename P::Operand* d_embedded;  // [steps][2][studied][width], already through the ReLU
  const T* embedding;                     // EmbedBodies' weights
  const T* ratios;                        // [studied]
  Tracks<T> tracks;
  int width;

  SANCHOR_HD Index size() const { return (tracks.steps - tracks.observed_steps) * tracks.cast.studied; }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team /*team*/) const {
    const Index studied = tracks.cast.studied, slot = item % studied;
    const int ahead = static_cast<int>(item / studied), step = tracks.observed_steps + ahead;
    if (!tracks.has(step, slot)) return;
    const auto* d = d_embedded + ((2 * step + 1) * studied + slot) * width;
    const T* weights = embedding + EmbedBodies<P>::kVelocityRow * width;
    Vec<T> sum{0, 0};
    for (int u = 0; u < width; ++u) sum = sum + Vec<T>{weights[u], weights[width + u]} * T(d[u]);
    d_moves[ahead][slot] =
        d_moves[ahead][slot] + out_of(sum, tracks.heading(slot)) * (ratios[slot] * T(kStepsPerSecond));
  }
};

}  // namespace sanchor
