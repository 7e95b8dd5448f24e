// Training on the CPU. A batch is cut into slices by its contents alone, each slice gets a gradient of its own, and
// these are summed in order. So the weights do not depend on the number of threads.
#include <bit>

#include "layers/cpu_workers.hpp"
#include "layers/optimiser.hpp"

namespace sanchor {
namespace {

class CpuLearner final : public Learner {
 public:
  CpuLearner(const Weights& weights, const LearnerOptions& options)
      : options_(options),
        workers_(cpu_threads(options.device)),
        together_(workers_.size()),
        optimiser_(together_.device, weights, options) {}

  std::string device_name() const override { return cpu_name(workers_.size()); }

  void use(const TrainingScenes& scenes) override { scenes_ = ResidentScenes::on_host(scenes); }

  Totals<float> train(std::span<const AdamStep> steps, std::span<const Draw> draws) override {
    for (std::size_t step = 0; step < steps.size(); ++step) {
      const std::size_t each = draws.size() / steps.size();
      compute_gradient(draws.subspan(step * each, each));
      if (options_.sum_over_ranks) options_.sum_over_ranks(optimiser_.gradient(), optimiser_.gradient_size(), nullptr);
      optimiser_.update(&steps[step]);
    }
    return optimiser_.take_totals();
  }

  std::vector<float> gradient() override { return optimiser_.download_gradient(); }
  LearnerState state() override { return optimiser_.state(); }
  void restore(const LearnerState& state) override { optimiser_.restore(state); }

 private:
  static constexpr Index kSliceRows = 96;  // at most: enough to reuse the weights, few enough to stay in cache
  static constexpr Index kMostSums = 32;   // a larger batch adds several slices to each gradient

  // Into a power of two of about equal slices, which share out evenly among the usual numbers of threads.
  void cut_slices(std::span<const Draw> draws) {
    const Objective& objective = options_.objective;
    const bool all_have_rows = objective.closed_loop || objective.sampled_neighbours == Objective::kAll;
    const auto rows_of = [&](const Draw& draw) {
      return all_have_rows ? draw.people : 1 + objective.sampled_neighbours;
    };
    draws = {draws.begin(), std::ranges::find(draws, 0, &Draw::people)};
    Index total = 0, rows = 0;
    for (const Draw& draw : draws) total += rows_of(draw);
    const auto count = static_cast<Index>(std::bit_ceil<std::uint64_t>((total + kSliceRows - 1) / kSliceRows));
    slices_.clear();
    for (Index first = 0, last = 0, slice = -1; last < std::ssize(draws); ++last) {
      const Index own = (2 * rows + rows_of(draws[last])) * count / (2 * total);  // the one that holds its middle row
      if (own != slice) slices_.emplace_back(), first = last, slice = own;
      slices_.back() = draws.subspan(first, last + 1 - first);
      rows += rows_of(draws[last]);
    }
  }

  void compute_gradient(std::span<const Draw> draws) {
    cut_slices(draws);
    const Index size = optimiser_.gradient_size(), sums = std::clamp<Index>(std::ssize(slices_), 1, kMostSums);
    together_.scratch.rewind();
    float* const further = together_.scratch.take<float>("gradient", (sums - 1) * size);
    workers_.share(sums, [&](CpuWorker& worker, Index sum) {
      float* gradient = sum == 0 ? optimiser_.gradient() : further + (sum - 1) * size;
      std::fill_n(gradient, size, 0.0F);
      for (Index s = sum; s < std::ssize(slices_); s += sums) {
        const std::span<const Draw> slice = slices_[s];
        worker.scratch.rewind();
        const Batch<float> batch =
            assemble_batch(worker.scratch, scenes_, options_.objective, slice.data(), static_cast<int>(slice.size()),
                           slice.back().first + slice.back().people - slice.front().first);
        Backprop<Cpu32>::add(optimiser_.network, worker.scratch, options_.objective, batch, gradient);
      }
    });
    if (sums == 1) return;
    constexpr Index kColumns = 4096;
    workers_.share((size + kColumns - 1) / kColumns, [&](CpuWorker& worker, Index part) {
      const Index first = part * kColumns;
      worker.device.run(ColumnSums<Fp32, float>{optimiser_.gradient() + first,
                                                {further + first, size},
                                                sums - 1,
                                                static_cast<int>(std::min(kColumns, size - first))});
    });
  }

  LearnerOptions options_;
  CpuWorkers workers_;
  CpuWorker together_;
  Optimiser<Cpu32> optimiser_;
  ResidentScenes scenes_;
  std::vector<std::span<const Draw>> slices_;
};

}  // namespace

std::unique_ptr<Learner> make_cpu_learner(const Weights& weights, const LearnerOptions& options) {
  return std::make_unique<CpuLearner>(weights, options);
}

}  // namespace sanchor
