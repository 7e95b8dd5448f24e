// Training on the GPU against training on the CPU.
#include <cuda_runtime_api.h>

#include "tests/kernels/cuda/models.hpp"
#include "tests/layers/yardstick.hpp"

namespace sanchor::testing {
namespace {

constexpr AdamStep kStill{0, 0, 0, 1, 1}, kStride{1e-2F, 0.1F, 1, 10, 1000};

LearnerOptions on_gpu(Precision precision, const Objective& objective = {}) {
  return {{Device::cuda, precision}, objective};
}

// Some baselines' gradients jump where rounding to bf16 tips a balance. This moves their weights away from those.
void avoid_close_calls(Weights& weights) {
  const ModelConfig& config = weights.config;
  const Layout layout(config);
  float* values = weights.values.data();
  for (int a = 0; config.design->output == Output::mixture && a < config.anchors(); ++a) {  // the nearest mean
    values[layout.head_bias.offset + kOffsetX * layout.slots + a] += 0.4F * float(a % 5 - 2);
    values[layout.head_bias.offset + kOffsetY * layout.slots + a] += 0.4F * float(int{a / 5} - 1);
  }
  for (int u = 0; config.design->has_grid() && u < config.pool; ++u)  // a ReLU over rounded states or steps
    values[layout.pool_bias.offset + u] = u % 3 == 0 ? -0.5F : 0.5F;
  if (config.design->track_outputs != 1) return;
  for (float& weight : std::span(values + layout.latent.weights.offset, layout.latent.weights.size()))
    weight *= 5;                                       // the best sample
  values[layout.track_reader.output.bias.offset] = 2;  // an undecided discriminator's two gradients cancel
}

void check_gradient(const ModelConfig& config, const Objective& objective, const TrainingScenes& scenes,
                    Precision precision) {
  std::vector<Draw> draws = draw_all(scenes);
  draws[0].x_axis = {0, -1.2F}, draws[0].y_axis = {-1.2F, 0}, draws[0].noise_m = 0.03F;
  draws.push_back({0, int(scenes.offsets.back()), 0});
  Weights weights = random_weights(config, 5);
  if (precision == Precision::bf16 && config.is_baseline()) avoid_close_calls(weights);
  const auto gpu = make_cuda_learner(weights, on_gpu(precision, objective));
  const auto cpu = make_cpu_learner(weights, {{}, objective});
  gpu->use(scenes), cpu->use(scenes);
  const double tolerance = precision == Precision::fp32 ? kTolerance<Fp32> : kTolerance<Mixed>;
  CHECK(gpu->train({&kStill, 1}, draws).loss == Approx(cpu->train({&kStill, 1}, draws).loss).epsilon(tolerance));
  const std::vector<float> actual = gpu->gradient(), expected = cpu->gradient();
  for (const NamedTensor& tensor : Layout(config).tensors) {
    INFO(tensor.name << " on " << gpu->device_name());
    CHECK(relative_error(tensor_of(tensor, actual), tensor_of(tensor, expected)) <= tolerance);
  }
}

// Steps of one scene each, which alternate between two padded sizes.
struct Schedule {
  TrainingScenes scenes = random_scenes({5, 34}, 4, 4, 2);
  std::vector<Draw> draws;
  std::vector<AdamStep> steps;

  explicit Schedule(int count) : steps(count, kStride) {
    for (int step = 0; step < count; ++step) {
      draws.push_back(draw_all(scenes)[step % 2]);
      draws.back().first = 0;
    }
  }

  Totals<float> run(Learner& learner, std::size_t first, std::size_t count) const {
    return learner.train(std::span(steps).subspan(first, count), std::span(draws).subspan(first, count));
  }
};

}  // namespace

TEST_CASE("the GPU's gradient agrees with the yardstick") {
  prepare_card(Generation::hopper, 32);
  const Yardstick yardstick;
  for (const auto& [precision, tolerance] : {std::pair(Precision::fp32, 1e-4), {Precision::bf16, 2e-2}}) {
    const auto learner = make_cuda_learner(yardstick.weights, on_gpu(precision, yardstick.learner_options.objective));
    yardstick.check_gradient(*learner, tolerance);
  }
}

TEST_CASE("whole gradients agree with the CPU") {
  const Precision precision = GENERATE(Precision::fp32, Precision::bf16);
  const Objective forced{
      .likelihood = 1, .closed_loop = false, .neighbour_weight = 1, .sampled_neighbours = Objective::kAll};
  SECTION("the default recipe at its own size") {
    prepare_card(Generation::hopper, 32);
    check_gradient({}, {.clearance_m = 1}, random_scenes({9, 1, 16}, 11, 5, 3), precision);
  }
  SECTION("odd widths and goals, on an older card") {
    prepare_card(Generation::older);
    check_gradient(small_model(), {.clearance_m = 1}, random_scenes({33, 1}, 11, 6, 4), precision);
  }
  SECTION("the paper's recipe, teacher-forced on 300 people") {
    prepare_card(Generation::hopper);
    check_gradient(with_widths(ModelConfig::paper(), 10, 18, 14), forced, random_scenes({300}, 11, 4, 2), precision);
  }
}

TEST_CASE("the baselines' gradients agree with the CPU") {
  prepare_card(Generation::hopper);
  const ModelConfig config = GENERATE(from_range(narrow_baselines()));
  CAPTURE(config.design->name, config.normalise);
  for (const Precision precision : {Precision::fp32, Precision::bf16})
    check_gradient(config, baseline_objective(config), random_scenes({9, 2, 5}, 11, 5, 3), precision);
}

TEST_CASE("a baseline's step gives the same bits as a graph") {
  prepare_card(Generation::hopper);
  const ModelConfig config = GENERATE(from_range(narrow_baselines()));
  if (!config.normalise) return;
  CAPTURE(config.design->name);
  const TrainingScenes scenes = random_scenes({3}, 11, 3, 2);
  const auto learner =
      make_cuda_learner(random_weights(config, 5), on_gpu(Precision::bf16, baseline_objective(config)));
  learner->use(scenes);
  learner->train({&kStill, 1}, draw_all(scenes));
  const std::vector<float> launched = learner->gradient();
  learner->train({&kStill, 1}, draw_all(scenes));
  CHECK(same_bits(learner->gradient(), launched));
}

TEST_CASE("steps in fp32 move the weights as on the CPU") {
  prepare_card(Generation::hopper);
  const Weights weights = random_weights(small_model(), 5);
  const Schedule schedule(2);
  const auto gpu = make_cuda_learner(weights, on_gpu(Precision::fp32)), cpu = make_cpu_learner(weights, {});
  gpu->use(schedule.scenes), cpu->use(schedule.scenes);
  // From zero moments, a step would be the sign of a gradient however small, and so of its rounding.
  LearnerState start = cpu->state();
  std::ranges::fill(start.second_moments, 1e-8F);
  gpu->restore(start), cpu->restore(start);
  CHECK(schedule.run(*gpu, 0, 2).loss == Approx(schedule.run(*cpu, 0, 2).loss).epsilon(kTolerance<Fp32>));
  CHECK(relative_error(gpu->state().first_moments, cpu->state().first_moments) <= kTolerance<Fp32>);
  CHECK(relative_error(gpu->state().second_moments, cpu->state().second_moments) <= kTolerance<Fp32>);
  CHECK(relative_error(gpu->state().weights, cpu->state().weights) <= kTolerance<Fp32>);
}

TEST_CASE("training resumes bit for bit, though other steps are then graphs") {
  prepare_card(Generation::hopper);
  const Weights weights = random_weights(small_model(), 5);
  const Schedule schedule(7);
  const auto straight = make_cuda_learner(weights, on_gpu(Precision::bf16));
  const auto resumed = make_cuda_learner(random_weights(small_model(), 6), on_gpu(Precision::bf16));
  straight->use(schedule.scenes), resumed->use(schedule.scenes);
  CHECK(schedule.run(*straight, 0, 5).steps == 5);
  resumed->restore(straight->state());
  CHECK(schedule.run(*straight, 5, 2).loss == schedule.run(*resumed, 5, 2).loss);
  CHECK(same_bits(straight->state().weights, resumed->state().weights));
  CHECK_FALSE(same_bits(straight->state().weights, weights.values));
}

TEST_CASE("the sum over the ranks is part of the step's graph") {
  prepare_card(Generation::hopper);
  LearnerOptions options = on_gpu(Precision::bf16);
  int calls = 0;
  options.sum_over_ranks = [&](float* values, Index count, void* stream) {
    ++calls;
    SANCHOR_CUDA_CALL(cudaMemsetAsync, values, 0, count * sizeof(float), static_cast<cudaStream_t>(stream));
  };
  const auto learner = make_cuda_learner(random_weights(small_model(), 5), options);
  const Schedule schedule(1);
  learner->use(schedule.scenes);
  for (int step = 0; step < 4; ++step) CHECK(schedule.run(*learner, 0, 1).loss == 0);
  const std::vector<float> gradient = learner->gradient();
  CHECK(std::ranges::count(gradient, 0.0F) == std::ssize(gradient));
  CHECK(calls == 2);  // run once, and captured once
}

}  // namespace sanchor::testing
