// Reads a choice out of a forecast's trace, and splits each rule by neighbour.
#include "sanchor/explanation.hpp"

#include <algorithm>
#include <utility>

#include "host/base/fail.hpp"
#include "host/runtime/forecaster_state.hpp"
#include "host/runtime/reason.hpp"

namespace sanchor {

struct Explainer::State {
  Forecaster::State& model;
  AnchorSet<float> anchors;
  float coefficients[kRules] = {};
  Trace trace;
  std::vector<Index> offsets;
  std::vector<Vec<double>> origins;  // by scene
  std::vector<bool> planned;         // [people][steps], or empty

  void check_person(Index person) const;
  Index item_of(Index person, int mode, int step) const;
  void read_anchors(Index item, Explanation& out) const;
  void read_terms(Index item, Explanation& out) const;
  void split_rules(Index item, Index scene, Explanation& out) const;
};

namespace {

Explanation::Vector as_array(Vec<float> vector) { return {vector.x, vector.y}; }

// Every rule's value as if this were the only neighbour.
RuleTally<float, kMaxAnchors> tally_alone(std::span<const Anchor<float>> anchors, const Fan<float>& fan,
                                          const Neighbour<float>& other) {
  const auto each = [&](auto visit) {
    for (int a = 0; a < std::ssize(anchors); ++a) visit(a, anchors[a]);
  };
  RuleTally<float, kMaxAnchors> tally;
  tally.start(each, {});
  Rules::each([&](auto rule, int r) {
    if (tally.heeds(rule, fan, other)) tally.add(rule, r, each, [](auto /*test*/) { return true; }, other);
  });
  return tally;
}

}  // namespace

void Explainer::State::check_person(Index person) const {
  if (person < 0 || person >= trace.people)
    fail("there is no person {} among the {} of the last forecast", person, trace.people);
  if (!trace.bodies[person].present())
    fail("person {} is absent from the last observed frame, and has no forecast", person);
}

Index Explainer::State::item_of(Index person, int mode, int step) const {
  check_person(person);
  if (step < 0 || step >= trace.steps) fail("there is no step {}; there are 0 to {}", step, trace.steps - 1);
  for (int own = 0; own < trace.modes; ++own)
    if (Publish<Fp32>::rank_of(own, &trace.summaries[person], trace.people, trace.modes) == mode)
      return (Index{step} * trace.modes + own) * trace.people + person;
  fail("there is no mode {}; there are 0 to {}", mode, trace.modes - 1);
}

void Explainer::State::read_anchors(Index item, Explanation& out) const {
  const auto bound_m = static_cast<float>(model.weights.config.residual_bound_m);
  out.anchors.resize(anchors.count);
  for (int a = 0; a < anchors.count; ++a) {
    const auto head = [&](HeadGroup group) {
      return trace.head[item * head_width(trace.slots) + group * trace.slots + a];
    };
    const Anchor<float> anchor = anchors.at(a, trace.frames[item].speed);
    const Gaussian<float> residual(head(kSigmaX), head(kSigmaY), head(kCorrelation));
    out.anchors[a] = {.turn_rad = std::copysign(anchor.turn, anchor.direction.y),
                      .speed_change = anchor.speed_change,
                      .step = as_array(anchor.step),
                      .utility = 0,
                      .probability = trace.probabilities[item * trace.slots + a],
                      .offset = {Offset(head(kOffsetX), bound_m).value, Offset(head(kOffsetY), bound_m).value},
                      .sigma = as_array(residual.sigma * float(model.weights.config.design->network)),
                      .correlation = residual.correlation};
  }
}

void Explainer::State::read_terms(Index item, Explanation& out) const {
  out.rules = kRules;
  out.terms.clear();
  out.values.clear();
  const auto add_term = [&](const char* name, float coefficient, const float* values) {
    out.terms.push_back({name, coefficient});
    for (int a = 0; a < anchors.count; ++a) {
      out.values.push_back(values ? values[a] : 0);
      out.anchors[a].utility += coefficient * out.values.back();
    }
  };
  for (int r = 0; r < kRules; ++r)
    add_term(Rules::kNames[r], coefficients[r], &trace.rules[(item * kRules + r) * trace.slots]);
  const bool neural = !trace.social.empty();
  add_term("neural_motion", neural,
           neural ? &trace.head[item * head_width(trace.slots) + kUtility * trace.slots] : nullptr);
  add_term("neural_social", neural, neural ? &trace.social[item * trace.slots] : nullptr);
}

void Explainer::State::split_rules(Index item, Index scene, Explanation& out) const {
  const Body<float>& self = trace.bodies[item];
  const Frame<float>& frame = trace.frames[item];
  const Body<float>* crowd = &trace.bodies[Index{out.step} * trace.modes * trace.people];
  out.neighbours.clear();
  out.shares.clear();
  Anchor<float> own_anchors[kMaxAnchors];
  for (int a = 0; a < anchors.count; ++a) own_anchors[a] = anchors.at(a, frame.speed);
  const Fan<float> fan = anchors.fan(frame.speed);
  // For a rule about the nearest person: how far they are, and where in `shares` their value lies.
  std::pair<float, std::size_t> holders[kRules][kMaxAnchors];
  std::fill_n(&holders[0][0], kRules * kMaxAnchors, std::pair(static_cast<float>(2 * kReach), SIZE_MAX));

  for (Index other = offsets[scene]; other < offsets[scene + 1] && frame.oriented(); ++other) {
    if (other == out.person || !Neighbour<float>::in_reach(self, crowd[other])) continue;
    const Neighbour<float> neighbour(self, frame, crowd[other]);
    out.neighbours.push_back({other, as_array(neighbour.offset), 0});
    const auto alone = tally_alone(std::span(own_anchors).first(anchors.count), fan, neighbour);
    Rules::each([&](auto rule, int r) {
      constexpr Scope kScope = decltype(rule)::kScope;
      for (int a = 0; a < anchors.count; ++a) {
        out.shares.push_back(kScope == Scope::everyone ? alone.value[r][a] : 0);
        if constexpr (kScope == Scope::nearest) {
          auto& [distance, place] = holders[r][a];
          const float held = place == SIZE_MAX ? 0 : out.shares[place];
          if (std::pair(alone.nearest[r][a], -alone.value[r][a]) >= std::pair(distance, -held)) continue;
          if (place != SIZE_MAX) out.shares[place] = 0;
          distance = alone.nearest[r][a];
          place = out.shares.size() - 1;
          out.shares[place] = alone.value[r][a];
        }
      }
    });
  }
}

Explainer::Explainer(Forecaster& forecaster)
    : state_(
          std::make_unique<State>(State{forecaster.state(), forecaster.state().weights.config.anchor_set<float>()})) {
  const Weights& weights = state_->model.weights;
  if (weights.config.design->output != Output::anchors)
    fail("the model {} has no anchors or rules, so it has no choices to explain", weights.config.design->name);
  for (const std::string& rule : weights.config.rules)
    state_->coefficients[rule_index(rule)] = weights.coefficient(rule);
}

Explainer::Explainer(Explainer&&) noexcept = default;
Explainer::~Explainer() = default;

void Explainer::forecast(const Crowds& crowds, Horizon horizon, Forecasts& out) {
  State& state = *state_;
  Staging& staging = state.model.staging;
  const ForecastJob job = staging.prepare(crowds, horizon, state.model.weights.config, out);
  state.trace = state.model.engine->trace(job, std::exchange(state.trace, {}));
  staging.finish(crowds, out);
  state.offsets.assign(crowds.offsets.begin(), crowds.offsets.end());
  state.origins.resize(job.scenes);
  for (Index scene = 0; scene < job.scenes; ++scene) state.origins[scene] = staging.origin(scene);
  state.planned.resize(crowds.plans.size() / 2);
  for (std::size_t i = 0; i < state.planned.size(); ++i) state.planned[i] = !std::isnan(crowds.plans[2 * i]);
}

void Explainer::explain(std::int64_t person, int mode, int step, Explanation& out) const {
  const State& state = *state_;
  const Trace& trace = state.trace;
  const Index item = state.item_of(person, mode, step);
  const Index scene = std::ranges::upper_bound(state.offsets, person) - state.offsets.begin() - 1;
  const Vec<float> position = trace.bodies[item].position, heading = trace.frames[item].heading;
  out.person = person;
  out.mode = mode;
  out.step = step;
  out.position = {state.origins[scene].x + position.x, state.origins[scene].y + position.y};
  out.heading = as_array(heading);
  out.speed_m = trace.frames[item].speed;
  out.move = as_array(into(trace.bodies[item + trace.modes * trace.people].velocity, heading));
  state.read_anchors(item, out);
  state.read_terms(item, out);
  state.split_rules(item, scene, out);
  const StepKind chosen = state.model.weights.config.move == Move::mean ? StepKind::mean : StepKind::one_anchor;
  find_reason(out, !state.planned.empty() && state.planned[person * trace.steps + step] ? StepKind::planned : chosen);
}

std::span<const float> Explainer::lstm_state(std::int64_t person) const {
  state_->check_person(person);
  const Trace& trace = state_->trace;
  if (trace.hidden_width == 0) fail("the model {} has no LSTM", state_->model.weights.config.design->name);
  return std::span(trace.hidden).subspan(person * trace.hidden_width, state_->model.weights.config.hidden);
}

}  // namespace sanchor
