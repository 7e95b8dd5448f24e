// Models and forecasts for the tests of the GPU's engine and learner.
#pragma once

#include <set>

#include "tests/kernels/cuda/card.hpp"
#include "tests/layers/fixtures.hpp"

namespace sanchor::testing {

inline ModelConfig with_widths(ModelConfig config, int embed, int pool, int hidden, int goal = 0) {
  config.embed = embed, config.pool = pool, config.hidden = hidden, config.goal = goal;
  return config;
}

// Quick on the shim, with no width a multiple of 16.
inline ModelConfig small_model() {
  ModelConfig config = with_widths(with_cues({}), 10, 18, 40, 7);
  config.grid_side = 7, config.cell_m = 0.9, config.grid_capacity = 5;
  return config;
}

// The least that is streamed to wgmma.
inline ModelConfig small_streamed_model(const ModelConfig& recipe = with_cues({})) {
  ModelConfig config = with_widths(recipe, 16, 32, 64, 16);
  config.grid_side = 8, config.cell_m = 0.9;
  return config;
}

inline std::unique_ptr<Engine> cuda_engine(const Weights& weights, Precision precision = Precision::bf16) {
  return make_cuda_engine(weights, {Device::cuda, precision});
}

// Every fifth person keeps to a plan for the first steps.
inline void add_plans(HostJob& job) {
  job.plans.assign(job.offsets.back() * job.steps, {NAN, NAN});
  for (Index person = 0; person < job.offsets.back(); person += 5)
    for (int step = 0; step + 1 < job.steps; ++step)
      job.plans[person * job.steps + step] =
          job.tracks[(person + 1) * job.frames - 1] + Vec<float>{0.3F, 0.1F} * float(step + 1);
}

struct Forecast {
  HostJob job;
  std::set<std::string> operations;

  Forecast(Engine& engine, HostJob asked) : job(std::move(asked)) {
    profile::start();
    engine.forecast(job.job());
    for (const profile::Entry& entry : profile::stop().operations) operations.insert(entry.name);
  }
};

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

}  // namespace sanchor::testing
