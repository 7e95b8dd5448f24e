#pragma once

#include "host/training/run.hpp"
#include "tools/command/data_options.hpp"
#include "tools/command/device_options.hpp"

namespace sanchor::command {

// What `train` and `sweep` share.
class TrainingChoice {
 public:
  void declare(Parser& parser);

  // All of a run but its output. SIGINT, SIGTERM and SIGUSR1 stop it, once it is training.
  TrainingRun resolve(const Cluster& cluster) const;

 private:
  DataOptions data_;
  DeviceChoice device_;
  DataSettings settings_;
  RecipeRequest recipe_;
  TrainingControl control_;
  std::string model_ = kSocialAnchors.name;
  std::optional<Option> recipe_option_;
  int epochs_ = 0;
  std::int64_t seed_ = 0;
  bool normalise_ = false, resume_ = false, restart_ = false;
};

}  // namespace sanchor::command
