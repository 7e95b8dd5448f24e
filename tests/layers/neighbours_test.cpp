// What a person makes of the others: the cues, and the neighbours whom a rule leaves out.
#include "kernels/cpu/cpu.hpp"
#include "tests/layers/fixtures.hpp"
#include "tests/testing.hpp"

namespace sanchor::testing {
namespace {

// The first person's frame after the last of these steps, each of which has everyone's body.
Frame<double> frame_after(const std::vector<std::vector<Body<double>>>& steps) {
  Frame<double> frame;
  for (const auto& crowd : steps) {
    const Span scene{0, static_cast<int>(crowd.size()), 0};
    Cpu<Fp64>().run(Face<Fp64>{{Cast{1}, 1, crowd.data(), &frame, {crowd.data(), 0}, &scene, 1}, &frame, true});
  }
  return frame;
}

// How a length along one axis becomes a cue.
Approx compressed(double metres, double per_metre) {
  return Approx(metres * per_metre / std::sqrt(1 + std::abs(metres) * per_metre)).margin(1e-4);
}

}  // namespace

TEST_CASE("the cues of someone alone tell how their steps have changed") {
  const auto north = [](double pace) { return std::vector{Body<double>{{0, 0}, {0, pace}}}; };
  for (const double cue : frame_after({north(0.5), north(0.5), north(0.5)}).cues.value) CHECK(std::abs(cue) < 2e-3);

  const Cues<double> cues = frame_after({north(0.4), north(0.6), north(0.2)}).cues;
  CHECK(cues.value[0] == compressed(-0.4, 30));
  CHECK(cues.value[2] == compressed(0.4 - 0.2, 15));
  CHECK(cues.mean_jerk == Approx(0.6));
  for (const int sideways : {1, 3}) CHECK(cues.value[sideways] == Approx(0).margin(1e-9));
}

TEST_CASE("the cues count those who walk alike, and nobody else") {
  const Body<double> self{{0, 0}, {0, 0.5}}, on_the_left{{-1.25, 0}, {0, 0.625}};
  std::vector<Body<double>> crowd(21, Body<double>::absent());
  crowd[0] = self, crowd[19] = on_the_left;
  crowd[3] = {{0.5, 1}, {0, -0.5}};  // oncoming
  crowd[4] = {{7, 0}, {0, 0.4}};     // too far
  const Cues<double> cues = frame_after({crowd}).cues;
  const double companion = std::pow(0.75, 4), flow = (1 - math::square(1.25 / 6.7)) * math::square(15.0 / 16);
  const double share = companion / (0.4 + companion);
  CHECK(cues.value[4] == compressed(0.125 * share, 30));
  CHECK(cues.value[7] == compressed(1.25 * share, 3));
  CHECK(cues.value[8] == compressed(0.125 * flow / (0.4 + flow), 30));
  CHECK(cues.value[10] == Approx(share));
}

TEST_CASE("a rule leaves out only neighbours who are negligible for every anchor") {
  ModelConfig config;
  if (GENERATE(false, true))
    config.turns_deg = {-10, 0, 70}, config.cone_edges_deg = {-80, -5, 30, 85}, config.speed_changes = {-1.5, 0.2};
  config.rule_scale = GENERATE(1, 3);
  const AnchorSet<double> anchors = config.anchor_set<double>();
  double largest_left_out = 0;
  int left_out = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const Random random = Random(4)[trial];
    const auto point = [&](int which, double scale) {
      const Vec<float> pair = random[which].normal_pair();
      return Vec<double>{pair.x, pair.y} * scale;
    };
    const Frame<double> frame{.heading = {1, 0}, .speed = math::square(random[0].uniform())};
    const Neighbour<double> other({{0, 0}, {frame.speed, 0}}, frame, {point(1, 2), point(2, 0.3)});
    Rules::each([&]<class Rule>(Rule rule, int /*r*/) {
      if (Rule::kScope == Scope::own || RuleTally<double, 1>::heeds(rule, anchors.fan(frame.speed), other)) return;
      ++left_out;
      for (int a = 0; a < anchors.count; ++a) {
        const Anchor<double> anchor = anchors.at(a, frame.speed);
        if constexpr (Rule::kScope == Scope::everyone)
          largest_left_out = std::max(largest_left_out, Rule::value(anchor, other));
        if (Rule::kScope == Scope::nearest && other.walks_ahead() && anchor.cone_holds(other.offset))
          largest_left_out = 1;
      }
    });
  }
  CHECK(largest_left_out < 1.1e-6);
  CHECK(left_out > 30000);
}

}  // namespace sanchor::testing
