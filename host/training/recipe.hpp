// Everything but the data that decides a trained model's weights.
#pragma once

#include <string>
#include <vector>

#include "layers/learner.hpp"

namespace sanchor {

// The defaults are the default recipe's.
struct Recipe {
  ModelConfig model = {.grid_capacity = 15,  // a crowd weighs no more than the fullest grid in training
                       .rules = {std::begin(Rules::kNames), std::end(Rules::kNames)},
                       .cues = true};
  Objective objective;
  std::int64_t seed = 0;

  int neighbours = 15;  // the nearest on the last observed frame; or Objective::kAll for the whole scene
  int epochs = 16, batch = 64;

  double rate = 8e-3, weight_decay = 0.1, max_gradient_norm = 1, coefficient_rate_scale = 10;
  int warmup_steps = 100;
  bool cosine = true;  // the rate falls to 0; otherwise it stays

  double person_balance = 0.7;  // a scene weighs its primary's number of scenes to minus this power

  bool mirror = true;
  double encounter_share = 0.05;                 // of scenes replaced by a made-up head-on pair; unused with goals
  double least_scale = 0.73, most_scale = 1.75;  // log-uniform
  double noisy_share = 0.5, most_noise_m = 0.06;
  bool rotate = false;  // for a model that keeps the world's axes

  // "default" or "paper", which are Social Anchors'; or a baseline's name.
  static Recipe named(const std::string& name);

  // Takes NAME=VALUE, where a value is JSON or a bare word, for any setting that `to_json` prints.
  void set(const std::vector<std::string>& assignments);
  // One flat object.
  std::string to_json() const;
  // Throws an Error that names the first setting out of range.
  void validate() const;
};

}  // namespace sanchor
