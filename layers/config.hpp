// A model's shape, which is stored with its weights.
#pragma once

#include <algorithm>
#include <numbers>
#include <string>
#include <vector>

#include "kernels/ops/choice.hpp"
#include "kernels/ops/pooling.hpp"
#include "layers/design.hpp"

namespace sanchor {

// The defaults are the yardstick's compact model.
struct ModelConfig {
  static constexpr int kMaxWidth = 1024, kMaxModes = 32, kYardstickRules = 8;

  int embed = 64, pool = 128, hidden = 128;
  int goal = 0;  // the width of the goal's embedding; 0 for a model that takes no goals

  int grid_side = 16;
  double cell_m = 0.6;
  bool grid_counts = true;
  double grid_capacity = 0;  // see Grid::capacity

  std::vector<double> turns_deg = {-20, -8, 0, 8, 20};
  std::vector<double> cone_edges_deg = {-45, -14, -4, 4, 14, 45};
  std::vector<double> speed_changes = {-0.15, 0, 0.15};
  std::vector<std::string> rules = {Rules::kNames, Rules::kNames + kYardstickRules};
  double rule_scale = 1;  // stretches the distances of `occupancy` and `closest_approach`
  bool neural_utility = true;
  double residual_bound_m = 0.08;  // 0 for unbounded

  bool sees_turns = true;
  bool cues = false;              // the motion embedding also takes `Cues`
  bool separate_decoder = false;  // one LSTM to observe and another to forecast
  Move move = Move::mean;         // a model that moves by the mean has mode biases, a ranking and regions
  int modes = 3;
  double step_seconds = 0.4;

  const Design* design = &kSocialAnchors;
  bool normalise = true;  // a baseline with a network may keep the world's axes instead
  int latent_seed = 0;    // of a forecast's random vectors

  bool operator==(const ModelConfig&) const = default;

  static ModelConfig paper();
  // The paper's, without what this baseline lacks.
  static ModelConfig of(const Design& baseline);

  // Throws an Error that names the first setting out of range.
  void validate() const;

  // Whether the setting of this name means anything to this model.
  bool has(std::string_view setting) const;

  bool is_baseline() const { return design != &kSocialAnchors; }
  // A model with no anchors has its Gaussians or heads in their place, each as an anchor of no length.
  int anchors() const {
    if (design->chooses()) return static_cast<int>(turns_deg.size() * speed_changes.size());
    return design->output == Output::step_by_mode ? modes : 1;
  }
  int slots() const { return (anchors() + kAnchorBlock - 1) / kAnchorBlock * kAnchorBlock; }
  bool learns_modes() const { return move == Move::mean; }
  // Bit r is set if the model uses rule r of `Rules`.
  unsigned rule_mask() const;

  template <class T>
  Grid<T> grid() const {
    const int channels = design->pooling == Pooling::states ? kShownWidth : grid_counts ? 3 : 2;
    return {grid_side, channels, T(cell_m), T(grid_capacity)};
  }

  // Nobody further away affects a person's step.
  double horizon_m() const { return std::max(cues ? kFlowReach : kReach, grid<double>().corner_m()); }

  template <class T>
  AnchorSet<T> anchor_set() const {
    AnchorSet<T> set{anchors(), slots(), T(rule_scale), T(1 / rule_scale)};
    constexpr double kRadians = std::numbers::pi / 180;
    for (int a = 0; a < set.count && design->output == Output::anchors; ++a) {
      const std::size_t cone = a % turns_deg.size();
      const double turn = turns_deg[cone] * kRadians;
      const double right = cone_edges_deg[cone] * kRadians, left = cone_edges_deg[cone + 1] * kRadians;
      set.direction_x[a] = T(std::cos(turn)), set.direction_y[a] = T(std::sin(turn));
      set.right_x[a] = T(std::cos(right)), set.right_y[a] = T(std::sin(right));
      set.left_x[a] = T(std::cos(left)), set.left_y[a] = T(std::sin(left));
      set.turn[a] = T(std::abs(turn));
      set.speed_change[a] = T(speed_changes[a / turns_deg.size()]);
    }
    return set;
  }
};

// The index in `Rules` of the rule with this name, or -1.
int rule_index(const std::string& name);

}  // namespace sanchor
