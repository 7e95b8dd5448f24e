#include "tests/layers/finite_differences.hpp"
#include "tests/layers/yardstick.hpp"

namespace sanchor::testing {
namespace {

ModelConfig narrow(ModelConfig config) {
  config.embed = 10, config.pool = 18, config.hidden = 14;
  return config;
}

// The slope of f at x, by central differences.
template <class F>
Approx slope(F f, double x) {
  return Approx((f(x + 1e-6) - f(x - 1e-6)) / 2e-6).epsilon(1e-6).margin(1e-8);
}

}  // namespace

TEST_CASE("the LSTM cell's derivative matches finite differences") {
  const std::array<double, 5> at{0.3, -0.8, 1.1, 0.2, -0.6};
  const auto loss_with = [&](int which) {
    return [&, which](double value) {
      auto x = at;
      x[which] = value;
      Gates<double> gates{x[0], x[1], x[2], x[3]};
      const CellState<double> state = lstm_cell(gates, x[4]);
      return 0.7 * state.hidden - 0.4 * state.cell;
    };
  };
  Gates<double> gates{at[0], at[1], at[2], at[3]};
  const double cell = lstm_cell(gates, at[4]).cell;
  double d_cell = -0.4;
  const Gates<double> d = lstm_cell_backward(gates, at[4], cell, 0.7, d_cell);
  const std::array<double, 5> analytic{d.input, d.forget, d.candidate, d.output, d_cell};
  for (int i = 0; i < 5; ++i) CHECK(analytic[i] == slope(loss_with(i), at[i]));
}

TEST_CASE("the Gaussian's and the offset's derivatives match finite differences") {
  const auto cost = [](double x, double y, double rho, double mean_x, double mean_y) {
    return Gaussian<double>(x, y, rho).cost({0.05 - mean_x, -0.08 - mean_y});
  };
  const auto d = cost(0.4, -0.9, 0.6, 0, 0);
  CHECK(d.d_raw_sigma.x == slope([&](double v) { return cost(v, -0.9, 0.6, 0, 0).value; }, 0.4));
  CHECK(d.d_raw_sigma.y == slope([&](double v) { return cost(0.4, v, 0.6, 0, 0).value; }, -0.9));
  CHECK(d.d_raw_correlation == slope([&](double v) { return cost(0.4, -0.9, v, 0, 0).value; }, 0.6));
  CHECK(d.d_mean.x == slope([&](double v) { return cost(0.4, -0.9, 0.6, v, 0).value; }, 0));
  CHECK(d.d_mean.y == slope([&](double v) { return cost(0.4, -0.9, 0.6, 0, v).value; }, 0));
  for (const double bound : {0.0, 0.08})
    CHECK(Offset<double>(0.7, bound).slope == slope([&](double v) { return Offset<double>(v, bound).value; }, 0.7));
}

TEST_CASE("the float exponential is accurate, and passes NaN on") {
  double worst = 0;
  for (int i = -2000; i <= 2000; ++i) {
    const float x = 0.01F * static_cast<float>(i);
    worst = std::max(worst, std::abs(math::exp(x) / std::exp(double(x)) - 1));
  }
  CHECK(worst < 2e-6);
  CHECK(std::isnan(math::tanh(NAN)));
  CHECK(math::sigmoid(1e30F) == 1);
}

TEST_CASE("every tensor's gradient matches finite differences in double") {
  const TrainingScenes scenes = random_scenes({9, 1, 3}, 11, 6, 4);
  ModelConfig config = narrow({});
  Objective objective{.clearance_m = 1, .leash = 2};

  SECTION("the default recipe") { check_gradient(with_cues(config), objective, scenes); }
  SECTION("the paper's recipe") {
    check_gradient(narrow(ModelConfig::paper()), {.likelihood = 1, .closed_loop = false, .sampled_neighbours = 0},
                   scenes);
  }
  SECTION("the closed loop alone, with goals and everyone studied") {
    config.goal = 7, config.cues = true;
    objective.likelihood = 0, objective.sampled_neighbours = Objective::kAll;
    check_gradient(config, objective, scenes);
  }
  SECTION("21 anchors, a small full grid, and a utility of rules alone") {
    config.turns_deg = {-40, -20, -8, 0, 8, 20, 40};
    config.cone_edges_deg = {-60, -30, -14, -4, 4, 14, 30, 60};
    config.grid_side = 5, config.cell_m = 1.1, config.grid_capacity = 2;
    config.neural_utility = false;
    check_gradient(config, objective, scenes);
  }
}

TEST_CASE("the CPU agrees with the yardstick") {
  const Yardstick yardstick;
  const auto engine = make_cpu_engine(yardstick.weights, {});
  yardstick.check_step(*engine, 1e-4);
  yardstick.check_paths(*engine, 1e-4);
  yardstick.check_gradient(*make_cpu_learner(yardstick.weights, yardstick.learner_options), 1e-4);
}

}  // namespace sanchor::testing
