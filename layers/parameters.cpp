#include "layers/parameters.hpp"

#include <span>

#include "kernels/ops/latent.hpp"
#include "sanchor/error.hpp"

namespace sanchor {
namespace {

int padded(int width) { return (width + kWidthBlock - 1) / kWidthBlock * kWidthBlock; }

// The indices of runs given as {first, count}.
std::vector<int> runs(std::initializer_list<std::pair<int, int>> parts) {
  std::vector<int> indices;
  for (const auto& [first, count] : parts)
    for (int i = 0; i < count; ++i) indices.push_back(first + i);
  return indices;
}

std::vector<int> first(int count) { return runs({{0, count}}); }

// The first `count` indices of each of `parts` runs that start `pitch` apart.
std::vector<int> of_each(int parts, int pitch, int count) {
  std::vector<int> indices(std::size_t(parts) * count);
  for (int i = 0; i < parts * count; ++i) indices[i] = i / count * pitch + i % count;
  return indices;
}

Index coefficient_index(const ModelConfig& config, const std::string& rule) {
  if (std::ranges::find(config.rules, rule) != config.rules.end())
    return Layout(config).coefficients.offset + rule_index(rule);
  std::string known;
  for (const std::string& name : config.rules) known += (known.empty() ? "" : ", ") + name;
  throw Error("the model has no rule '" + rule + "'; it has " + (known.empty() ? "none" : known));
}

}  // namespace

std::vector<Index> NamedTensor::shape() const {
  if (is_vector) return {size()};
  return {static_cast<Index>(rows.size()), static_cast<Index>(columns.size())};
}

Layout::Layout(const ModelConfig& config)
    : motion_width(padded(config.embed)),
      goal_width(padded(config.goal)),
      pool_width(padded(config.pool)),
      hidden_width(padded(config.hidden)),
      slots(config.slots()) {
  if (config.design->network) add_network(config);
  coefficients = block(1, padded(kRules));
  std::vector<int> used;
  std::ranges::transform(config.rules, std::back_inserter(used), rule_index);
  if (config.design->output == Output::anchors) vector("beta", coefficients, 0, used);
  add_baseline_parts(config);
}

Block Layout::block(int rows, int columns) {
  const Block made{size, rows, columns};
  size += made.size();
  return made;
}

void Layout::matrix(const std::string& name, Block in, const std::vector<int>& rows, const std::vector<int>& columns,
                    float gain) {
  tensors.push_back({name, in, rows, columns, false, gain / std::sqrt(static_cast<float>(rows.size()))});
}

void Layout::vector(const std::string& name, Block in, int row, const std::vector<int>& columns, float bound) {
  tensors.push_back({name, in, {row}, columns, true, bound});
}

void Layout::add_network(const ModelConfig& config) {
  const Design& design = *config.design;
  motion = block(kFeatures + (config.cues ? kCues : 0), motion_width);
  matrix("embed", motion, config.normalise ? first(config.sees_turns ? 3 : 1) : runs({{1, 2}}), first(config.embed), 1);
  vector("embed_bias", motion, kFeatures - 1, first(config.embed), 0.5F);
  if (config.cues) matrix("cues", motion, runs({{kFeatures, kCues}}), first(config.embed), 2);
  if (config.goal > 0) {
    goal = block(kFeatures, goal_width);
    matrix("goal", goal, first(2), first(config.goal), 1);
    vector("goal_bias", goal, kFeatures - 1, first(config.goal), 0.5F);
  }
  if (design.has_grid()) {
    pool = block(config.grid<float>().inputs(), pool_width);
    pool_bias = block(1, pool_width);
    matrix("pool", pool, first(pool.rows), first(config.pool), 1);
    vector("pool_bias", pool_bias, 0, first(config.pool));
  }

  const int units = config.hidden, pitch = hidden_width;
  const auto gates = of_each(4, pitch, units);
  const auto inputs =
      runs({{0, config.embed}, {motion_width, config.goal}, {embed_width(), config.pool}, {input_width(), units}});
  for (int set = 0; set < 2; ++set) {
    lstm[set] = lstm[0], lstm_bias[set] = lstm_bias[0];
    if (set == 1 && !config.separate_decoder) continue;
    const std::string name = set == 0 ? "lstm" : "decoder";
    lstm[set] = block(input_width() + pitch, 4 * pitch);
    lstm_bias[set] = block(1, 4 * pitch);
    matrix(name, lstm[set], inputs, gates, 1.7F);
    vector(name + "_bias", lstm_bias[set], 0, gates);
  }

  head = block(pitch, head_width(slots));
  head_bias = block(1, head.columns);
  std::vector<int> outputs;  // anchor by anchor in a file, group by group for the kernels
  for (int a = 0; a < config.anchors(); ++a)
    for (int group = design.chooses() ? kUtility : kOffsetX; group < (design.has_gaussians() ? kSummary : kSigmaX);
         ++group)
      outputs.push_back(group * slots + a);
  matrix("head", head, first(units), outputs, 0.1F);
  vector("head_bias", head_bias, 0, outputs);
  if (config.learns_modes()) {
    mode_bias = block(config.modes, 4 * pitch);
    matrix("mode_bias", mode_bias, first(config.modes), gates, 0.3F * std::sqrt(static_cast<float>(config.modes)));
    matrix("summary", head, first(units), runs({{kSummary * slots, kSummaryOutputs}}), 0.1F);
    vector("summary_bias", head_bias, 0, runs({{kSummary * slots, kSummaryOutputs}}));
  }
  if (config.neural_utility) {
    social = block(pool_width, slots);
    matrix("social_head", social, first(config.pool), first(config.anchors()), 0.1F);
  }
}

DenseLayout Layout::dense(const std::string& name, int inputs, int outputs, float gain) {
  const DenseLayout made{block(padded(inputs), padded(outputs)), block(1, padded(outputs))};
  matrix(name, made.weights, first(inputs), first(outputs), gain);
  vector(name + "_bias", made.bias, 0, first(outputs));
  return made;
}

ReaderLayout Layout::reader(const std::string& name, const std::vector<int>& features, int bodies, int embed, int units,
                            int outputs) {
  const int each = padded(embed), pitch = padded(units);
  ReaderLayout made{bodies, block(EmbedBodies<Fp32>::kRows, each), block(bodies * each + pitch, 4 * pitch),
                    block(1, 4 * pitch)};
  std::vector<int> inputs = of_each(bodies, each, embed);
  for (int unit = 0; unit < units; ++unit) inputs.push_back(made.input_width() + unit);
  matrix(name + "_embed", made.embedding, features, first(embed), 1);
  vector(name + "_embed_bias", made.embedding, EmbedBodies<Fp32>::kBiasRow, first(embed), 0.5F);
  matrix(name + "_lstm", made.lstm, inputs, of_each(4, pitch, units), 1.7F);
  vector(name + "_lstm_bias", made.lstm_bias, 0, of_each(4, pitch, units));
  made.output = dense(name + "_head", units, outputs, 1);
  return made;
}

void Layout::add_baseline_parts(const ModelConfig& config) {
  const Design& design = *config.design;
  constexpr int kNearest = FindNearest<Fp32>::kCount;
  if (design.pooling == Pooling::states) shown = dense("shown", config.hidden, kShownWidth, 1);
  if (design.pooling == Pooling::nearest)
    nearest =
        reader("nearest", first(4), kNearest, (config.pool + kNearest - 1) / kNearest, config.hidden, config.pool);
  if (design.latent) latent = dense("latent", kLatentWidth, config.hidden, 0.3F);
  if (design.track_reader)
    track_reader = reader(design.track_reader, runs({{EmbedBodies<Fp32>::kVelocityRow, 2}}), 1, config.embed,
                          config.embed, design.track_outputs);
}

std::vector<Treatment> Layout::treatments(float coefficient_rate_scale) const {
  std::vector<Treatment> all(size / kWidthBlock, {1, 0});
  const auto set = [&](Block block, Treatment treatment) {
    std::fill_n(all.begin() + block.offset / kWidthBlock, block.size() / kWidthBlock, treatment);
  };
  for (const Block& matrix : {pool, lstm[0], lstm[1], head, social, nearest.lstm, track_reader.lstm})
    set(matrix, {1, 1});
  set(coefficients, {coefficient_rate_scale, 0});
  return all;
}

Weights Weights::initial(const ModelConfig& config, std::uint64_t seed) {
  config.validate();
  const Layout layout(config);
  Weights weights{config, std::vector<float>(layout.size)};
  const Random random = Random(seed)[0];
  for (const NamedTensor& tensor : layout.tensors)
    tensor.each(
        [&](Index /*i*/, Index at) { weights.values[at] = tensor.initial_bound * (2 * random[at].uniform() - 1); });
  // A step's turn is a tenth the size of its speed, and as telling.
  if (config.sees_turns)
    for (float& weight : std::span(layout.motion.in(weights.values.data())[2], layout.motion_width)) weight *= 8;
  for (const NamedTensor& bias : layout.tensors)  // the forget gates start open
    if (bias.name.ends_with("lstm_bias") || bias.name == "decoder_bias")
      std::fill_n(weights.values.begin() + bias.block.offset + bias.block.columns / 4, bias.size() / 4, 1.0F);
  std::fill_n(weights.values.begin() + layout.mode_bias.offset, layout.mode_bias.columns, 0.0F);
  for (const std::string& rule : config.rules)
    weights.coefficient(rule) = static_cast<float>(Rules::kInitial[rule_index(rule)]);
  return weights;
}

float& Weights::coefficient(const std::string& rule) { return values[coefficient_index(config, rule)]; }
float Weights::coefficient(const std::string& rule) const { return values[coefficient_index(config, rule)]; }

}  // namespace sanchor
