// The training losses. Each writes its value by item, to be summed, together with its gradient.
#pragma once

#include "kernels/ops/choice.hpp"

namespace sanchor {

// What the likelihood fits to a true step.
enum class Fit {
  anchor,  // the nearest anchor, and its Gaussian
  mean,    // the same, but nearest by the Gaussians' means
  choice,  // the nearest anchor alone
};

// Teacher forcing: minus the log probability of the anchor nearest the true step, and minus the log density of that
// step under the anchor's Gaussian; averaged over the steps.
template <class P>
struct Likelihood {
  using T = typename P::Real;
  static constexpr const char* kName = "likelihood";
  static constexpr int kTeam = kAnchorBlock;
  T* losses;  // [items]
  ChoiceGradients<P> gradients;
  Choices<T> choices;
  Sight<T> sight;    // its `selves` go on for one step more
  const T* weights;  // [rows]
  T scale;
  Fit fit = Fit::anchor;

  SANCHOR_HD Index size() const { return sight.items(); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team team) const {
    const int slots = choices.anchors->slots, count = choices.anchors->count;
    const Body<T> next = sight.selves[item + sight.cast.rows()];
    if (!sight.sees(item) || !next.present()) {
      if (team.leads()) losses[item] = 0;
      return gradients.set_zero(slots, item, team);
    }
    const Frame<T> frame = sight.frames[item];
    const Vec<T> truth = into(next.velocity, frame.heading);
    const T weight = scale * weights[sight.row(item)] / sight.steps;

    T values[Team::kAnchorsEach], utility[Team::kAnchorsEach], probability[Team::kAnchorsEach];
    team.each_anchor(slots, [&](int i, int a) {
      const Anchor<T> anchor = choices.anchors->at(a, frame.speed);
      const T centre_wins_ties = T(1e-5) * (anchor.turn + math::abs(anchor.speed_change));
      values[i] = (a < count ? T(0) : T(-1e30)) - norm(anchor.step - truth) - centre_wins_ties;
    });
    if (fit == Fit::mean)
      team.each_anchor(slots, [&](int i, int a) {
        values[i] = (a < count ? T(0) : T(-1e30)) - norm(choices.mean(item, a, frame.speed).step - truth);
      });
    const T nearest = team_max(team, values, slots);
    team.each_anchor(slots, [&](int i, int a) { values[i] = values[i] == nearest ? T(-a) : T(1 - count); });
    const int chosen = static_cast<int>(-team_max(team, values, slots));

    const T log_total = choices.softmax(item, team, utility, probability);
    team.each_anchor(slots, [&](int i, int a) {
      values[i] = a == chosen ? utility[i] : T(0);
      probability[i] = weight * (probability[i] - T(a == chosen));
    });
    const T log_probability = team_sum(team, values, slots) - log_total;
    gradients.set_utility(choices, item, team, probability, probability);

    const auto mean = choices.mean(item, chosen, frame.speed);
    const auto cost = Gaussian<T>(choices.output(item, kSigmaX, chosen), choices.output(item, kSigmaY, chosen),
                                  choices.output(item, kCorrelation, chosen))
                          .cost(truth - mean.step);
    auto* d_head = gradients.d_head[item];
    team.each_anchor(slots, [&](int /*i*/, int a) {
      const T share = a == chosen ? weight : T(0);
      d_head[kOffsetX * slots + a] = share * cost.d_mean.x * mean.slope.x;
      d_head[kOffsetY * slots + a] = share * cost.d_mean.y * mean.slope.y;
      d_head[kSigmaX * slots + a] = share * cost.d_raw_sigma.x;
      d_head[kSigmaY * slots + a] = share * cost.d_raw_sigma.y;
      d_head[kCorrelation * slots + a] = share * cost.d_raw_correlation;
    });
    team.each(kAnchorBlock, [&](int k) { d_head[kSummary * slots + k] = T(0); });
    if (team.leads()) losses[item] = weight * ((fit == Fit::choice ? T(0) : cost.value) - log_probability);
  }
};

// A closed-loop rollout beside the truth.
template <class T>
struct Outcome {
  Cast cast;
  int steps;
  const Body<T>* bodies;      // [steps + 1][rows], constant to the gradient
  const Vec<T>* positions;    // the same positions, not constant
  Rows<const Body<T>> truth;  // [steps + 1][people]

  SANCHOR_HD int known_steps(int person) const {
    int known = 0;
    for (int step = 1; step <= steps; ++step) known += truth[step][person].present();
    return known;
  }

  SANCHOR_HD Vec<T> error(Index row, int person, int step) const {
    return truth[step][person].position - bodies[step * cast.rows() + row].position;
  }
};

// Winner takes all, for one studied person: sets how hard PathLoss pulls each further mode toward the truth, and trains
// the summaries to say which mode wins and how far it strays.
template <class P>
struct ModeLoss {
  using T = typename P::Real;
  static constexpr const char* kName = "mode_loss";
  static constexpr int kTeam = 1;
  T* losses;       // [studied]
  T* pulls;        // [groups][studied]
  T* d_summaries;  // [rows][kAnchorBlock], zero before
  Outcome<T> outcome;
  const Summary<T>* summaries;  // [rows]
  const T* weights;             // [studied]
  T loser_share, ranking_scale, region_scale, region_floor_m;

  SANCHOR_HD Index size() const { return outcome.cast.studied; }

  template <class Team>
  SANCHOR_HD void operator()(Index slot, Team /*team*/) const {
    const Cast& cast = outcome.cast;
    const int person = cast.person_in(slot), modes = cast.modes();
    const int known = person >= 0 && outcome.truth[0][person].present() ? outcome.known_steps(person) : 0;
    losses[slot] = 0;
    for (int group = 0; group < cast.groups; ++group) pulls[group * size() + slot] = 0;
    if (known == 0) return;
    const auto row_of = [&](int mode) { return mode == 0 ? Index{person} : cast.first_row(mode) + slot; };

    int winner = 0;
    T least = T(1e30), total = 0;
    for (int mode = 0; mode < modes; ++mode) {
      T distance = 0;
      for (int step = 1; step <= outcome.steps; ++step)
        if (outcome.truth[step][person].present()) distance += norm(outcome.error(row_of(mode), person, step));
      if (distance < least) least = distance, winner = mode;
      total += math::exp(summaries[row_of(mode)].output[0]);
    }

    const T weight = weights[slot], region_weight = weight * region_scale / known;
    T loss = weight * ranking_scale * (math::log(total) - summaries[row_of(winner)].output[0]);
    for (int mode = 0; mode < modes; ++mode) {
      const Summary<T>& summary = summaries[row_of(mode)];
      T* d_summary = d_summaries + row_of(mode) * kAnchorBlock;
      d_summary[0] = weight * ranking_scale * (math::exp(summary.output[0]) / total - T(mode == winner));
      if (mode > 0) pulls[(mode - 1) * size() + slot] = weight * (T(mode == winner) + loser_share / cast.groups);
      if (mode != 0 && mode != winner) continue;
      for (int step = 1; step <= outcome.steps; ++step)
        if (outcome.truth[step][person].present())
          loss += region_weight * summary.cost(outcome.error(row_of(mode), person, step), region_floor_m, step - 1,
                                               region_weight, d_summary);
    }
    losses[slot] = loss;
  }
};

// Each row's distance from the truth, averaged over its known steps; and a hinge on how far within `clearance_m` mode 0
// of a scene's primary comes of each neighbour, at their closest approach during each step.
template <class P>
struct PathLoss {
  using T = typename P::Real;
  static constexpr const char* kName = "path_loss";
  static constexpr int kTeam = 1;
  T* losses;            // [steps][rows]
  Vec<T>* d_positions;  // [steps][rows]
  Outcome<T> outcome;
  const Span* spans;  // [people]; a scene's first person is its primary
  const T* weights;   // [people]
  const T* pulls;     // [groups][studied]
  T clearance_m, hinge_scale;

  SANCHOR_HD Index size() const { return outcome.steps * outcome.cast.rows(); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team /*team*/) const {
    const Cast& cast = outcome.cast;
    const Index row = item % cast.rows();
    const int step = 1 + static_cast<int>(item / cast.rows()), person = cast.person(row);
    T loss = 0;
    Vec<T> gradient{0, 0};
    if (outcome.bodies[row].present() && outcome.truth[step][person].present()) {
      const T weight = (row < cast.everyone ? weights[row] : pulls[row - cast.everyone]) / outcome.known_steps(person);
      const Vec<T> error = at(step, row) - outcome.truth[step][person].position;
      loss = weight * norm(error);
      gradient = error * (weight / norm(error));
    }
    if (outcome.bodies[row].present() && row < cast.everyone) {
      const Span scene = spans[row];
      const bool primary = row == scene.first;
      const T weight = hinge_scale * weights[scene.first];
      for (int other = scene.first + primary; other < (primary ? scene.last : scene.first + 1); ++other) {
        const Intrusion arriving = intrusion(step, row, other);
        if (primary) loss += weight * arriving.depth;
        gradient = gradient + arriving.d_gap * (weight * arriving.when);
        if (step == outcome.steps) continue;
        const Intrusion leaving = intrusion(step + 1, row, other);
        gradient = gradient + leaving.d_gap * (weight * (1 - leaving.when));
      }
    }
    losses[item] = loss;
    d_positions[item] = gradient;
  }

  SANCHOR_HD Vec<T> at(int step, Index row) const { return outcome.positions[step * outcome.cast.rows() + row]; }

  struct Intrusion {
    T depth, when;  // `when` is the share of the step at which they are closest
    Vec<T> d_gap;
  };

  SANCHOR_HD Intrusion intrusion(int step, Index row, Index other) const {
    const Vec<T> start = at(step - 1, row) - at(step - 1, other), change = at(step, row) - at(step, other) - start;
    const T when = math::clamp(-dot(start, change) / (dot(change, change) + T(1e-12)), T(0), T(1));
    const Vec<T> gap = start + change * when;
    const T distance = norm(gap);
    if (!(distance < clearance_m)) return {0, 0, {0, 0}};
    return {clearance_m - distance, when, gap * (-1 / distance)};
  }
};

// The derivative of Choose with Move::mean, for all steps of a pass at once; a step's move is part of every later
// position. It adds the leash, which keeps explanations true: near someone, mode 0 pays for each metre by which the
// network takes a step further to one side of the rules' own step than about 3 degrees.
template <class P>
struct ChooseBackward {
  using T = typename P::Real;
  static constexpr const char* kName = "choose_backward";
  static constexpr int kTeam = kAnchorBlock;
  static constexpr double kLeashSlack = 0.05, kLeashReachM = 2;
  T* losses;  // [items]
  ChoiceGradients<P> gradients;
  const Vec<T>* d_positions;  // [steps][rows]: of the position after each step
  const T* d_summaries;       // [rows][kAnchorBlock]
  const T* probabilities;     // [steps][rows][slots]
  Choices<T> choices;
  Sight<T> sight;
  const T* weights;  // [people]
  T leash_scale;

  SANCHOR_HD Index size() const { return sight.items(); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team team) const {
    const int slots = choices.anchors->slots;
    const Index rows = sight.cast.rows();
    if (team.leads()) losses[item] = 0;
    if (!sight.selves[item].present()) return gradients.set_zero(slots, item, team);
    const Frame<T> frame = sight.frames[item];
    Vec<T> d_world{0, 0};
    for (Index later = item; later < size(); later += rows) d_world = d_world + d_positions[later];
    Vec<T> d_move = into(d_world, frame.heading);
    T d_neural[Team::kAnchorsEach], d_rules[Team::kAnchorsEach];
    team.each_anchor(slots, [&](int i, int /*a*/) { d_rules[i] = 0; });
    if (is_leashed(item)) d_move.y += leash(item, team, d_rules);

    auto* d_head = gradients.d_head[item];
    const T* probability = probabilities + item * slots;
    team.each_anchor(slots, [&](int i, int a) {
      const auto mean = choices.mean(item, a, frame.speed);
      d_neural[i] = probability[a] * dot(d_move, mean.step);
      d_head[kOffsetX * slots + a] = probability[a] * d_move.x * mean.slope.x;
      d_head[kOffsetY * slots + a] = probability[a] * d_move.y * mean.slope.y;
    });
    const T expected = team_sum(team, d_neural, slots);
    team.each_anchor(slots, [&](int i, int a) { d_neural[i] -= probability[a] * expected, d_rules[i] += d_neural[i]; });
    gradients.set_utility(choices, item, team, d_neural, d_rules);
    team.each((kSummary - kSigmaX) * slots, [&](int column) { d_head[kSigmaX * slots + column] = T(0); });
    team.each(kAnchorBlock,
              [&](int k) { d_head[kSummary * slots + k] = item < rows ? d_summaries[item * kAnchorBlock + k] : T(0); });
  }

  SANCHOR_HD bool is_leashed(Index item) const {
    if (leash_scale == 0 || sight.row(item) >= sight.cast.everyone) return false;
    bool near = false;
    sight.each_other(item, [&](const Body<T>& other) {
      const Vec<T> offset = other.position - sight.selves[item].position;
      near |= dot(offset, offset) < T(kLeashReachM * kLeashReachM);
    });
    return near;
  }

  // Writes the loss, and its gradient through the rules' own step. Returns that of the move's y.
  template <class Team>
  SANCHOR_HD T leash(Index item, Team team, T* d_rules) const {
    const int slots = choices.anchors->slots;
    const T speed = sight.frames[item].speed;
    Choices<T> rules_alone = choices;
    rules_alone.social = {};
    T sideways[Team::kAnchorsEach], by_rules[Team::kAnchorsEach];
    rules_alone.softmax(item, team, sideways, by_rules);
    team.each_anchor(slots, [&](int i, int a) { sideways[i] = by_rules[i] * choices.anchors->at(a, speed).step.y; });
    const T rules_y = team_sum(team, sideways, slots);
    team.each_anchor(slots, [&](int i, int a) {
      sideways[i] = probabilities[item * slots + a] * choices.mean(item, a, speed).step.y;
    });
    const T gap = team_sum(team, sideways, slots) - rules_y, excess = math::abs(gap) - T(kLeashSlack) * speed;
    const T weight = excess > 0 ? leash_scale * weights[sight.row(item)] : T(0), d_gap = gap > 0 ? weight : -weight;
    if (team.leads()) losses[item] = weight * excess;
    team.each_anchor(slots, [&](int i, int a) {
      d_rules[i] = -d_gap * by_rules[i] * (choices.anchors->at(a, speed).step.y - rules_y);
    });
    return d_gap;
  }
};

}  // namespace sanchor
