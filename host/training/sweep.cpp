#include "host/training/sweep.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "host/base/fail.hpp"

namespace sanchor {
namespace {

// NAME=A,B as NAME=A and NAME=B. A comma within brackets belongs to a value.
std::vector<std::string> alternatives_in(const std::string& varied) {
  const std::size_t equals = varied.find('=');
  if (equals == varied.npos) fail("'{}' is not NAME=A,B,C", varied);
  const std::string start = varied.substr(0, equals + 1);
  std::vector<std::string> assignments{start};
  int depth = 0;
  for (const char letter : varied.substr(equals + 1)) {
    depth += (letter == '[') - (letter == ']');
    if (letter == ',' && depth == 0)
      assignments.push_back(start);
    else
      assignments.back() += letter;
  }
  return assignments;
}

}  // namespace

Sweep::Sweep(TrainingRun base, const std::vector<std::string>& varied, int seeds, std::filesystem::path folder)
    : base_(std::move(base)), folder_(std::move(folder)), combinations_(1) {
  const std::int64_t first_seed = base_.recipe.resolve().seed;
  for (int seed = 0; seed < seeds; ++seed) seeds_.push_back(fmt::format("seed={}", first_seed + seed));
  std::set<std::string> names;
  for (const std::string& text : varied) {
    const std::vector<std::string> alternatives = alternatives_in(text);
    const std::string name = text.substr(0, text.find('='));
    if (!names.insert(name).second || (name == "seed" && seeds > 1)) fail("{} is varied twice", name);
    if (name == "seed") {
      seeds_ = alternatives;
    } else {
      for (const std::vector<std::string>& combination : std::exchange(combinations_, {}))
        for (const std::string& assignment : alternatives)
          combinations_.emplace_back(combination).push_back(assignment);
    }
    if (combinations_.size() * seeds_.size() > kMostRuns) fail("a sweep has at most {} runs", kMostRuns);
  }
  std::set<std::filesystem::path> outputs;
  for (std::size_t run = 0; run < combinations_.size() * seeds_.size(); ++run) {
    RecipeRequest{base_.recipe.name, assignments_of(run)}.resolve();
    if (!outputs.insert(output_of(run)).second) fail("two runs would write {}", output_of(run).string());
  }
}

std::vector<std::string> Sweep::assignments_of(std::size_t run) const {
  std::vector<std::string> assignments = base_.recipe.assignments;
  std::ranges::copy(combinations_[run / seeds_.size()], std::back_inserter(assignments));
  assignments.push_back(seeds_[run % seeds_.size()]);
  return assignments;
}

std::filesystem::path Sweep::output_of(std::size_t run) const {
  std::string name;
  for (const std::string& assignment : combinations_[run / seeds_.size()]) name += assignment + ',';
  name += seeds_[run % seeds_.size()];
  std::erase_if(name, [](char letter) { return letter == '"' || letter == ' '; });
  return folder_ / (name + ".safetensors");
}

int Sweep::run(const Cluster& cluster, const std::function<void(const std::string&)>& note) {
  cluster.together([&] {
    std::error_code error;
    if (cluster.leads()) std::filesystem::create_directories(folder_, error);
    if (error) fail("{}: cannot make the folder: {}", folder_.string(), error.message());
  });
  Index signal = 0;
  const std::size_t runs = combinations_.size() * seeds_.size();
  for (std::size_t index = cluster.rank(); index < runs && signal == 0; index += cluster.size()) {
    TrainingRun run = base_;
    run.recipe.assignments = assignments_of(index);
    run.output = output_of(index);
    Result result{index, false, {NAN, NAN, NAN, NAN}};
    try {
      const TrainingOutcome outcome = train_to_file(run, Cluster::alone(), {.noted = note});
      signal = outcome.stop_signal;
      for (std::size_t score = 0; outcome.model && score < kScores.size(); ++score) {
        const auto& notes = outcome.model->weights.notes;
        const auto found = notes.find(fmt::format("validation_{}", kScores[score]));
        if (found != notes.end()) result.scores[score] = std::strtod(found->second.c_str(), nullptr);
      }
    } catch (const Error& error) {
      note(fmt::format("{} failed: {}", run.output.stem().string(), error.what()));
      result.failed = true;
    }
    results_.push_back(result);
  }
  cluster.take_largest({&signal, 1});
  cluster.gather(results_);
  std::ranges::sort(results_, {}, &Result::run);
  return static_cast<int>(signal);
}

int Sweep::failures() const { return static_cast<int>(std::ranges::count_if(results_, &Result::failed)); }

// The mean, and the sample's deviation.
std::string Sweep::cell(std::span<const Result> runs, std::size_t score) const {
  std::vector<double> values;
  for (const Result& result : runs)
    if (!std::isnan(result.scores[score])) values.push_back(result.scores[score]);
  if (values.empty()) return "-";
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() == 1) return fmt::format("{:.3f}", mean);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return fmt::format("{:.3f} +- {:.3f}", mean, std::sqrt(squares / (count - 1)));
}

std::string Sweep::to_text() const {
  constexpr const char* kRow = "{:>5}{:>8}{:>18}{:>18}{:>18}{:>18}  {}\n";
  std::string text = fmt::format(kRow, "runs", "failed", "ADE m", "FDE m", "Col-I %", "Top-3 ADE m", "settings");
  for (std::size_t c = 0; c < combinations_.size(); ++c) {
    const auto runs = std::span(results_).subspan(c * seeds_.size(), seeds_.size());
    text += fmt::format(kRow, runs.size(), std::ranges::count_if(runs, &Result::failed), cell(runs, 0), cell(runs, 1),
                        cell(runs, 2), cell(runs, 3), fmt::join(combinations_[c], " "));
  }
  return text;
}

std::string Sweep::to_json() const {
  auto runs = nlohmann::json::array();
  for (const Result& result : results_) {
    const auto recipe =
        nlohmann::json::parse(RecipeRequest{base_.recipe.name, assignments_of(result.run)}.resolve().to_json());
    nlohmann::json run = {{"weights", output_of(result.run).string()},
                          {"failed", result.failed},
                          {"settings", {{"seed", recipe.at("seed")}}}};
    for (const std::string& assignment : combinations_[result.run / seeds_.size()]) {
      const std::string name = assignment.substr(0, assignment.find('='));
      run["settings"][name] = recipe.value(name, nlohmann::json());
    }
    for (std::size_t score = 0; score < kScores.size(); ++score) run[kScores[score]] = result.scores[score];
    runs.push_back(std::move(run));
  }
  return nlohmann::json{{"runs", runs}}.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace sanchor
