// Whole forecasts on the GPU against the CPU's, by each of the engine's routes.
#include <cuda_runtime_api.h>

#include "kernels/cuda/fused/forecast.hpp"
#include "layers/cuda/measuring.hpp"
#include "tests/kernels/cuda/models.hpp"
#include "tests/layers/yardstick.hpp"

namespace sanchor::testing {
namespace {

// The difference that this share of the values keeps within.
double usual_difference(const std::vector<float>& actual, const std::vector<float>& expected, double share) {
  std::vector<double> differences;
  for (std::size_t i = 0; i < actual.size(); ++i)
    if (!std::isnan(expected[i])) differences.push_back(std::abs(actual[i] - expected[i]));
  std::ranges::sort(differences);
  return differences.empty() ? 0 : differences[static_cast<std::size_t>(share * double(differences.size() - 1))];
}

// A scene is metres wide, so the tolerance of its largest value alone would let a wrong step pass. In bf16 a few people
// fall on the other side of a cell's edge or a choice; all the rest must be within millimetres.
void check_forecast(const HostJob& actual, const HostJob& expected, Precision precision) {
  const bool exact = precision == Precision::fp32;
  CHECK(relative_error(flatten(actual.paths), flatten(expected.paths)) <=
        (exact ? kTolerance<Fp32> : kTolerance<Mixed>));
  CHECK(usual_difference(flatten(actual.paths), flatten(expected.paths), 0.9) <= (exact ? 1e-5 : 2e-3));
  CHECK(relative_error(actual.probabilities, expected.probabilities) <= (exact ? kTolerance<Fp32> : kTolerance<Mixed>));
  CHECK(largest_difference(actual.regions, expected.regions) < HUGE_VAL);  // NaN in the same places
  CHECK(usual_difference(actual.regions, expected.regions, 0.9) <= (exact ? 1e-5 : 2e-3));
}

// Returns the operations that ran.
std::set<std::string> check_engine(const ModelConfig& config, const HostJob& job,
                                   Precision precision = Precision::bf16) {
  CAPTURE(config.hidden, config.separate_decoder, job.offsets.size(), job.offsets.back(), job.modes, job.frames);
  const Weights weights = random_weights(config, 5);
  const Forecast actual(*cuda_engine(weights, precision), job), expected(*make_cpu_engine(weights, {}), job);
  check_forecast(actual.job, expected.job, precision);
  return actual.operations;
}

HostJob job_of(const std::vector<int>& people, int modes, int observed = 6, int predicted = 3) {
  HostJob job(random_scenes(people, 21, observed, predicted), modes);
  add_plans(job);
  return job;
}

// These sizes, over and over.
std::vector<int> repeated(const std::vector<int>& sizes, int times) {
  std::vector<int> all;
  for (int i = 0; i < times; ++i) all.insert(all.end(), sizes.begin(), sizes.end());
  return all;
}

}  // namespace

TEST_CASE("the GPU's forecast agrees with the yardstick") {
  prepare_card(GENERATE(Generation::hopper, Generation::older), 32);
  const Yardstick yardstick;
  for (const auto& [precision, tolerance] : {std::pair(Precision::fp32, 1e-4), {Precision::bf16, 2e-2}}) {
    const auto engine = cuda_engine(yardstick.weights, precision);
    yardstick.check_step(*engine, tolerance);
    yardstick.check_paths(*engine, tolerance);
  }
}

TEST_CASE("every layer of a traced forecast agrees with the CPU") {
  prepare_card(Generation::hopper);
  ModelConfig config = small_model();
  if (GENERATE(false, true)) {
    config.turns_deg = {-40, -20, -8, 0, 8, 20, 40}, config.cone_edges_deg = {-60, -30, -14, -4, 4, 14, 30, 60};
    config.move = Move::likeliest;
  }
  const Weights weights = random_weights(config, 5);
  HostJob job = job_of({1, 33, 4}, 3);
  const Trace actual = cuda_engine(weights, Precision::fp32)->trace(job.job());
  const Trace expected = make_cpu_engine(weights, {})->trace(job.job());
  for (const auto values : {&Trace::rules, &Trace::head, &Trace::social, &Trace::probabilities, &Trace::hidden})
    CHECK(relative_error(actual.*values, expected.*values) <= kTolerance<Fp32>);
}

TEST_CASE("forecasts by layers agree with the CPU") {
  prepare_card(Generation::older);
  const Precision precision = GENERATE(Precision::fp32, Precision::bf16);
  CHECK(check_engine(small_model(), job_of({300}, 1), precision).contains("lstm"));
  CHECK(check_engine(small_model(), job_of({33}, 3, 9, 12), precision).contains("lstm"));
  CHECK(check_engine(with_widths(ModelConfig::paper(), 10, 18, 14), job_of({1, 9}, 3), precision).contains("lstm"));
  CHECK(check_engine(small_model(), job_of({3, 400, 0, 130}, 2, 3, 2), precision).contains("sort_into_cells"));
}

TEST_CASE("the baselines' forecasts go by layers, and agree with the CPU") {
  prepare_card(Generation::hopper);
  const ModelConfig config = GENERATE(from_range(narrow_baselines()));
  CAPTURE(config.design->name, config.normalise);
  for (const Precision precision : {Precision::fp32, Precision::bf16})
    CHECK(check_engine(config, job_of({1, 19}, config.modes, 4, 2), precision).contains("publish"));
}

TEST_CASE("forecasts by clusters agree with the CPU") {
  prepare_card(Generation::hopper, 16);
  const std::set<std::string> alone{Gpu().card().hopper ? "forecast_by_clusters" : "forecast_by_tiles"};
  CHECK(check_engine(with_cues({}), job_of({33}, 1, 9, 12)) == alone);
  CHECK(check_engine(with_widths({}, 64, 256, 256), job_of({32}, 1, 3, 2)) == alone);
  CHECK(check_engine(ModelConfig::paper(), job_of({11}, 1, 4, 2)) == alone);
  CHECK(check_engine(small_model(), job_of({1, 0, 100}, 1, 2, 2)) == alone);
  if (!Gpu().card().hopper) return;
  ModelConfig by_rules = small_model();
  by_rules.neural_utility = false;
  CHECK(check_engine(by_rules, job_of({42, 5}, 3)) == alone);
  CHECK(check_engine(ModelConfig::paper(), job_of({30}, 3, 3, 2)) == alone);  // the weights do not fit beside the rows
}

TEST_CASE("forecasts by tiles agree with the CPU") {
  const Generation generation = GENERATE(Generation::hopper, Generation::older);
  CAPTURE(generation);
  const int blocks = prepare_card(generation, 2);
  const std::set<std::string> alone{"forecast_by_tiles"};
  CHECK(check_engine(with_cues({}), job_of(repeated({33, 16}, blocks), 1)) == alone);
  CHECK(check_engine(with_widths({}, 64, 256, 256), job_of(repeated({9}, blocks), 1, 3, 2)) == alone);
  CHECK(check_engine(small_streamed_model(), job_of(repeated({64, 1, 0, 40, 23, 17}, blocks), 3, 4, 2)) == alone);
  CHECK(check_engine(small_streamed_model(ModelConfig::paper()), job_of(repeated({20, 3}, blocks), 2)) == alone);
  CHECK(check_engine(small_model(), job_of(repeated({50, 35, 2}, blocks), 2, 2, 3)) == alone);
}

TEST_CASE("both sizes fit the tiles of every generation, and are streamed on Hopper") {
  const int width = GENERATE(128, 256);
  const gpu::StepWeights weights{
      .grid = ModelConfig().grid<float>(), .motion_width = 64, .pool_width = width, .hidden_width = width};
  const auto plan = [&](int kib, bool hopper) {
    Card card{};
    card.shared_bytes = kib * 1024, card.hopper = hopper;
    return gpu::TilePlan::of(card, weights);
  };
  CHECK(plan(227, true).stages > 0);
  CHECK(plan(163, false).rows == 128);
  CHECK(plan(99, false).rows == 64);
}

TEST_CASE("a forecast repeats bit for bit: launched, replayed, enqueued, and in the caller's graph") {
  prepare_card(Generation::hopper);
  const Precision precision = GENERATE(Precision::fp32, Precision::bf16);
  const auto engine = cuda_engine(random_weights(small_model(), 5), precision);
  const HostJob asked = job_of({9, 4}, 2, 4, 2);
  const Forecast first(*engine, asked);
  for (int again = 0; again < 3; ++again) {
    HostJob job = asked;
    engine->forecast(job.job());
    CHECK(same_bits(job.paths, first.job.paths));
  }

  HostJob job = asked;
  const auto resident = make_resident_job(job.job(), {});
  auto* const stream = static_cast<cudaStream_t>(resident->stream());
  const auto check_and_clear = [&] {
    resident->fetch();
    CHECK((same_bits(job.paths, first.job.paths) && same_bits(job.regions, first.job.regions)));
    SANCHOR_CUDA_CALL(cudaMemsetAsync, resident->job().paths, 0, job.paths.size() * sizeof job.paths[0], stream);
  };
  for (int again = 0; again < 3; ++again) {
    engine->enqueue(resident->job(), stream);
    check_and_clear();
  }

  HostJob larger = job_of({20, 20}, 2, 4, 2);
  const auto resident_larger = make_resident_job(larger.job(), {});
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  SANCHOR_CUDA_CALL(cudaStreamBeginCapture, stream, cudaStreamCaptureModeGlobal);
  engine->enqueue(resident->job(), stream);
  CHECK_THROWS_WITH(engine->enqueue(resident_larger->job(), stream), mentions("until one of its size has run"));
  SANCHOR_CUDA_CALL(cudaStreamEndCapture, stream, &graph);
  SANCHOR_CUDA_CALL(cudaGraphInstantiateWithFlags, &ready, graph, 0);
  const Gpu::Graph owned(ready);
  SANCHOR_CUDA_CALL(cudaGraphDestroy, graph);
  engine->forecast(larger.job());  // outgrows the buffers that the graph points to
  SANCHOR_CUDA_CALL(cudaGraphLaunch, ready, stream);
  check_and_clear();
}

TEST_CASE("running out of GPU memory says how much was needed") {
  prepare_card(Generation::hopper);
  Gpu gpu;
  CHECK_THROWS_WITH(gpu.allocate(std::size_t{1} << 40), mentions("out of GPU memory: 1048576 MiB more are needed"));
  CHECK(gpu.allocate(1024) != nullptr);
}

}  // namespace sanchor::testing
