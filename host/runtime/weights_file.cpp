#include "host/runtime/weights_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "host/base/fail.hpp"
#include "host/base/files.hpp"
#include "host/runtime/built_in_model.hpp"

namespace sanchor {
namespace {

constexpr const char* kWeightsFormat = "sanchor-weights";
constexpr int kWeightsVersion = 1;

// Calls f(name, setting) for each setting that JSON holds as it is.
template <class Config, class F>
void each_setting(Config& config, F f) {
  f("embed", config.embed);
  f("pool", config.pool);
  f("hidden", config.hidden);
  f("goal", config.goal);
  f("grid_side", config.grid_side);
  f("cell_m", config.cell_m);
  f("grid_counts", config.grid_counts);
  f("grid_capacity", config.grid_capacity);
  f("turns_deg", config.turns_deg);
  f("cone_edges_deg", config.cone_edges_deg);
  f("speed_changes", config.speed_changes);
  f("rules", config.rules);
  f("rule_scale", config.rule_scale);
  f("neural_utility", config.neural_utility);
  f("residual_bound_m", config.residual_bound_m);
  f("sees_turns", config.sees_turns);
  f("cues", config.cues);
  f("separate_decoder", config.separate_decoder);
  f("modes", config.modes);
  f("step_seconds", config.step_seconds);
  f("normalise", config.normalise);
  f("latent_seed", config.latent_seed);
}

ModelConfig defaults_for(const nlohmann::json& json) {
  const std::string name = json.value("model", kSocialAnchors.name);
  const Design* design = find_design(name);
  if (!design) fail("this sanchor has no model '{}'", name);
  return design == &kSocialAnchors ? ModelConfig() : ModelConfig::of(*design);
}

}  // namespace

std::string config_to_json(const ModelConfig& config) {
  nlohmann::json json = {{"move", config.move == Move::mean ? "mean" : "likeliest"}};
  each_setting(config, [&](const char* name, const auto& value) { json[name] = value; });
  if (config.is_baseline()) json["model"] = config.design->name;
  std::erase_if(json.get_ref<nlohmann::json::object_t&>(), [&](const auto& entry) { return !config.has(entry.first); });
  return json.dump();
}

ModelConfig config_from_json(std::string_view text, const std::optional<ModelConfig>& base) try {
  auto json = nlohmann::json::parse(text);
  if (!json.is_object()) fail("the model's configuration is not a JSON object");
  ModelConfig config = base ? *base : defaults_for(json);
  if (json.value("model", config.design->name) != config.design->name) fail("choose the model with --model");
  json.erase("model");
  // So that one list of sizes serves every model.
  for (const char* size : {"embed", "pool", "hidden", "goal", "grid_side", "cell_m"})
    if (!config.has(size)) json.erase(size);
  each_setting(config, [&]<class Value>(const char* name, Value& value) {
    if (!json.contains(name) || !config.has(name)) return;
    const nlohmann::json& given = json[name];
    if constexpr (std::is_same_v<Value, int>)
      if (!given.is_number_integer() || std::abs(given.get<double>()) > 1e9)
        fail("the model's {} is not a small whole number", name);
    given.get_to(value);
    json.erase(name);
  });
  if (json.contains("move") && config.has("move")) {
    if (json["move"] != "mean" && json["move"] != "likeliest") fail("the model's move must be mean or likeliest");
    config.move = json["move"] == "mean" ? Move::mean : Move::likeliest;
    json.erase("move");
  }
  if (!json.empty()) fail("the model {} has no setting '{}'", config.design->name, json.begin().key());
  config.validate();
  return config;
} catch (const nlohmann::json::exception& error) {
  fail("the model's configuration is malformed: {}", error.what());
}

void put_tensors(TensorFile& file, const std::string& prefix, const Layout& layout, const std::vector<float>& values) {
  for (const NamedTensor& named : layout.tensors) {
    TensorFile::Tensor& tensor = file.tensors[prefix + named.name] = {named.shape(), std::vector<float>(named.size())};
    named.each([&](Index i, Index at) { tensor.values[i] = values[at]; });
  }
}

std::vector<float> take_tensors(TensorFile& file, const std::string& prefix, const Layout& layout) {
  for (const NamedTensor& named : layout.tensors) {
    const auto found = file.tensors.find(prefix + named.name);
    if (found == file.tensors.end()) fail("tensor '{}{}' is missing", prefix, named.name);
    const auto& [name, tensor] = *found;
    if (tensor.shape != named.shape())
      fail("tensor '{}' has shape [{}], but the model's configuration needs [{}]", name, fmt::join(tensor.shape, ", "),
           fmt::join(named.shape(), ", "));
    if (!std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); }))
      fail("tensor '{}' holds a value that is not finite", name);
  }
  std::vector<float> values(layout.size);
  for (const NamedTensor& named : layout.tensors) {
    const auto taken = file.tensors.extract(prefix + named.name);
    const float* source = taken.mapped().values.data();
    named.each([&](Index i, Index at) { values[at] = source[i]; });
  }
  return values;
}

std::string serialise_weights(const Weights& weights) {
  TensorFile file{weights.notes};
  file.metadata["format"] = kWeightsFormat;
  file.metadata["format_version"] = std::to_string(kWeightsVersion);
  file.metadata["config"] = config_to_json(weights.config);
  put_tensors(file, "", Layout(weights.config), weights.values);
  return file.serialise();
}

Weights parse_weights(std::string_view bytes) {
  TensorFile file = TensorFile::parse(bytes);
  file.require_format(kWeightsFormat, kWeightsVersion);
  Weights weights{config_from_json(file.metadata["config"])};
  weights.values = take_tensors(file, "", Layout(weights.config));
  if (!file.tensors.empty()) fail("tensor '{}' is not part of this model", file.tensors.begin()->first);
  for (const char* key : {"format", "format_version", "config"}) file.metadata.erase(key);
  weights.notes = std::move(file.metadata);
  return weights;
}

Weights load_weights(const std::filesystem::path& path) {
  if (path.empty()) return parse_weights(built_in_model());
  const std::string bytes = read_file(path);
  try {
    return parse_weights(bytes);
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace sanchor
