// The baselines: their gradients, what their forecasts must not depend on, and what makes each what it is.
#include "layers/reference.hpp"
#include "tests/layers/finite_differences.hpp"

namespace sanchor::testing {
namespace {

Weights narrow_baseline(const std::string& name, bool normalise = false) {
  const std::vector<ModelConfig> configs = narrow_baselines();
  return random_weights(*std::ranges::find_if(configs,
                                              [&](const ModelConfig& config) {
                                                return config.design->name == name && config.normalise == normalise;
                                              }),
                        5);
}

std::vector<float> paths_of(const Weights& weights, const TrainingScenes& scenes) {
  HostJob job(scenes, weights.config.modes);
  make_cpu_engine(weights, {.threads = 1})->forecast(job.job());
  return flatten(job.paths);
}

// The first of `people` equal parts.
std::vector<float> first_of(std::vector<float> values, Index people) {
  values.resize(values.size() / people);
  return values;
}

// One scene of 6 frames and 3, from each person's last observed position and their step.
TrainingScenes steady_walkers(const std::vector<Body<float>>& walkers) {
  TrainingScenes scenes{6, 3, {0, std::ssize(walkers)}};
  for (const Body<float>& walker : walkers)
    for (int frame = -5; frame <= 3; ++frame) scenes.tracks.push_back(walker.position + walker.velocity * float(frame));
  return scenes;
}

}  // namespace

TEST_CASE("every baseline's gradient matches finite differences in double") {
  const ModelConfig config = GENERATE(from_range(narrow_baselines()));
  CAPTURE(config.design->name, config.normalise);
  check_gradient(config, baseline_objective(config), random_scenes({9, 1, 3}, 11, 5, 4));
}

TEST_CASE("a baseline's forecast depends on neither order nor batch, and on north only without normalisation") {
  const ModelConfig config = GENERATE(from_range(narrow_baselines()));
  CAPTURE(config.design->name, config.normalise);
  const Weights weights = random_weights(config, 5);
  const TrainingScenes alone = random_scenes({12}, 3, 6, 3);
  const std::vector<float> plain = paths_of(weights, alone);

  std::vector<float> in_batch = paths_of(weights, random_scenes({12, 7}, 3, 6, 3));
  in_batch.resize(plain.size());
  CHECK(largest_difference(in_batch, plain) == 0);

  const auto reverse_people = [](auto values) {
    std::ranges::reverse(values);
    const Index each = std::ssize(values) / 12;
    for (auto first = values.begin(); first != values.end(); first += each) std::reverse(first, first + each);
    return values;
  };
  TrainingScenes changed = alone;
  changed.tracks = reverse_people(alone.tracks), changed.goals = reverse_people(alone.goals);
  CHECK(largest_difference(reverse_people(paths_of(weights, changed)), plain) < 1e-4);

  changed = alone;
  for (auto* points : {&changed.tracks, &changed.goals})
    for (Vec<float>& point : *points) point = {-point.y, point.x};
  std::vector<float> turned_back = paths_of(weights, changed);
  for (std::size_t i = 0; i < turned_back.size(); i += 2)
    turned_back[i] = std::exchange(turned_back[i + 1], -turned_back[i]);
  CHECK((largest_difference(turned_back, plain) < 1e-4) == config.normalise);
}

TEST_CASE("the baselines that search for neighbours find the same through a cell list") {
  const Weights weights = narrow_baseline(GENERATE("s-lstm", "nn-lstm"));
  const TrainingScenes scenes = random_scenes({kCellListPeople + 16}, 6, 4, 2);
  HostJob spans(scenes, 1);
  ForecastJob plain = spans.job();
  plain.largest_scene = 0;
  reference_forecast(weights, plain);
  CHECK(largest_difference(paths_of(weights, scenes), flatten(spans.paths)) < 1e-3);
}

TEST_CASE("each baseline sees of the others what its name says") {
  const Body<float> self{{0, 0}, {0.4F, 0}};
  const auto heeds = [&](const char* name, const TrainingScenes& a, const TrainingScenes& b) {
    const Weights weights = narrow_baseline(name);
    const auto first_step = [&](const TrainingScenes& scenes) {
      return first_of(paths_of(weights, scenes), 3 * scenes.offsets.back());
    };
    return largest_difference(first_step(a), first_step(b)) > 0;
  };
  const TrainingScenes alone = steady_walkers({self}), oncoming = steady_walkers({self, {{1, 1}, {-0.4F, 0}}});
  CHECK_FALSE(heeds("lstm", alone, oncoming));
  CHECK(heeds("d-lstm", alone, oncoming));

  // A companion has no relative velocity. Their goal shows only in their LSTM's state.
  TrainingScenes together = steady_walkers({self, {{0, 1}, self.velocity}}), parting = together;
  together.goals = {{9, 0}, {9, 1}}, parting.goals = {{9, 0}, {0, 9}};
  CHECK(heeds("s-lstm", together, parting));
  CHECK_FALSE(heeds("nn-lstm", together, parting));

  std::vector<Body<float>> crowd{self};
  for (const float aside : {-1.0F, 1.5F, -2.0F, 2.5F, 3.0F}) {
    const TrainingScenes before = steady_walkers(crowd);
    crowd.insert(crowd.begin() + 1, {{0, aside}, self.velocity});
    CHECK(heeds("nn-lstm", before, steady_walkers(crowd)) == (crowd.size() <= 5));
  }
}

TEST_CASE("a sampling baseline's modes differ, and follow its seed") {
  Weights weights = narrow_baseline(GENERATE("sgan", "cvae"));
  const TrainingScenes scenes = steady_walkers({{{0, 0}, {0.4F, 0}}});
  const std::vector<float> paths = paths_of(weights, scenes);
  CHECK(largest_difference(first_of(paths, 3), std::vector(paths.begin() + 6, paths.begin() + 12)) > 1e-4);
  CHECK(paths_of(weights, scenes) == paths);
  weights.config.latent_seed = 1;
  CHECK(largest_difference(paths_of(weights, scenes), paths) > 1e-4);
}

TEST_CASE("of WTA's heads and MinK's Gaussians, the nearest to the truth learns") {
  const bool wta = GENERATE(true, false);
  Weights weights = narrow_baseline(wta ? "wta" : "mink");
  const Layout layout(weights.config);
  std::fill_n(weights.values.begin() + layout.head.offset, layout.head.size() + layout.head_bias.size(), 0.0F);
  const Index offsets_x = layout.head_bias.offset + kOffsetX * layout.slots;
  weights.values[offsets_x + 1] = 0.3F, weights.values[offsets_x + 2] = 0.9F;
  const TrainingScenes scenes = steady_walkers({{{0, 0}, {0.4F, 0}}});
  const std::vector<double> gradient =
      reference_gradient(weights, {.likelihood = 1, .closed_loop = false, .loser_share = 0}, scenes, draw_all(scenes));
  for (int head = 0; head < weights.config.anchors(); ++head) CHECK((gradient[offsets_x + head] != 0) == (head == 1));
}

}  // namespace sanchor::testing
