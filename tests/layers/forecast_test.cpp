// What a forecast must not depend on, and the ways of asking for the same one.
#include <numeric>

#include "host/runtime/forecaster_state.hpp"
#include "layers/pass.hpp"
#include "layers/reference.hpp"
#include "tests/layers/fixtures.hpp"
#include "tests/testing.hpp"

namespace sanchor::testing {
namespace {

using Track = std::vector<Vec<double>>;
using Crowd = std::vector<Track>;

Track walk(Vec<double> last, Vec<double> step) {
  Track track;
  for (int frame = -8; frame <= 0; ++frame) track.push_back(last + step * frame);
  return track;
}

// Rounded to centimetres, as recordings are.
Crowd rounded_crowd(int people, std::uint64_t seed) {
  const HostJob job(random_scenes({people}, seed), 1);
  Crowd crowd(people);
  for (std::size_t i = 0; i < job.tracks.size(); ++i)
    crowd[i / 9].push_back({std::round(job.tracks[i].x * 100.0) / 100, std::round(job.tracks[i].y * 100.0) / 100});
  return crowd;
}

// Each person's paths, mode after mode.
Crowd forecast(Forecaster& forecaster, const std::vector<Crowd>& scenes, int modes = 3) {
  std::vector<std::int64_t> offsets{0};
  std::vector<double> positions;
  for (const Crowd& crowd : scenes) {
    offsets.push_back(offsets.back() + std::ssize(crowd));
    for (const Track& track : crowd)
      for (const Vec<double> point : track) positions.insert(positions.end(), {point.x, point.y});
  }
  Forecasts out;
  forecaster.forecast({offsets, positions, 9}, {12, modes}, out);
  Crowd paths(out.people);
  for (std::size_t i = 0; i < out.paths.size(); i += 2)
    paths[i / 24 / modes].push_back({out.paths[i], out.paths[i + 1]});
  return paths;
}

template <class Map>
Crowd mapped(Crowd crowd, Map map) {
  for (Track& track : crowd) std::ranges::transform(track, track.begin(), map);
  return crowd;
}

double furthest_apart(const Crowd& a, const Crowd& b) {
  const auto values_of = [](const Crowd& crowd) {
    std::vector<double> values;
    for (const Track& track : crowd)
      for (const Vec<double> point : track) values.insert(values.end(), {point.x, point.y});
    return values;
  };
  return largest_difference(values_of(a), values_of(b));
}

double closest_approach(const Track& a, const Track& b) {
  double least = HUGE_VAL;
  for (std::size_t step = 1; step < a.size(); ++step) {
    const Vec<double> start = a[step - 1] - b[step - 1], change = a[step] - b[step] - start;
    least = std::min(least,
                     norm(start + change * std::clamp(-dot(start, change) / (dot(change, change) + 1e-12), 0.0, 1.0)));
  }
  return least;
}

double change_by_turning(Forecaster& forecaster, const Crowd& crowd, double angle) {
  const auto turn = [&](Vec<double> point) { return out_of(point, Vec<double>{std::cos(angle), std::sin(angle)}); };
  return furthest_apart(forecast(forecaster, {mapped(crowd, turn)}), mapped(forecast(forecaster, {crowd}), turn));
}

Forecaster shipped(int threads = 1) { return Forecaster({.device = Device::cpu, .threads = threads}); }

}  // namespace

TEST_CASE("a forecast depends on neither order, batch, origin nor north") {
  Forecaster forecaster = shipped();
  const std::vector<Crowd> crowds = {rounded_crowd(12, 1),
                                     rounded_crowd(33, 2),
                                     {walk({0, 3}, {0, -0.4}), walk({0, -3}, {0, 0.4})},  // exactly head-on
                                     {walk({1, 1}, {0, 0})},
                                     {walk({1, 1}, {0, 0}), walk({1.6, 1}, {0, 0})},
                                     {walk({0, 0}, {0.02, 0}), walk({1.2, 1.2}, {0, 0.08}), walk({4.8, 0}, {0.5, 0})}};
  for (const Crowd& crowd : crowds) {
    INFO(crowd.size() << " people");
    const Crowd plain = forecast(forecaster, {crowd});

    Crowd reversed = forecast(forecaster, {Crowd(crowd.rbegin(), crowd.rend())});
    std::ranges::reverse(reversed);
    CHECK(furthest_apart(reversed, plain) < 0.01);

    const Crowd batch = forecast(forecaster, {crowds[0], {}, crowd, crowds[1]});
    CHECK(furthest_apart(Crowd(batch.begin() + 12, batch.end() - 33), plain) == 0);

    const auto shift = [](Vec<double> point) { return point + Vec<double>{5e6, -5e6}; };
    CHECK(furthest_apart(forecast(forecaster, {mapped(crowd, shift)}), mapped(plain, shift)) < 0.01);

    for (const double angle : {M_PI / 2, M_PI}) CHECK(change_by_turning(forecaster, crowd, angle) < 0.01);
    if (&crowd == &crowds[1]) continue;  // the next case has crowds of this size
    for (const double angle : {0.3, 2.5}) CHECK(change_by_turning(forecaster, crowd, angle) < 0.01);
  }
}

// Turning rounds the positions anew. Among a crowd's 40,000 pairs and steps, that now and then takes someone over the
// edge of a cell or a cone, which moves a few forecasts by millimetres.
TEST_CASE("turning a large crowd by any angle changes only the rounding") {
  Forecaster forecaster = shipped();
  std::vector<double> changes;
  for (int seed = 1; seed <= 41; ++seed)
    changes.push_back(change_by_turning(forecaster, rounded_crowd(33, seed), 0.15 * seed));
  std::ranges::sort(changes);
  CHECK(changes[20] < 1e-4);
  CHECK(changes[36] < 0.01);
}

TEST_CASE("threads and further modes leave mode 0 exactly as it is") {
  Forecaster one = shipped(1), three = shipped(3);
  for (const auto& scenes : {std::vector(1, rounded_crowd(33, 3)), std::vector(5, rounded_crowd(20, 4)),
                             std::vector(1, rounded_crowd(70, 5))}) {
    Crowd all = forecast(one, scenes);
    CHECK(furthest_apart(forecast(three, scenes), all) == 0);
    for (Track& paths : all) paths.resize(12);
    CHECK(furthest_apart(forecast(one, scenes, 1), all) == 0);
  }
}

TEST_CASE("the shipped model is sensible in plain situations") {
  Forecaster forecaster = shipped();
  for (const double pace : {0.15, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9}) {
    INFO(pace << " m a step");
    CHECK(norm(forecast(forecaster, {{walk({0, 0}, {pace, 0})}}, 1)[0].back() - Vec<double>{12 * pace, 0}) <
          0.15 * 12 * pace);
    for (const double steps_to_meet : {2.0, 3.0, 4.5, 6.0, 7.5, 10.0})
      for (const double aside : {0.0, 0.05, -0.1}) {
        INFO("meeting in " << steps_to_meet << " steps, " << aside << " m aside");
        const Crowd pair = forecast(
            forecaster,
            {{walk({-pace * steps_to_meet, 0}, {pace, 0}), walk({pace * steps_to_meet, aside}, {-pace, 0})}}, 1);
        CHECK(closest_approach(pair[0], pair[1]) > 0.2);
      }
  }
  for (const Track& path :
       forecast(forecaster, {{walk({2, 2}, {0, 0})}, {walk({2, 2}, {0, 0}), walk({3, 2}, {0, 0})}}, 1))
    CHECK(norm(path.back() - path.front()) < 0.2);

  Track gapped = walk({0, 0}, {0.5, 0}), newcomer(9, {NAN, NAN});
  gapped[6] = gapped[7] = {NAN, NAN};
  newcomer.back() = {0, 3};
  const Crowd paths = forecast(forecaster, {{gapped, newcomer}, {walk({0, 0}, {0.5, 0}), walk({0, 0}, {0.5, 0})}}, 1);
  CHECK(norm(paths[1].back() - newcomer.back()) < 6);
  for (const int walker : {0, 2, 3}) CHECK(norm(paths[walker].back() - Vec<double>{6, 0}) < 1.5);
}

TEST_CASE("a cell list finds the same neighbours as a scene's span") {
  ModelConfig config = with_cues({});
  config.embed = config.pool = config.hidden = 16;
  config.grid_side = 6;  // so that the cues reach furthest
  const Weights weights = random_weights(config, 5);
  HostJob cells(random_scenes({kCellListPeople + 16, 5}, 6, 5, 2), 2), spans = cells;
  make_cpu_engine(weights, {.threads = 2})->forecast(cells.job());
  ForecastJob plain = spans.job();
  plain.largest_scene = 0;
  reference_forecast(weights, plain);
  CHECK(largest_difference(flatten(cells.paths), flatten(spans.paths)) < 1e-3);
}

TEST_CASE("modes are ranked, plans are kept, and the absent get no forecast") {
  for (ModelConfig config : {ModelConfig{}, ModelConfig::paper()}) {
    config.pool = config.hidden = 32;
    HostJob job(random_scenes({8}, 7), 3);
    job.plans.assign(std::size_t{8} * 12, {NAN, NAN});
    for (int step = 0; step < 12; ++step) job.plans[step] = {0.3F * static_cast<float>(step), 1};
    make_cpu_engine(random_weights(config, 8), {})->forecast(job.job());

    for (int step = 0; step < 12; ++step) CHECK(norm(job.paths[step] - job.plans[step]) < 1e-3);
    for (std::size_t person = 1; person < 8; ++person) {
      const float* probability = &job.probabilities[person * 3];
      if (person == 3) {
        CHECK((std::isnan(probability[0]) && std::isnan(job.paths[person * 36].x)));
        continue;
      }
      CHECK(probability[0] + probability[1] + probability[2] == Approx(1));
      CHECK(probability[1] >= probability[2]);
      CHECK(std::isnan(job.regions[person * 36 * 3]) == !config.learns_modes());
    }
    CHECK(norm(job.paths[7 * 36 + 11] - job.paths[7 * 36 + 23]) > 1e-3);
  }
}

}  // namespace sanchor::testing
