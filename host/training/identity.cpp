#include "host/training/identity.hpp"

#include <nlohmann/json.hpp>

#include "host/base/fail.hpp"
#include "host/base/listing.hpp"
#include "host/runtime/weights_file.hpp"

namespace sanchor {
namespace {

constexpr int kGoalWidth = 64;
constexpr std::size_t kMostNamedRecordings = 1000, kMostNameBytes = 100, kDigestDigits = 16;
constexpr std::size_t kMostRecipeBytes = 1 << 14;  // which also bounds the depth of its JSON

std::set<std::string> names_in(const std::vector<std::string>& assignments) {
  std::set<std::string> names;
  for (const std::string& assignment : assignments) names.insert(assignment.substr(0, assignment.find('=')));
  return names;
}

// A name may be any bytes, and metadata must be UTF-8.
std::string quoted_name(const std::string& name) {
  return nlohmann::json(name.substr(0, kMostNameBytes)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string split_text(const ValidationSplit& split) {
  if (split.held_out.empty()) return fmt::format("--validation {}", split.last_share);
  std::vector<std::string> names;
  for (const std::string& name : std::set(split.held_out.begin(), split.held_out.end()))
    names.push_back("--hold-out " + quoted_name(name));
  return listing(names, " ");
}

std::string recording_text(const std::vector<std::string>& recordings, std::size_t index) {
  if (index >= recordings.size()) return "none";
  const std::string& entry = recordings[index];
  const std::size_t name = entry.find(' ', kDigestDigits + 1);
  if (name == entry.npos) return entry;
  return fmt::format("{} ({} training scenes, digest {})", entry.substr(name + 1),
                     entry.substr(kDigestDigits + 1, name - kDigestDigits - 1), entry.substr(0, kDigestDigits));
}

}  // namespace

Recipe RecipeRequest::resolve(bool data_has_goals) const {
  Recipe recipe = Recipe::named(name);
  if (data_has_goals && recipe.model.has("goal")) recipe.model.goal = kGoalWidth;
  recipe.set(assignments);
  recipe.validate();
  return recipe;
}

RunIdentity::Settings settings_of(const std::string& recipe_json) {
  const auto json =
      recipe_json.size() <= kMostRecipeBytes ? nlohmann::json::parse(recipe_json, nullptr, false) : nullptr;
  if (!json.is_object()) fail("its recipe is not a JSON object");
  RunIdentity::Settings settings;
  for (const auto& [name, value] : json.items()) settings[name] = value.dump();
  return settings;
}

void require_same_settings(const RunIdentity::Settings& before, const RunIdentity::Settings& now) {
  std::vector<std::string> differences;
  for (const auto& [name, value] : before) {
    const auto found = now.find(name);
    if (found == now.end()) fail("it has a setting '{}' that this sanchor lacks; use a newer sanchor", name);
    if (found->second != value)
      differences.push_back(fmt::format("{} was {} and is now {}", name, value, found->second));
  }
  if (!differences.empty()) fail("the settings differ: {}", listing(differences, "; "));
}

RunIdentity RunIdentity::of(const RecipeRequest& request, const Recipe& recipe, const TrainingData& data) {
  RunIdentity identity{
      request.name, settings_of(recipe.to_json()), names_in(request.assignments), split_text(data.settings().split),
      data.pools().streamed() ? fmt::format("streamed with --resident-mib {}", data.settings().resident_mib)
                              : "resident"};
  Random digest(0);
  for (std::size_t index = 0; index < data.surveys().size(); ++index) {
    const RecordingSurvey& survey = data.surveys()[index];
    digest = digest[survey.digest];
    if (index < kMostNamedRecordings)
      identity.recordings.push_back(
          fmt::format("{:016x} {} {}", survey.digest, survey.training.scenes, quoted_name(data.names()[index])));
  }
  identity.digest = fmt::format("{:016x}", digest.bits());
  return identity;
}

Recipe RunIdentity::continued_by(const RecipeRequest& request) const {
  if (request.name != recipe_name) fail("the recipe was {} and is now {}", recipe_name, request.name);
  Settings asked = settings_of(request.resolve().to_json());
  const std::set<std::string> named = names_in(request.assignments);
  // What a run had if it began before there was such a setting.
  Settings unstated = settings_of(config_to_json({}));
  unstated["region_floor_m"] = "0.01";
  RecipeRequest continued{recipe_name};
  for (auto& [name, value] : asked) {
    if (!settings.contains(name) && named.contains(name)) fail("the run began before there was a setting {}", name);
    if (!settings.contains(name) && unstated.contains(name)) value = unstated.at(name);
    if (settings.contains(name) && !named.contains(name) && !chosen.contains(name)) value = settings.at(name);
    continued.assignments.push_back(fmt::format("{}={}", name, value));
  }
  require_same_settings(settings, asked);
  return continued.resolve();
}

void RunIdentity::require_same_data(const RunIdentity& now) const {
  if (now.digest == digest) {
    if (now.streaming != streaming) fail("the data was {} and is now {}", streaming, now.streaming);
    return;
  }
  if (now.validation != validation) fail("the validation split was {} and is now {}", validation, now.validation);
  const auto same = [](std::string_view a, std::string_view b) { return a.starts_with(b.substr(0, kDigestDigits)); };
  const std::size_t first = std::ranges::mismatch(recordings, now.recordings, same).in1 - recordings.begin();
  if (first == kMostNamedRecordings) fail("the data differs after its first {} recordings", first);
  fail("the data differs: recording {} was {} and is now {}", first + 1, recording_text(recordings, first),
       recording_text(now.recordings, first));
}

}  // namespace sanchor
