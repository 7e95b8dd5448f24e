#include "tools/command/model_options.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace sanchor::command {
namespace {

std::pair<std::string, double> parse_rule(const std::string& text) {
  const std::size_t equals = text.find('=');
  double value = NAN;
  if (equals != text.npos) {
    const char *first = text.data() + equals + 1, *end = text.data() + text.size();
    if (std::from_chars(first + (*first == '+'), end, value).ptr != end) value = NAN;
  }
  if (!std::isfinite(value))
    throw UsageError(fmt::format("--rule {}: expected NAME=NUMBER, such as occupancy=-5", text));
  return {text.substr(0, equals), value};
}

}  // namespace

void ModelOptions::declare(Parser& parser) {
  of_the_learned_model_ = {
      parser.option("--weights", weights_, "A trained model (the built-in one)"),
      parser.option("--rule", rules_, "NAME=VALUE: a coefficient to use in place of the model's; may be repeated")};
  device_.declare(parser);
}

Option ModelOptions::declare_baselines(Parser& parser) {
  Option option = parser.option(
      "--model", baseline_,
      fmt::format("One of {}, which need no training, in place of --weights", fmt::join(baseline_names(), ", ")));
  exclude(option);
  return option;
}

void ModelOptions::exclude(Option option) const {
  for (const Option other : of_the_learned_model_) option.excludes(other);
}

std::string ModelOptions::name() const {
  return !baseline_.empty() ? baseline_ : weights_.empty() ? "the built-in model" : weights_.filename().string();
}

ForecasterOptions ModelOptions::forecaster_options() const {
  const DeviceOptions device = device_.resolve();
  ForecasterOptions options{weights_, device.device, device.precision, device.threads};
  for (const std::string& text : rules_) {
    const auto [name, value] = parse_rule(text);
    options.rules[name] = value;
  }
  return options;
}

void ModelOptions::prepare_without_model() const { device_.resolve(); }

std::unique_ptr<LearnedPredictor> ModelOptions::learned(const Cluster& cluster) const {
  ForecasterOptions options = forecaster_options();
  options.gpu = cluster.local_rank();
  auto predictor = std::make_unique<LearnedPredictor>(options);
  if (cluster.leads()) fmt::print(stderr, "device: {}\n", predictor->forecaster().device_name());
  return predictor;
}

std::unique_ptr<Predictor> ModelOptions::predictor(const Cluster& cluster) const {
  if (baseline_.empty()) return learned(cluster);
  if (baseline_ == kSocialAnchors.name) return learned(cluster);
  if (find_design(baseline_))
    throw UsageError(
        fmt::format("--model {0} needs training: run `sanchor train DATA --model {0} -o FILE`, and give --weights FILE "
                    "in its place",
                    baseline_));
  if (const auto names = baseline_names(); std::ranges::count(names, baseline_) == 0)
    throw UsageError(fmt::format("--model {}: it must be one of {}", baseline_, fmt::join(names, ", ")));
  prepare_without_model();
  if (cluster.leads()) fmt::print(stderr, "device: cpu, which --model {} always uses\n", baseline_);
  return make_baseline(baseline_);
}

void WhatIfOptions::declare(Parser& parser) {
  parser.option("--without", without, "The id of a person to remove; may be repeated");
  parser.option("--plan", plan, "One agent's fixed future: rows of frame, id, x and y, as in DATA");
}

WhatIf WhatIfOptions::read() const { return {without, plan.empty() ? std::nullopt : std::optional(read_plan(plan))}; }

std::vector<Recording> load_for(DataOptions data, const Predictor* predictor) {
  if (predictor && predictor->step_seconds() > 0) data.reading.step_seconds = predictor->step_seconds();
  return data.load();
}

}  // namespace sanchor::command
