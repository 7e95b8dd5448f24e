// From a choice's numbers to its reason. A part of the utility is credited with how far the mean step would move
// without it, in the direction of the change that is to be explained.
#include "host/runtime/reason.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "kernels/math/rules.hpp"

namespace sanchor {
namespace {

using Step = Vec<float>;
using Cause = Explanation::Cause;

// A smaller change of step counts as none: 1.4 degrees, or 2.5% of the speed.
float least_change_m(const Explanation& choice) { return std::max(0.005F, 0.025F * choice.speed_m); }

Step as_step(Explanation::Vector vector) { return {vector[0], vector[1]}; }

bool stands(const Explanation& choice) { return choice.speed_m <= kStandingSpeed; }

bool is_about_others(int term) {
  bool found = false;
  Rules::each([&](auto rule, int r) { found |= r == term && decltype(rule)::kScope != Scope::own; });
  return found;
}

// What a sentence says of the person behind a rule, or null if the rule does not say.
const char* phrase_of(int term) {
  const char* phrase = nullptr;
  Rules::each([&](auto rule, int r) {
    if constexpr (requires { decltype(rule)::kPhrase; })
      if (r == term) phrase = decltype(rule)::kPhrase;
  });
  return phrase;
}

// The anchors' utilities, from which parts can be taken out.
class Utilities {
 public:
  explicit Utilities(const Explanation& choice) : choice_(choice) {
    for (std::size_t a = 0; a < choice.anchors.size(); ++a) values_[a] = choice.anchors[a].utility;
  }

  template <class Selects>
  Utilities& without_terms(Selects selects) {
    for (int term = 0; term < std::ssize(choice_.terms); ++term)
      if (selects(term)) subtract(term, choice_.values_of(term));
    return *this;
  }

  // Of one rule, or with -1 of all.
  Utilities& without_neighbour(int neighbour, int only_rule = -1) {
    for (int rule = 0; rule < choice_.rules; ++rule)
      if (only_rule < 0 || rule == only_rule) subtract(rule, choice_.shares_of(neighbour, rule));
    return *this;
  }

  Step mean_step() const {
    const float top = *std::max_element(values_, values_ + choice_.anchors.size());
    Step sum{0, 0};
    float total = 0;
    for (std::size_t a = 0; a < choice_.anchors.size(); ++a) {
      const float weight = math::exp(values_[a] - top);
      sum = sum + as_step(choice_.anchors[a].step) * weight;
      total += weight;
    }
    return sum * (1 / total);
  }

 private:
  void subtract(int term, std::span<const float> values) {
    for (std::size_t a = 0; a < values.size(); ++a) values_[a] -= choice_.terms[term].coefficient * values[a];
  }

  const Explanation& choice_;
  float values_[kMaxAnchors] = {};
};

// The index in [first, last) with the highest score, and that score; -1 and 0 if no score is positive.
template <class Score>
std::pair<int, float> best_of(int first, std::size_t last, Score score) {
  std::pair<int, float> best{-1, 0};
  for (int i = first; i < static_cast<int>(last); ++i)
    if (const float value = score(i); value > best.second) best = {i, value};
  return best;
}

// For a model that moves by one anchor, which one it took.
const Explanation::Anchor& anchor_taken(const Explanation& choice) {
  return *std::ranges::min_element(choice.anchors, {}, [&](const Explanation::Anchor& anchor) {
    return norm(as_step(anchor.step) + as_step(anchor.offset) - as_step(choice.move));
  });
}

class Credit {
 public:
  Credit(const Explanation& choice, Step direction)
      : choice_(choice), direction_(direction), mean_(all().mean_step()) {}

  Explanation::Reason reason(int turn, int acceleration, StepKind kind) const {
    float of_residual = 0;
    if (kind == StepKind::one_anchor) {
      // Either the anchor or its offset made the change. The softmax then only says which term favoured the anchor.
      const Explanation::Anchor& taken = anchor_taken(choice_);
      if (dot(direction_, as_step(taken.offset)) > dot(direction_, as_step(taken.step) - Step{choice_.speed_m, 0}))
        return {turn, acceleration, Cause::network, -1, -1};
      if (taken.probability < std::ranges::max(choice_.anchors, {}, &Explanation::Anchor::probability).probability)
        return {turn, acceleration, Cause::none, -1, -1};
    } else {
      for (const Explanation::Anchor& anchor : choice_.anchors)
        of_residual += anchor.probability * dot(direction_, as_step(anchor.offset));
    }

    const int rules = choice_.rules;
    const auto is_neural = [&](int term) { return term >= rules; };
    const auto is_own_rule = [&](int term) { return !is_neural(term) && !is_about_others(term); };
    const auto of_term = [&](int term) { return of(all().without_terms([&](int other) { return other == term; })); };

    const float of_network = of(all().without_terms(is_neural)) + of_residual;
    const float of_others = of(all().without_terms(is_about_others));
    // The rules that look at nobody mostly resist change, so they get only the change that they alone would make.
    const float of_own_rules =
        dot(direction_, all().without_terms(std::not_fn(is_own_rule)).mean_step() - Step{choice_.speed_m, 0});

    if (of_others > 0 && of_others >= std::max(of_network, of_own_rules)) {
      const auto of_neighbour = [&](int i) { return of(all().without_neighbour(i)); };
      if (const int neighbour = best_of(0, choice_.neighbours.size(), of_neighbour).first; neighbour >= 0)
        return {turn, acceleration, Cause::rule, rule_behind(neighbour), neighbour};
    }
    const int own_rule = best_of(0, rules, [&](int term) { return is_own_rule(term) ? of_term(term) : 0; }).first;
    if (own_rule >= 0 && of_own_rules > of_network) return {turn, acceleration, Cause::rule, own_rule, -1};
    const auto [neural_term, credit] = best_of(rules, choice_.terms.size(), of_term);
    return {turn, acceleration, Cause::network, credit > of_residual ? neural_term : -1, -1};
  }

  int rule_behind(int neighbour) const {
    return best_of(0, choice_.rules, [&](int rule) { return of(all().without_neighbour(neighbour, rule)); }).first;
  }

 private:
  Utilities all() const { return Utilities(choice_); }
  float of(const Utilities& without) const { return dot(direction_, mean_ - without.mean_step()); }

  const Explanation& choice_;
  Step direction_, mean_;
};

const char* action_of(const Explanation& choice) {
  constexpr const char* kActions[3][3] = {{"Slows down and turns right", "Slows down", "Slows down and turns left"},
                                          {"Turns right", "Keeps going", "Turns left"},
                                          {"Speeds up and turns right", "Speeds up", "Speeds up and turns left"}};
  if (stands(choice)) return choice.reason.acceleration > 0 ? "Sets off" : "Stands still";
  return kActions[choice.reason.acceleration + 1][choice.reason.turn + 1];
}

const char* bearing_of(Explanation::Vector offset) {
  const float degrees = std::abs(std::atan2(offset[1], offset[0])) * static_cast<float>(180 / M_PI);
  const bool left = offset[1] > 0;
  if (degrees < 20) return "ahead";
  if (degrees < 65) return left ? "ahead on the left" : "ahead on the right";
  if (degrees < 130) return left ? "to the left" : "to the right";
  return "behind";
}

}  // namespace

void find_reason(Explanation& choice, StepKind kind) {
  const Step mean = Utilities(choice).mean_step();
  const auto push_of = [&](int neighbour) { return mean - Utilities(choice).without_neighbour(neighbour).mean_step(); };
  for (int i = 0; i < std::ssize(choice.neighbours); ++i) {
    const Step push = push_of(i);
    choice.neighbours[i].influence_m = std::sqrt(dot(push, push));
  }

  const Step move = as_step(choice.move), change = move - Step{choice.speed_m, 0};
  const float least = least_change_m(choice);
  const auto sign = [&](float value) { return value > least ? 1 : value < -least ? -1 : 0; };
  const int turn = stands(choice) ? 0 : sign(change.y),
            acceleration = stands(choice) ? norm(move) > kStandingSpeed : sign(change.x);
  choice.reason = {turn, acceleration, kind == StepKind::planned ? Cause::plan : Cause::none, -1, -1};
  if (kind == StepKind::planned) return;
  if (turn != 0 || acceleration != 0) {
    const Step direction = stands(choice) ? move : Step{acceleration != 0 ? change.x : 0, turn != 0 ? change.y : 0};
    choice.reason = Credit(choice, direction).reason(turn, acceleration, kind);
    return;
  }
  const auto [neighbour, influence] =
      best_of(0, choice.neighbours.size(), [&](int i) { return choice.neighbours[i].influence_m; });
  if (influence <= least) return;
  choice.reason.neighbour = neighbour;
  choice.reason.term = Credit(choice, push_of(neighbour)).rule_behind(neighbour);
}

void Explanation::sentence(std::string_view name, std::string& out) const {
  out = reason.cause == Cause::plan ? "Follows the plan" : action_of(*this);
  const auto end = std::back_inserter(out);
  if (reason.neighbour >= 0) {
    const Vector offset = neighbours[reason.neighbour].offset;
    fmt::format_to(end, "{} person {}, {:.1f} m {}, ", reason.cause == Cause::none ? ", although" : ":", name,
                   std::hypot(offset[0], offset[1]), bearing_of(offset));
    if (const char* phrase = phrase_of(reason.term))
      out += phrase;
    else
      fmt::format_to(end, "counts under {}", reason.term < 0 ? "several rules" : terms[reason.term].name);
  } else if (reason.cause == Cause::rule) {
    fmt::format_to(end, ": the rule {} {}", terms[reason.term].name,
                   terms[reason.term].coefficient < 0 ? "penalises the other choices" : "favours it");
  } else if (reason.cause == Cause::network) {
    out += ": the network decided, not a rule, mostly by ";
    out += reason.term < 0 ? "its residual" : reason.term == rules ? "its memory" : "its view of the others";
  } else if (reason.cause == Cause::none) {
    const bool changes = reason.turn != 0 || reason.acceleration != 0;
    out += changes ? ": this mode starts from a less probable anchor" : ": no neighbour has much effect";
  }
  out += '.';
}

}  // namespace sanchor
