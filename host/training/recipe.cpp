#include "host/training/recipe.hpp"

#include <nlohmann/json.hpp>

#include "host/base/fail.hpp"
#include "host/runtime/weights_file.hpp"

namespace sanchor {
namespace {

// Calls f(name, setting, least, most) for each setting outside the model.
template <class AnyRecipe, class F>
void each_training_setting(AnyRecipe& recipe, F f) {
  f("seed", recipe.seed, 0, 9e15);
  f("neighbours", recipe.neighbours, Objective::kAll, 1e6);
  f("epochs", recipe.epochs, 1, 1e6);
  f("batch", recipe.batch, 1, 65536);
  f("rate", recipe.rate, 0, 10);
  f("weight_decay", recipe.weight_decay, 0, 100);
  f("max_gradient_norm", recipe.max_gradient_norm, 0, 1e6);
  f("coefficient_rate_scale", recipe.coefficient_rate_scale, 0, 1e4);
  f("warmup_steps", recipe.warmup_steps, 0, 1e9);
  f("cosine", recipe.cosine, 0, 1);
  f("person_balance", recipe.person_balance, 0, 1);
  f("encounter_share", recipe.encounter_share, 0, 1);
  f("mirror", recipe.mirror, 0, 1);
  f("least_scale", recipe.least_scale, 0.01, 100);
  f("most_scale", recipe.most_scale, 0.01, 100);
  f("noisy_share", recipe.noisy_share, 0, 1);
  f("most_noise_m", recipe.most_noise_m, 0, 10);
  auto& objective = recipe.objective;
  f("likelihood", objective.likelihood, 0, 1e4);
  f("closed_loop", objective.closed_loop, 0, 1);
  f("loser_share", objective.loser_share, 0, 1e4);
  f("ranking", objective.ranking, 0, 1e4);
  f("region", objective.region, 0, 1e4);
  f("region_floor_m", objective.region_floor_m, 1e-4, 10);
  f("hinge", objective.hinge, 0, 1e4);
  f("clearance_m", objective.clearance_m, 0, 10);
  f("leash", objective.leash, 0, 1e4);
  f("neighbour_weight", objective.neighbour_weight, 0, 1e4);
  f("sampled_neighbours", objective.sampled_neighbours, Objective::kAll, 1024);
  const Design& design = *recipe.model.design;
  if (recipe.model.has("normalise")) f("rotate", recipe.rotate, 0, 1);
  if (design.track_reader && design.has_gaussians()) f("divergence", objective.divergence, 0, 1e4);
  if (design.track_reader && !design.has_gaussians()) f("adversarial", objective.adversarial, 0, 1e4);
}

void require_range(const char* name, double value, double least, double most) {
  if (!(value >= least && value <= most)) fail("{} must be {} to {}, not {}", name, least, most, value);
}

Recipe baseline_recipe(const Design& design) {
  Recipe recipe = Recipe::named("paper");
  recipe.model = ModelConfig::of(design);
  recipe.rotate = design.network;
  recipe.objective.loser_share = 0;
  if (design.pooling == Pooling::states) recipe.objective.sampled_neighbours = Objective::kAll;
  return recipe;
}

}  // namespace

Recipe Recipe::named(const std::string& name) {
  if (name == "default") return {};
  if (const Design* design = find_design(name); design && design != &kSocialAnchors) return baseline_recipe(*design);
  if (name != "paper") fail("there is no recipe '{}'; there are default, paper and each baseline's", name);
  return {.model = ModelConfig::paper(),
          .objective = {.likelihood = 1, .closed_loop = false, .neighbour_weight = 0, .sampled_neighbours = 0},
          .neighbours = Objective::kAll,
          .epochs = 25,
          .batch = 8,
          .rate = 1e-3,
          .weight_decay = 0,
          .max_gradient_norm = 0,
          .coefficient_rate_scale = 1,
          .warmup_steps = 0,
          .cosine = false,
          .person_balance = 0,
          .mirror = false,
          .encounter_share = 0,
          .least_scale = 1,
          .most_scale = 1,
          .noisy_share = 0};
}

void Recipe::set(const std::vector<std::string>& assignments) {
  auto given = nlohmann::json::object();
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) fail("'{}' is not NAME=VALUE", assignment);
    const std::string text = assignment.substr(equals + 1);
    given[assignment.substr(0, equals)] =
        nlohmann::json::accept(text) ? nlohmann::json::parse(text) : nlohmann::json(text);
  }
  each_training_setting(*this, [&]<class Value>(const char* name, Value& value, double least, double most) {
    if (!given.contains(name)) return;
    const nlohmann::json& json = given[name];
    if constexpr (std::is_same_v<Value, bool>) {
      if (!json.is_boolean()) fail("{} must be true or false", name);
    } else {
      if (!json.is_number()) fail("{} must be a number", name);
      if (std::is_integral_v<Value> && !json.is_number_integer()) fail("{} must be a whole number", name);
      require_range(name, json.get<double>(), least, most);
    }
    json.get_to(value);
    given.erase(name);
  });
  model = config_from_json(given.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), model);
}

std::string Recipe::to_json() const {
  auto json = nlohmann::json::parse(config_to_json(model));
  // Through text, so that a float prints as it was typed.
  each_training_setting(*this, [&](const char* name, const auto& value, double, double) {
    json[name] = nlohmann::json::parse(fmt::format("{}", value));
  });
  return json.dump();
}

void Recipe::validate() const {
  model.validate();
  each_training_setting(*this, [](const char* name, const auto& value, double least, double most) {
    require_range(name, static_cast<double>(value), least, most);
  });
  if (least_scale > most_scale) fail("least_scale is above most_scale");
  if (model.design->pooling == Pooling::states && objective.sampled_neighbours != Objective::kAll)
    fail("{} pools everyone's state, so sampled_neighbours must be -1", model.design->name);
  if (objective.closed_loop && model.is_baseline()) fail("the closed-loop loss is only for social-anchors");
  if (objective.closed_loop && !model.learns_modes()) fail("the closed-loop loss needs a model whose move is mean");
  if (!objective.closed_loop && objective.likelihood == 0)
    fail("with no closed loop and no likelihood there is no loss");
}

}  // namespace sanchor
