// A model being trained on one device, with its optimiser and the scenes that it draws from.
#pragma once

#include <functional>
#include <span>

#include "layers/engine.hpp"

namespace sanchor {

// The weights of the loss's terms. The defaults are the default recipe's.
struct Objective {
  static constexpr int kAll = -1;

  float likelihood = 0.07F;  // teacher-forced
  bool closed_loop = true;   // the terms below; they need a model that moves by the mean
  float loser_share = 0.02F, ranking = 0.05F, region = 0.02F, region_floor_m = 0.004F;
  float hinge = 11, clearance_m = 0.27F;
  float leash = 3;  // see ChooseBackward

  float neighbour_weight = 0.25F;
  int sampled_neighbours = 3;  // in each scene, for teacher forcing and the further modes; or kAll

  float adversarial = 1, divergence = 1;  // SGAN's term from its discriminator, and CVAE's KL
};

// Scenes to draw from, each with its primary first. Positions are metres from the primary's last observed one.
struct TrainingScenes {
  int observed = 9, predicted = 12;
  std::vector<Index> offsets = {0};  // [scenes + 1]
  std::vector<Vec<float>> tracks;    // [people][observed + predicted], NaN where absent
  std::vector<Vec<float>> goals;     // [people], or empty
  std::vector<float> weights;        // [scenes], for whoever makes the draws

  Index size() const { return std::ssize(offsets) - 1; }
};

struct LearnerOptions {
  DeviceOptions device;
  Objective objective;
  float coefficient_rate_scale = 10;
  // Sums `count` floats over all ranks, in place: on the host, or on the GPU as work queued on `stream`, which may be
  // under capture. Empty for a single rank.
  std::function<void(float* values, Index count, void* stream)> sum_over_ranks;
};

// Each vector is in the model's `Layout`.
struct LearnerState {
  std::vector<float> weights, first_moments, second_moments;
};

class Learner {
 public:
  virtual ~Learner() = default;
  virtual std::string device_name() const = 0;

  // The scenes must stay alive, and unchanged, until the next call.
  virtual void use(const TrainingScenes& scenes) = 0;

  // Takes each step on its equal share of `draws`, and waits for the last. Within a step, `first` counts from 0, and
  // draws of no people come last. A step's result does not depend on which others share the call.
  virtual Totals<float> train(std::span<const AdamStep> steps, std::span<const Draw> draws) = 0;

  // The last step's, before clipping.
  virtual std::vector<float> gradient() = 0;
  virtual LearnerState state() = 0;
  virtual void restore(const LearnerState& state) = 0;
};

std::unique_ptr<Learner> make_cpu_learner(const Weights& weights, const LearnerOptions& options);
std::unique_ptr<Learner> make_cuda_learner(const Weights& weights, const LearnerOptions& options);

inline std::unique_ptr<Learner> make_learner(const Weights& weights, const LearnerOptions& options) {
  return chooses_gpu(options.device) ? make_cuda_learner(weights, options) : make_cpu_learner(weights, options);
}

}  // namespace sanchor
