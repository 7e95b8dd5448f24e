// The discrete choice among anchors: rules, utility, probabilities and the move, with their derivatives.
#pragma once

#include "kernels/math/region.hpp"
#include "kernels/math/rules.hpp"
#include "kernels/ops/sight.hpp"

namespace sanchor {

template <class P>
struct ApplyRules {
  using T = typename P::Real;
  static constexpr const char* kName = "rules";
  static constexpr int kTeam = kAnchorBlock;
  T* values;  // [items][kRules][slots]
  Sight<T> sight;
  const AnchorSet<T>* anchors;
  unsigned enabled;  // bit r for rule r; the others are 0

  SANCHOR_HD Index size() const { return sight.items(); }

  template <class Team>
  SANCHOR_HD void operator()(Index turn, Team team) const {
    const Index item = sight.nearby_item(turn);
    const int slots = anchors->slots;
    const Body<T> self = sight.selves[item];
    const Frame<T> frame = sight.frames[item];
    const auto each = [&](auto f) {
      team.each_anchor(slots, [&](int i, int a) { f(i, anchors->at(a, frame.speed)); });
    };
    const auto any = [&](auto test) {
      unsigned holds = 0;
      each([&](int i, const Anchor<T>& anchor) { holds |= unsigned{test(i, anchor)}; });
      return team.any(holds != 0);
    };
    RuleTally<T, Team::kAnchorsEach> tally;
    tally.start(each, frame);
    const Fan<T> fan = anchors->fan(frame.speed);
    if (sight.sees(item))
      sight.each_glance(item, team, [&](const auto& others) {
        const unsigned in_reach = team.lanes_where([&](int i) { return Neighbour<T>::in_reach(self, others[i]); });
        if (in_reach == 0) return;
        Rules::each([&](auto rule, int r) {
          if (rule.kScope == Scope::own || !(enabled >> r & 1)) return;
          const unsigned heeded =
              team.lanes_where([&](int i) { return tally.heeds(rule, fan, Neighbour<T>(self, frame, others[i])); });
          each_bit(in_reach & heeded,
                   [&](int lane) { tally.add(rule, r, each, any, Neighbour<T>(self, frame, others.first[lane])); });
        });
      });
    for (int r = 0; r < kRules; ++r) {
      const T used = T(enabled >> r & 1);
      team.each_anchor(slots,
                       [&](int i, int a) { values[(item * kRules + r) * slots + a] = used * tally.value[r][i]; });
    }
  }
};

// What a choice is made from, for every item of a pass.
template <class T>
struct Choices {
  const AnchorSet<T>* anchors;
  const T* coefficients;  // [kRules]
  const T* rules;         // [items][kRules][slots]
  Rows<const T> head;     // [items][head_width(slots)]
  Rows<const T> social;   // [items][slots]; null for a model whose utility has no neural terms
  T bound_m;              // of the residual's offset

  SANCHOR_HD T output(Index item, HeadGroup group, int a) const { return head[item][group * anchors->slots + a]; }

  // Fills this thread's share of the softmax, and returns the log of its denominator.
  template <class Team>
  SANCHOR_HD T softmax(Index item, Team team, T* utility, T* probability) const {
    const int slots = anchors->slots, count = anchors->count;
    team.each_anchor(slots, [&](int i, int a) {
      T sum = a < count ? T(0) : T(-1e30);
      for (int r = 0; r < kRules; ++r) sum += coefficients[r] * rules[(item * kRules + r) * slots + a];
      utility[i] = sum;
    });
    if (social)
      team.each_anchor(slots, [&](int i, int a) { utility[i] += output(item, kUtility, a) + social[item][a]; });
    const T top = team_max(team, utility, slots);
    team.each_anchor(slots, [&](int i, int a) { probability[i] = T(a < count) * math::exp(utility[i] - top); });
    const T total = team_sum(team, probability, slots), share = 1 / total;
    team.each_anchor(slots, [&](int i, int /*a*/) { probability[i] *= share; });
    return top + math::log(total);
  }

  // An anchor plus its residual's offset, in the person's frame.
  struct Mean {
    Vec<T> step, slope;
  };

  SANCHOR_HD Mean mean(Index item, int a, T speed) const {
    const Offset<T> x(output(item, kOffsetX, a), bound_m), y(output(item, kOffsetY, a), bound_m);
    return {anchors->at(a, speed).step + Vec<T>{x.value, y.value}, {x.slope, y.slope}};
  }
};

// Where a loss puts the gradient of a pass's choices. It writes every column of every item.
template <class P>
struct ChoiceGradients {
  using T = typename P::Real;
  Rows<typename P::Operand> d_head;  // [items][head_width(slots)]; the utility's columns serve the social term too
  T* d_coefficients;                 // [items][kRules]

  // From the gradients of each anchor's neural terms and of its rules' sum.
  template <class Team>
  SANCHOR_HD void set_utility(const Choices<T>& choices, Index item, Team team, const T* d_neural,
                              const T* d_rules) const {
    const int slots = choices.anchors->slots;
    const T neural = choices.social ? 1 : 0;
    team.each_anchor(slots, [&](int i, int a) { d_head[item][kUtility * slots + a] = neural * d_neural[i]; });
    for (int r = 0; r < kRules; ++r) {
      T terms[Team::kAnchorsEach];
      team.each_anchor(slots,
                       [&](int i, int a) { terms[i] = d_rules[i] * choices.rules[(item * kRules + r) * slots + a]; });
      const T sum = team_sum(team, terms, slots);
      if (team.leads()) d_coefficients[item * kRules + r] = sum;
    }
  }

  template <class Team>
  SANCHOR_HD void set_zero(int slots, Index item, Team team) const {
    team.each(head_width(slots), [&](int column) { d_head[item][column] = T(0); });
    if (!team.leads()) return;
    for (int r = 0; r < kRules; ++r) d_coefficients[item * kRules + r] = 0;
  }
};

enum class Move {
  mean,       // by the probability-weighted mean of anchors plus residuals
  likeliest,  // by the most probable anchor; mode k takes the k-th next on its first step
};

// One closed-loop step: chooses, and moves every row.
template <class P>
struct Choose {
  using T = typename P::Real;
  static constexpr const char* kName = "choose";
  static constexpr int kTeam = kAnchorBlock;
  Body<T>* next;          // [rows], the next step's input, which the gradient treats as a constant; or null
  Vec<T>* next_position;  // [rows], the path, which it does not
  T* probabilities;       // [rows][slots], or null
  Summary<T>* summaries;  // [rows] on the first step, otherwise null
  const Vec<T>* position;
  Choices<T> choices;
  Sight<T> sight;
  Move move;
  Rows<const Vec<float>> plans;  // [people][1]: where someone must be after this step, NaN for the free; or null

  SANCHOR_HD Index size() const { return sight.cast.rows(); }

  template <class Team>
  SANCHOR_HD void operator()(Index row, Team team) const {
    in_mode(summaries ? sight.cast.mode(row) : 0, row, team);
  }

  // The mode matters only on the first step.
  template <class Team>
  SANCHOR_HD void in_mode(int mode, Index row, Team team) const {
    const int slots = choices.anchors->slots;
    const Frame<T> frame = sight.frames[row];
    T utility[Team::kAnchorsEach], weight[Team::kAnchorsEach], x[Team::kAnchorsEach], y[Team::kAnchorsEach];
    const T log_total = choices.softmax(row, team, utility, weight);
    if (probabilities) team.each_anchor(slots, [&](int i, int a) { probabilities[row * slots + a] = weight[i]; });
    T logit = 0;
    if (move == Move::likeliest) logit = pick(team, summaries ? mode : 0, utility, weight) - log_total;
    team.each_anchor(slots, [&](int i, int a) {
      const Vec<T> step = choices.mean(row, a, frame.speed).step;
      x[i] = weight[i] * step.x, y[i] = weight[i] * step.y;
    });
    const Vec<T> velocity = out_of(Vec<T>{team_sum(team, x, slots), team_sum(team, y, slots)}, frame.heading);
    if (!team.leads()) return;

    advance(row, velocity);
    if (!summaries) return;
    for (int k = 0; k < kSummaryOutputs; ++k) summaries[row].output[k] = choices.output(row, kSummary, k);
    if (move == Move::likeliest) summaries[row].output[0] = logit;
    summaries[row].heading = frame.heading;
  }

  SANCHOR_HD void advance(Index row, Vec<T> velocity) const {
    const bool present = sight.selves[row].present();
    if (plans && present) {
      const Vec<float> planned = *plans[sight.cast.person(row)];
      if (!math::is_nan(planned.x)) velocity = Vec<T>{planned.x, planned.y} - position[row];
    }
    next_position[row] = position[row] + velocity;
    if (next) next[row] = present ? Body<T>{next_position[row], velocity} : Body<T>::absent();
  }

  // Puts all weight on the anchor of the given rank, and returns its utility. Spoils `utility`.
  template <class Team>
  SANCHOR_HD T pick(Team team, int rank, T* utility, T* weight) const {
    const int slots = choices.anchors->slots;
    T top = 0;
    for (int r = 0; r <= rank; ++r) {
      top = team_max(team, utility, slots);
      team.each_anchor(slots, [&](int i, int a) { weight[i] = utility[i] == top ? T(a) : T(-1); });
      const T winner = team_max(team, weight, slots);
      team.each_anchor(slots, [&](int i, int a) {
        weight[i] = T(a) == winner ? 1 : 0;
        utility[i] = T(a) == winner ? T(-1e30) : utility[i];
      });
    }
    return top;
  }
};

// Writes a rollout in the caller's layout, with each person's modes ranked: mode 0, then the others by probability.
template <class P>
struct Publish {
  using T = typename P::Real;
  static constexpr const char* kName = "publish";
  static constexpr int kTeam = 1;
  Vec<float>* paths;            // [people][modes][steps]
  float* probabilities;         // [people][modes], or null
  float* regions;               // [people][modes][steps][3], or null
  const Vec<T>* positions;      // [steps + 1][modes][people]
  const Summary<T>* summaries;  // [modes][people]
  Index people;
  int modes, steps;
  bool has_regions;

  SANCHOR_HD Index size() const { return modes * people; }

  // Where a mode comes among one person's modes, whose summaries lie `pitch` apart.
  static SANCHOR_HD int rank_of(int mode, const Summary<T>* own, Index pitch, int modes) {
    int rank = mode > 0;
    for (int other = 1; other < modes && mode > 0; ++other) {
      const T lead = own[other * pitch].output[0] - own[mode * pitch].output[0];
      rank += lead > 0 || (!(lead < 0) && other < mode);
    }
    return rank;
  }

  template <class Team>
  SANCHOR_HD void operator()(Index row, Team /*team*/) const {
    const Index person = row % people;
    const Summary<T> summary = summaries[row];
    const Index out = person * modes + rank_of(static_cast<int>(row / people), summaries + person, people, modes);
    const T presence = math::is_nan(positions[row].x) ? math::nan<T>() : 1;
    T total = 0;
    for (int mode = 0; mode < modes; ++mode)
      total += math::exp(summaries[mode * people + person].output[0] - summary.output[0]);
    if (probabilities) probabilities[out] = float(presence / total);
    for (int step = 0; step < steps; ++step) {
      const Vec<T> position = positions[(step + 1) * size() + row];
      paths[out * steps + step] = {float(position.x), float(position.y)};
    }
    if (!regions) return;
    const T known = has_regions ? presence : math::nan<T>();
    const T direction = summary.round() ? T(0) : std::atan2(summary.heading.y, summary.heading.x);
    for (int step = 0; step < steps; ++step) {
      float* region = regions + (out * steps + step) * 3;
      for (int axis = 0; axis < 2; ++axis) region[axis] = float(known * T(kRegionRadius) * summary.scale_m(axis, step));
      region[2] = float(known * direction);
    }
  }
};

}  // namespace sanchor
