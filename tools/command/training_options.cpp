#include "tools/command/training_options.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>

namespace sanchor::command {
namespace {

std::atomic<int> caught_signal = 0;

// Before the first call there is nothing to save, and the signals end the process at once. So does a second Ctrl-C.
int stop_signal() {
  [[maybe_unused]] static const bool catching = [] {
    for (const int number : {SIGINT, SIGTERM, SIGUSR1}) {
      struct sigaction action = {};
      action.sa_handler = [](int caught) { caught_signal = caught; };
      action.sa_flags = static_cast<int>(SA_RESTART | (number == SIGINT ? SA_RESETHAND : 0));
      sigaction(number, &action, nullptr);
    }
    return true;
  }();
  return caught_signal;
}

}  // namespace

void TrainingChoice::declare(Parser& parser) {
  data_.declare(parser);
  std::vector<std::string> models;
  for (const Design* design : designs()) models.emplace_back(design->name);
  parser.option("--model", model_, "Social Anchors, or a baseline to compare it with").one_of(models).show_default();
  recipe_option_ = parser.option("--recipe", recipe_.name, "How to build and train the model; a baseline takes paper")
                       .one_of({"default", "paper"})
                       .show_default();
  parser.flag("--normalise", normalise_, "Give a neural baseline direction normalisation");
  parser.option("--epochs", epochs_, "Passes over the data; by default the recipe's").between(1, 1e6);
  parser.option("--seed", seed_, "Of the initial weights, the order and the augmentation")
      .between(0, 9e15)
      .show_default();
  parser.option("--set", recipe_.assignments,
                "NAME=VALUE: change a setting of the recipe, such as hidden=64 or rate=0.001");
  ValidationSplit& split = settings_.split;
  const Option share = parser.option("--validation", split.last_share, "Validate on this last share of each recording")
                           .between(0, 0.9)
                           .show_default();
  parser.option("--hold-out", split.held_out, "Validate on this whole recording instead").excludes(share);
  parser.option("--resident-mib", settings_.resident_mib, "Examples that take more memory than this are streamed")
      .between(0.01, 1e9)
      .show_default();
  const Option resume = parser.flag("--resume", resume_, "Continue from the output's checkpoint, if it has one");
  parser.flag("--restart", restart_, "Discard the output's checkpoints, and start again").excludes(resume);
  parser.option("--checkpoint-seconds", control_.save_seconds, "The time between checkpoints")
      .between(0, 1e9)
      .show_default();
  device_.declare(parser);
}

TrainingRun TrainingChoice::resolve(const Cluster& cluster) const {
  TrainingRun run{.reading = data_.reading,
                  .data = settings_,
                  .recipe = recipe_,
                  .device = device_.resolve(),
                  .unfinished = resume_    ? Unfinished::resume
                                : restart_ ? Unfinished::restart
                                           : Unfinished::refuse,
                  .control = control_};
  std::vector<std::string>& assignments = run.recipe.assignments;
  if (model_ != kSocialAnchors.name) {
    if (recipe_option_->given() && recipe_.name != "paper")
      throw UsageError(fmt::format("--model {} takes the paper recipe; change its settings with --set", model_));
    run.recipe.name = model_;
  }
  if (normalise_ && Recipe::named(run.recipe.name).model.has("normalise"))  // the others always do
    assignments.insert(assignments.begin(), "normalise=true");
  if (epochs_ > 0) assignments.insert(assignments.begin(), fmt::format("epochs={}", epochs_));
  assignments.insert(assignments.begin(), fmt::format("seed={}", seed_));
  try {
    run.recipe.resolve();
  } catch (const Error& error) {
    throw UsageError(fmt::format("--set: {}", error.what()));
  }
  run.files = cluster.leads() ? data_.files() : list_files(data_.paths, data_.reading).files;
  run.device.gpu = cluster.local_rank();
  run.control.stop_signal = stop_signal;
  return run;
}

}  // namespace sanchor::command
