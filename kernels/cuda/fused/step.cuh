// The parts of a step that both whole-forecast kernels share. They run the item operations' own bodies, one row at a
// time, on shared memory.
#pragma once

#include "kernels/cuda/cell.cuh"
#include "kernels/cuda/fused/forecast.hpp"

namespace sanchor::gpu {

constexpr int kFusedThreads = 512, kFusedWarps = kFusedThreads / kWarp;
using FusedTeam = Lanes<kAnchorBlock>;
constexpr int kFusedTeams = kFusedThreads / FusedTeam::kSize;
constexpr int kRuleValues = kRules * kAnchorBlock;

// A row of head outputs. The social term takes the place of a deviation, which a forecast does not need.
constexpr int kHeadPitch = head_width(kAnchorBlock) + 8;
constexpr int kSocialColumn = kSigmaX * kAnchorBlock;

template <int Count>
struct Walkers {
  Body<float> selves[Count];
  Frame<float> frames[Count];
  Span spans[Count];
  AnchorSet<float> anchors;

  SANCHOR_DEVICE void fetch_anchors(const StepWeights& weights) {
    const auto* from = reinterpret_cast<const float*>(weights.anchors);
    static_assert(sizeof anchors <= kFusedThreads * sizeof *from);
    if (thread_index() < int(sizeof anchors / sizeof *from))
      reinterpret_cast<float*>(&anchors)[thread_index()] = from[thread_index()];
  }

  // In which the row is item 0.
  SANCHOR_DEVICE Sight<float> sight(int row, const Body<float>* crowd) {
    return {Cast{1}, 1, selves + row, frames + row, {crowd, 0}, spans + row, 1};
  }

  SANCHOR_DEVICE void face(int row, const Body<float>* crowd, const StepWeights& weights) {
    Face<Mixed>{sight(row, crowd), frames + row, weights.takes_cues}(0, FusedTeam());
  }

  // Four units of the motion embedding, or of the goal's after it.
  SANCHOR_DEVICE Floats<4> embed(int row, const StepWeights& weights, const Vec<float>* goal, int column) const {
    const bool moving = column < weights.motion_width;
    const Vec<float> unknown{math::nan<float>(), math::nan<float>()};
    const Features<float> features =
        moving ? Features<float>::of_motion(frames[row], weights.sees_turns)
               : Features<float>::of_goal(frames[row], goal ? *goal - selves[row].position : unknown);
    const int width = moving ? weights.motion_width : weights.goal_width;
    const float* from = moving ? weights.motion + column : weights.goal + (column - weights.motion_width);
    Floats<4> own[kFeatures], units;
#pragma unroll
    for (int k = 0; k < kFeatures; ++k) own[k] = load<4>(from + k * width);
#pragma unroll
    for (int u = 0; u < 4; ++u) {
      const float unit[kFeatures] = {own[0].at[u], own[1].at[u], own[2].at[u], own[3].at[u]};
      units.at[u] = features.embed(unit, 1, 0);
    }
#pragma unroll 4
    for (int k = kFeatures; moving && k < weights.motion_rows(); ++k) {
      const Floats<4> of_cue = load<4>(from + k * width);
#pragma unroll
      for (int u = 0; u < 4; ++u) units.at[u] += frames[row].cues.value[k - kFeatures] * of_cue.at[u];
    }
    return relu(units);
  }

  SANCHOR_DEVICE void apply_rules(float* values, int row, const Body<float>* crowd, const StepWeights& weights) {
    ApplyRules<Mixed>{values, sight(row, crowd), &anchors, weights.rule_mask}(0, FusedTeam());
  }

  // The team's leader moves `selves[row]`, which is `person` of the whole job.
  SANCHOR_DEVICE void choose(int row, const WholeForecast& whole, const StepWeights& weights, const float* rules,
                             const float* head, Index person, int mode, int step) {
    const Index out = mode * whole.publish.people + person;
    const Vec<float> position = selves[row].position;
    const FusedTeam team;
    if (step == 0 && team.leads()) whole.positions[out] = position;
    const Choices<float> choices{
        &anchors,       weights.coefficients, rules, {head, 0}, {weights.social ? head + kSocialColumn : nullptr, 0},
        weights.bound_m};
    Choose<Mixed>{selves + row,
                  whole.positions + (step + 1) * whole.publish.size() + out,
                  nullptr,
                  step == 0 ? whole.summaries + out : nullptr,
                  &position,
                  choices,
                  sight(row, nullptr),
                  weights.move,
                  {whole.plans ? whole.plans + person * whole.publish.steps + step : nullptr, 0}}
        .in_mode(mode, 0, team);
  }
};

// Observing counts up to step 0, on the last observed frame.
SANCHOR_DEVICE Body<float> seen_body(const WholeForecast& whole, Index person, int step) {
  return body_on<float>(whole.tracks + person * whole.frames, whole.frames - 1 + step, whole.frames - 1);
}

// The heads are three products of two panels each: the utility and x offset; the y offset and summary; the social term.
constexpr int kHeadTasks = 3;

struct Heads {
  Panels<Bf16> panels[kHeadTasks];

  static SANCHOR_DEVICE int column(int task, int panel) {
    return task == 2 ? kSocialColumn : (task == 1 && panel == 1 ? kSummary : 2 * task + panel) * kAnchorBlock;
  }

  static SANCHOR_DEVICE Panels<Bf16> panels_of(const StepWeights& weights, int task) {
    if (task == 2) return {weights.social, weights.social};
    return {weights.head + column(task, 0) * weights.hidden_width,
            weights.head + column(task, 1) * weights.hidden_width};
  }

  static SANCHOR_DEVICE int depth(const StepWeights& weights, int task) {
    return task < 2 ? weights.hidden_width : weights.social ? weights.pool_width : 0;
  }

  // Writes the patches' rows `first` up to `first + count` to the first rows of `out`.
  template <int Tall>
  static SANCHOR_DEVICE void write(float* out, Patch (&patches)[Tall], int task, const float* bias, int first,
                                   int count) {
#pragma unroll
    for (int panel = 0; panel < 2; ++panel) {
      if (task == 2 && panel == 1) continue;
      const int own = column(task, panel) + patch_column(0);
      const Floats<4> addend = task == 2 ? Floats<4>{} : load<4>(bias + own);
      each_row<Tall>([&](int p, int half, int row) {
        add_to_quad(patches[p], half, panel, addend);
        if (row >= first && row < first + count)
          store(out + (row - first) * kHeadPitch + own, quad_of(patches[p], half, panel));
      });
    }
  }
};

SANCHOR_DEVICE void add_lstm_biases(Patch& patch, int half, const StepWeights& weights, int step, int mode, int unit) {
  const int width = weights.hidden_width;
  add_gate_bias(patch, half, weights.lstm_bias[step >= 0] + unit, width);
  if (step >= 0 && weights.mode_bias) add_gate_bias(patch, half, weights.mode_bias + mode * 4 * width + unit, width);
}

// A scene beyond the bound that the caller gave gets NaN for its paths.
SANCHOR_DEVICE void refuse_scene(const WholeForecast& whole, Index scene) {
  const Index each = whole.publish.modes * whole.publish.steps, first = whole.offsets[0];
  for (Index i = (whole.offsets[scene] - first) * each + thread_index(); i < (whole.offsets[scene + 1] - first) * each;
       i += kFusedThreads)
    whole.publish.paths[i] = {math::nan<float>(), math::nan<float>()};
}

}  // namespace sanchor::gpu
