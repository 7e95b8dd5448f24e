#include "layers/config.hpp"

#include "sanchor/error.hpp"

namespace sanchor {
namespace {

void require(bool holds, const std::string& demand) {
  if (!holds) throw Error("the model's " + demand);
}

void require_between(const std::string& name, int value, int least, int most) {
  require(value >= least && value <= most, name + " must be " + std::to_string(least) + " to " + std::to_string(most) +
                                               ", not " + std::to_string(value));
}

bool ascends_within(const std::vector<double>& values, double bound) {
  return std::ranges::all_of(values, [&](double value) { return std::abs(value) < bound; }) &&
         std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

}  // namespace

int rule_index(const std::string& name) {
  const auto* found = std::ranges::find(Rules::kNames, name);
  return found == std::end(Rules::kNames) ? -1 : static_cast<int>(found - std::begin(Rules::kNames));
}

ModelConfig ModelConfig::paper() {
  ModelConfig config;
  config.pool = config.hidden = 256;
  config.grid_counts = config.sees_turns = false;
  config.rules.resize(5);
  config.residual_bound_m = 0;
  config.separate_decoder = true;
  config.move = Move::likeliest;
  return config;
}

ModelConfig ModelConfig::of(const Design& baseline) {
  ModelConfig config = paper();
  config.design = &baseline;
  config.modes = baseline.modes;
  config.normalise = !baseline.network;
  config.neural_utility = baseline.network && baseline.chooses();
  if (baseline.output != Output::anchors) config.rules.clear();
  if (baseline.pooling == Pooling::none) config.pool = 0;
  if (!baseline.network) config.embed = config.hidden = 0;
  if (baseline.adjust) baseline.adjust(config);
  return config;
}

bool ModelConfig::has(std::string_view setting) const {
  const auto is = [&](auto... names) { return ((setting == names) || ...); };
  if (is("embed", "hidden", "goal", "separate_decoder")) return design->network;
  if (is("pool")) return design->pooling != Pooling::none;
  if (is("grid_side", "cell_m")) return design->has_grid();
  if (is("grid_counts", "grid_capacity")) return design->pooling == Pooling::directions;
  if (is("turns_deg", "cone_edges_deg", "speed_changes", "rules", "rule_scale"))
    return design->output == Output::anchors;
  if (is("modes")) return design->modes > 1;
  if (is("normalise")) return is_baseline() && design->network;
  if (is("latent_seed")) return design->latent;
  return is("model", "step_seconds") || !is_baseline();
}

unsigned ModelConfig::rule_mask() const {
  unsigned mask = 0;
  for (const std::string& name : rules) {
    const int index = rule_index(name);
    require(index >= 0, "rule '" + name + "' is not one that this build has");
    require(!(mask >> index & 1), "rule '" + name + "' is listed twice");
    mask |= 1U << index;
  }
  return mask;
}

void ModelConfig::validate() const {
  require_between("embed width", embed, design->network, kMaxWidth);
  require_between("pool width", pool, design->pooling != Pooling::none, kMaxWidth);
  require_between("hidden width", hidden, design->network, kMaxWidth);
  require_between("goal width", goal, 0, kMaxWidth);
  require_between("grid side", grid_side, 1, Grid<float>::kMaxSide);
  require(cell_m >= 0.01 && cell_m <= 10, "grid cell must be 0.01 to 10 m");
  require(grid_capacity >= 0 && grid_capacity <= 1e6, "grid capacity must be 0 to a million");
  require(!turns_deg.empty() && !speed_changes.empty() && turns_deg.size() * speed_changes.size() <= kMaxAnchors,
          "turns times speed changes must make 1 to " + std::to_string(kMaxAnchors) + " anchors");
  require(ascends_within(turns_deg, 90), "turns must ascend within 90 degrees of straight ahead");
  require(cone_edges_deg.size() == turns_deg.size() + 1 && ascends_within(cone_edges_deg, 90),
          "cone edges must be one more than its turns, and ascend within 90 degrees of straight ahead");
  require(ascends_within(speed_changes, 2), "speed changes must ascend between -2 and 2");
  require(rule_scale >= 0.1 && rule_scale <= 10, "rule scale must be 0.1 to 10");
  require(residual_bound_m >= 0 && residual_bound_m <= 10, "residual bound must be 0 to 10 m");
  require_between("modes", modes, 1,
                  learns_modes() || design->latent || design->output == Output::step_by_mode ? kMaxModes : anchors());
  require(step_seconds >= 1e-3 && step_seconds <= 1e3, "step must be 0.001 to 1000 s");
  rule_mask();
}

}  // namespace sanchor
