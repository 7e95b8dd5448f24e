#include <fmt/format.h>

#include "host/base/fail.hpp"
#include "host/runtime/weights_file.hpp"
#include "host/scenes/load.hpp"
#include "host/training/examples.hpp"
#include "tools/bench/interfaces.hpp"
#include "tools/bench/timing.hpp"
#include "tools/command/device_options.hpp"

namespace sanchor::command {
namespace {

struct BenchShape {
  std::string name;
  bool trains;
  int scenes, people;
  double per_square_metre = 0.2;
};

const std::vector<BenchShape>& bench_shapes() {
  static const std::vector<BenchShape> shapes = {{"latency", false, 1, 32},
                                                 {"batch", false, 4096, 16},
                                                 {"train8", true, 8, 16},
                                                 {"train512", true, 512, 16},
                                                 {"crowd", false, 1, 100000, 1}};
  return shapes;
}

class Bench final : public Command {
 public:
  void declare(Parser& parser) override {
    parser.option(
        "names", names_,
        "Workloads (latency, batch, train8, train512, crowd); a kernel's name, or kernels for all; an "
        "interface (cpp, c, cpp-live, c-live, stream, start), or interfaces for all. By default the first four");
    const Option sizes = parser.option("--size", sizes_, "Untrained weights of this size (compact); may be repeated")
                             .one_of({"compact", "paper"});
    parser.option("--weights", weights_, "A trained model instead").excludes(sizes);
    parser.option("--scenes", scenes_, "In place of the workload's number").between(1, 1e7);
    const Option people =
        parser.option("--people", people_, "In each scene, in place of the workload's").between(1, 1e7);
    parser.option("--data", data_, "Take the scenes, evenly, from this store or file; may be repeated")
        .excludes(people);
    parser.option("--modes", modes_, "To forecast").between(1, ModelConfig::kMaxModes).show_default();
    parser.flag("--closed-loop", closed_loop_,
                "Train with the default recipe's whole loss, not by teacher forcing alone");
    parser.option("--seconds", seconds_, "Time each for at least this long").between(0, 3600).show_default();
    parser.flag("--json", json_, "Print one JSON object");
    device_choice_.declare(parser);
  }

  void run() override {
    device_ = device_choice_.resolve();
    machine_ = bench::describe_machine(device_);
    if (!json_) fmt::print("{}", bench::table_heading(machine_));
    std::vector<std::string> interfaces = bench::interface_names(), kernels;
    interfaces.emplace_back("start");
    for (const std::string& name :
         names_.empty() ? std::vector<std::string>{"latency", "batch", "train8", "train512"} : names_) {
      if (const auto shape = std::ranges::find(bench_shapes(), name, &BenchShape::name);
          shape != bench_shapes().end()) {
        each_size([&](const std::string& size, const Weights& weights) { time_workload(*shape, size, weights); });
      } else if (name == "interfaces") {
        for (const std::string& interface : interfaces) time_interface(interface);
      } else if (std::ranges::count(interfaces, name) > 0) {
        time_interface(name);
      } else {
        kernels.push_back(name);
      }
    }
    if (!kernels.empty())
      each_size([&](const std::string& size, const Weights& weights) { time_kernels(kernels, size, weights); });
    if (json_) fmt::print("{}", bench::to_json(results_, machine_));
  }

 private:
  void each_size(const std::function<void(const std::string&, const Weights&)>& time) const {
    if (!weights_.empty()) {
      const Weights weights = load_weights(weights_);
      if (weights.config.is_baseline())
        fail("{}: bench times social-anchors, and this is {}", weights_.string(), weights.config.design->name);
      return time("trained", weights);
    }
    for (const std::string& size : sizes_.empty() ? std::vector<std::string>{"compact"} : sizes_) {
      ModelConfig config;
      config.pool = config.hidden = size == "paper" ? 256 : 128;
      time(size, Weights::initial(config, 0));
    }
  }

  TrainingScenes scenes_for(const BenchShape& shape, const ModelConfig& config) const {
    const Index count = scenes_ > 0 ? scenes_ : shape.scenes;
    if (data_.empty()) {
      TrainingScenes scenes =
          bench::random_walkers(count, people_ > 0 ? people_ : shape.people, shape.per_square_metre);
      if (config.goal > 0) scenes.goals.resize(scenes.offsets.back());
      return scenes;
    }
    std::vector<Recording> recordings = load_recordings(data_, {});
    Index total = 0, seen = 0;
    for (const Recording& recording : recordings) total += std::ssize(recording.scenes);
    Recipe recipe{.model = config};
    if (!shape.trains) recipe.neighbours = Objective::kAll;
    TrainingScenes scenes;
    for (Recording& recording : recordings) {
      // Keeps the middle scene of each of `count` equal runs.
      const auto kept_by = [&](Index scene) { return (2 * scene * count + total) / (2 * total); };
      std::erase_if(recording.scenes,
                    [&](const Scene& /*scene*/) { return ++seen, kept_by(seen) == kept_by(seen - 1); });
      std::erase_if(recording.scenes, [&](const Scene& scene) { return !has_known_future(recording, scene); });
      add_examples(scenes, recording, recording.scenes, recipe);
    }
    if (scenes.size() == 0) fail("--data has no scene with a known future");
    return scenes;
  }

  Objective objective(const ModelConfig& config) const {
    if (closed_loop_ && !config.learns_modes()) fail("--closed-loop needs a model whose move is mean");
    if (closed_loop_) return {};
    return {.likelihood = 1, .closed_loop = false, .neighbour_weight = 1, .sampled_neighbours = Objective::kAll};
  }

  std::unique_ptr<bench::Workload> workload(bool trains, const Weights& weights, const TrainingScenes& scenes) const {
    if (trains) return bench::training_workload(weights, scenes, objective(weights.config), device_);
    if (modes_ > weights.config.modes) fail("--modes: the model has {}", weights.config.modes);
    return bench::forecast_workload(weights, scenes, modes_, device_);
  }

  static std::string shape_of(const TrainingScenes& scenes) {
    return fmt::format("{} x {:.7g}", scenes.size(),
                       std::round(10.0 * double(scenes.offsets.back()) / double(scenes.size())) / 10);
  }

  void time_workload(const BenchShape& shape, const std::string& size, const Weights& weights) {
    const TrainingScenes scenes = scenes_for(shape, weights.config);
    const auto timed = workload(shape.trains, weights, scenes);
    const double error = timed->check();
    add({shape.name, size, shape_of(scenes), bench::time_calls([&] { timed->run(); }, seconds_),
         shape.trains ? bench::training_cost(weights.config, scenes, objective(weights.config))
                      : bench::forecast_cost(weights.config, scenes, modes_),
         error});
  }

  // A kernel is timed inside a forecast or, if only training runs it, a training step.
  void time_kernels(const std::vector<std::string>& names, const std::string& size, const Weights& weights) {
    const bool on_cpu = !chooses_gpu(device_), all = std::ranges::count(names, "kernels") > 0;
    std::vector<std::string> known;
    const auto missing = [&] {
      return std::ranges::find_if(
          names, [&](const std::string& name) { return name != "kernels" && std::ranges::count(known, name) == 0; });
    };
    for (const bool trains : {false, true}) {
      if (!all && missing() == names.end()) break;
      const TrainingScenes scenes = scenes_for({"", trains, on_cpu ? 8 : 512, 16}, weights.config);
      const auto timed = workload(trains, weights, scenes);
      const double error = timed->check();
      for (bench::Result kernel : bench::time_kernels(*timed, seconds_)) {
        if (std::ranges::count(known, kernel.name) > 0) continue;
        known.push_back(kernel.name);
        kernel.size = size, kernel.shape = shape_of(scenes), kernel.error = error;
        // The profile counts a CPU's seconds on each thread.
        for (double& seconds : kernel.seconds) seconds /= on_cpu ? cpu_threads(device_) : 1;
        if (all || std::ranges::count(names, kernel.name) > 0) add(kernel);
      }
    }
    if (missing() != names.end())
      throw UsageError(fmt::format("there is no workload, interface or kernel '{}'; the kernels are {}", *missing(),
                                   fmt::join(known, ", ")));
  }

  void time_interface(const std::string& name) {
    const ForecasterOptions options{weights_, device_.device, device_.precision, device_.threads};
    const std::array<int, 4> usual = {1, 32, 224, 10000};
    const int only = people_ > 0 ? people_ : 32;
    for (const int people : people_ > 0 || name == "start" ? std::span(&only, 1) : std::span<const int>(usual)) {
      const auto time = [&](int calls) {
        return name == "start" ? bench::time_first_forecast(people, calls, options)
                               : bench::time_interface(name, people, calls, options);
      };
      const int calls = static_cast<int>(std::clamp(seconds_ / time(1)[0], 3.0, 1e5));
      add({name, weights_.empty() ? "built-in" : "trained", fmt::format("1 x {}", people), time(calls)});
    }
  }

  void add(const bench::Result& result) {
    results_.push_back(result);
    if (json_) return;
    fmt::print("{}", bench::table_row(result, machine_));
    std::fflush(stdout);
  }

  std::vector<std::string> names_, sizes_;
  std::filesystem::path weights_;
  std::vector<std::filesystem::path> data_;
  int scenes_ = 0, people_ = 0, modes_ = 1;
  double seconds_ = 0.5;
  bool closed_loop_ = false, json_ = false;
  DeviceChoice device_choice_;
  DeviceOptions device_;
  bench::Machine machine_;
  std::vector<bench::Result> results_;
};

const bool bench_enrolled = enrol<Bench>("bench", "Time workloads, kernels and interfaces");

}  // namespace
}  // namespace sanchor::command
