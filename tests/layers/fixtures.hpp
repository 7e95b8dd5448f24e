// Seeded scenes and models for the tests of either device.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "layers/learner.hpp"

namespace sanchor::testing {

// Walkers with goals at about 0.5 a square metre. Among every eight, one stands, one comes late, one leaves while being
// observed, one has a gap, and one is first seen on the last observed frame. The primary is always there.
inline TrainingScenes random_scenes(const std::vector<int>& people, std::uint64_t seed, int observed = 9,
                                    int predicted = 12) {
  TrainingScenes scenes{observed, predicted};
  const int frames = observed + predicted;
  for (const int count : people) {
    for (int member = 0; member < count; ++member) {
      const Random random = Random(seed)[scenes.offsets.back() + member];
      const int kind = member % 8;
      const Vec<float> pace = kind == 1 ? Vec<float>{0, 0} : random[0].normal_pair() * 0.3F;
      const Vec<float> middle = Vec<float>{random[1].uniform(), random[2].uniform()} * std::sqrt(2.0F * count);
      for (int frame = 0; frame < frames; ++frame) {
        const bool absent = (kind == 2 && frame < 3) || (kind == 3 && frame >= observed - 2) ||
                            (kind == 4 && (frame == observed - 3 || frame == frames - 2)) ||
                            (kind == 5 && frame < observed - 1);
        const Vec<float> jitter = random[4 + frame].normal_pair() * (kind == 1 ? 0.002F : 0.02F);
        scenes.tracks.push_back(absent ? Vec<float>{NAN, NAN} : middle + pace * float(frame - observed) + jitter);
      }
      scenes.goals.push_back(kind == 6 ? Vec<float>{NAN, NAN} : middle + random[3].normal_pair() * 5.0F);
    }
    scenes.offsets.push_back(scenes.offsets.back() + count);
  }
  return scenes;
}

// With the cues and every rule, as the default recipe has.
inline ModelConfig with_cues(ModelConfig config) {
  config.cues = true;
  config.rules.assign(std::begin(Rules::kNames), std::end(Rules::kNames));
  return config;
}

// Every scene once, with no augmentation.
inline std::vector<Draw> draw_all(const TrainingScenes& scenes, float weight = 1) {
  std::vector<Draw> draws;
  draws.reserve(scenes.size());
  for (Index s = 0; s < scenes.size(); ++s)
    draws.push_back({scenes.offsets[s],
                     int(scenes.offsets[s]),
                     int(scenes.offsets[s + 1] - scenes.offsets[s]),
                     {1, 0},
                     {0, 1},
                     0,
                     weight,
                     Random(7)[s].bits()});
  return draws;
}

// Initial weights, shaken so that no term is negligible.
inline Weights random_weights(const ModelConfig& config, std::uint64_t seed) {
  Weights weights = Weights::initial(config, seed);
  const float shake = 0.4F / std::sqrt(static_cast<float>(std::max(1, config.hidden)));
  for (const NamedTensor& tensor : Layout(config).tensors)
    tensor.each([&](Index /*i*/, Index at) { weights.values[at] += shake * (Random(seed + 1)[at].uniform() - 0.5F); });
  return weights;
}

// Each baseline with no width a multiple of 16, and with goals; a neural one both ways of `normalise`.
inline std::vector<ModelConfig> narrow_baselines() {
  std::vector<ModelConfig> configs;
  for (const Design* design : designs().subspan(1)) {
    ModelConfig config = ModelConfig::of(*design);
    if (design->network) config.embed = 10, config.hidden = 18, config.goal = 7;
    if (config.pool > 0) config.pool = 22, config.grid_side = 5, config.cell_m = 1.1;
    configs.push_back(config);
    config.normalise = true;
    if (design->network) configs.push_back(config);
  }
  return configs;
}

// Studies some neighbours too, or all of them if the model must.
inline Objective baseline_objective(const ModelConfig& config) {
  return {.likelihood = 1,
          .closed_loop = false,
          .neighbour_weight = 0.3F,
          .sampled_neighbours = config.design->pooling == Pooling::states ? Objective::kAll : 4};
}

// The observed part of some scenes, with room for their forecasts.
struct HostJob {
  std::vector<Index> offsets;
  std::vector<Vec<float>> tracks, goals, plans, paths;
  std::vector<float> probabilities, regions;
  int frames, steps, modes;

  HostJob(const TrainingScenes& scenes, int mode_count)
      : offsets(scenes.offsets),
        goals(scenes.goals),
        frames(scenes.observed),
        steps(scenes.predicted),
        modes(mode_count) {
    for (std::size_t i = 0; i < scenes.tracks.size(); ++i)
      if (static_cast<int>(i % (frames + steps)) < frames) tracks.push_back(scenes.tracks[i]);
    probabilities.resize(offsets.back() * modes);
    paths.resize(probabilities.size() * steps);
    regions.resize(paths.size() * 3);
  }

  ForecastJob job() {
    const Index scenes = std::ssize(offsets) - 1;
    return ForecastJob{scenes,
                       0,
                       0,
                       offsets.data(),
                       tracks.data(),
                       goals.empty() ? nullptr : goals.data(),
                       plans.empty() ? nullptr : plans.data(),
                       frames,
                       steps,
                       modes,
                       paths.data(),
                       probabilities.data(),
                       regions.data()}
        .part(0, scenes);
  }
};

inline std::vector<float> flatten(const std::vector<Vec<float>>& points) {
  std::vector<float> values;
  for (const Vec<float>& point : points) values.insert(values.end(), {point.x, point.y});
  return values;
}

template <class T>
std::vector<T> tensor_of(const NamedTensor& tensor, const std::vector<T>& flat) {
  std::vector<T> values(tensor.size());
  tensor.each([&](Index i, Index at) { values[i] = flat[at]; });
  return values;
}

// Infinite if the sizes differ, or if only one side has a NaN somewhere.
template <class A, class B>
double largest_difference(const std::vector<A>& actual, const std::vector<B>& expected) {
  double largest = actual.size() == expected.size() && !actual.empty() ? 0 : HUGE_VAL;
  for (std::size_t i = 0; i < actual.size() && largest < HUGE_VAL; ++i) {
    if (std::isnan(actual[i]) && std::isnan(expected[i])) continue;
    const double difference = std::abs(double(actual[i]) - double(expected[i]));
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

// The largest difference over the largest expected value.
template <class A, class B>
double relative_error(const std::vector<A>& actual, const std::vector<B>& expected) {
  double scale = 1e-30;
  for (const B value : expected) scale = std::fmax(scale, std::abs(double(value)));
  return largest_difference(actual, expected) / scale;
}

}  // namespace sanchor::testing
