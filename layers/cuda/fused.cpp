#include "layers/cuda/fused.hpp"

namespace sanchor {
namespace {

gpu::StepWeights step_weights(const Network<Cuda<Mixed>>& network) {
  const Layout& layout = network.layout;
  return {.motion = network.at(layout.motion),
          .goal = network.at(layout.goal),
          .pool_bias = network.at(layout.pool_bias),
          .mode_bias = network.at(layout.mode_bias),
          .head_bias = network.at(layout.head_bias),
          .coefficients = network.at(layout.coefficients),
          .lstm_bias = {network.at(layout.lstm_bias[0]), network.at(layout.lstm_bias[1])},
          .lstm = {network.lstm[0].weights, network.lstm[1].weights},
          .table = network.pool_table,
          .head = network.head,
          .social = network.social,
          .anchors = network.anchors,
          .grid = network.config.grid<float>(),
          .motion_width = layout.motion_width,
          .goal_width = layout.goal_width,
          .pool_width = layout.pool_width,
          .hidden_width = layout.hidden_width,
          .rule_mask = network.rule_mask,
          .bound_m = static_cast<float>(network.config.residual_bound_m),
          .move = network.config.move,
          .sees_turns = network.config.sees_turns,
          .takes_cues = network.config.cues};
}

}  // namespace

FusedForecasts::FusedForecasts(Cuda<Mixed>& device, const Network<Cuda<Mixed>>& network)
    : device_(device),
      memory_(device),
      scratch_(device),
      weights_(step_weights(network)),
      has_regions_(network.config.learns_modes()) {
  if (network.config.is_baseline() || network.layout.slots != kAnchorBlock || switched_off("SANCHOR_FUSED")) return;
  cluster_rows_ = gpu::ForecastByClusters::capacity(device.card(), weights_);
  if (cluster_rows_ > 0) {
    table_rows_ = memory_.take<Bf16>("packed weights", network.layout.pool.size());
    gpu::ForecastByClusters::unpack_table(table_rows_, weights_, device);
  }
  plan_ = gpu::TilePlan::of(device.card(), weights_);
  for (int set = 0; set < 2 && plan_.stages > 0; ++set) {
    streams_[set] = streams_[0];
    if (set == 1 && !network.config.separate_decoder) continue;
    streams_[set] = memory_.take<Bf16>("packed weights", plan_.stages * gpu::TilePlan::kStageOperands);
    plan_.pack_stream(streams_[set], weights_, set, device);
  }
  device.finish();
}

Index FusedForecasts::largest_scene() const { return std::max(cluster_rows_, plan_.rows); }

gpu::WholeForecast FusedForecasts::whole(const ForecastJob& job) {
  scratch_.rewind();
  auto* positions = scratch_.take<Vec<float>>("paths", (job.steps + 1) * job.people * job.modes);
  auto* summaries = scratch_.take<Summary<float>>("summaries", job.people * job.modes);
  return {weights_,
          job.scenes,
          job.offsets,
          job.tracks,
          job.goals,
          job.plans,
          job.frames,
          positions,
          summaries,
          {job.paths, job.probabilities, job.regions, positions, summaries, job.people, job.modes, job.steps,
           has_regions_}};
}

bool FusedForecasts::try_to_queue(const ForecastJob& job) {
  const int multiprocessors = device_.card().multiprocessors;
  const Index largest = std::min(job.largest_scene, job.people);
  const bool few = job.scenes * gpu::ForecastByClusters::kBlocks <= 2 * multiprocessors;
  if (few && largest * job.modes <= cluster_rows_) {
    device_.run(gpu::ForecastByClusters{whole(job), table_rows_, cluster_rows_});
    return true;
  }
  // A block takes the modes one after another, so with few scenes the layers, which spread them out, have less to do.
  if (largest > plan_.rows || (few && job.modes > 1)) return false;
  const int blocks = static_cast<int>(std::min<Index>(job.scenes, multiprocessors));
  const Index rows = Index{blocks} * plan_.rows, units = 2 * rows * weights_.hidden_width;
  const Index rows_with_modes = job.modes > 1 ? rows : 0;
  device_.run(gpu::ForecastByTiles{whole(job),
                                   plan_,
                                   {streams_[0], streams_[1]},
                                   blocks,
                                   scratch_.take<Bf16>("lstm state", units),
                                   scratch_.take<float>("lstm state", units),
                                   scratch_.take<Frame<float>>("frames", rows_with_modes),
                                   scratch_.take<Body<float>>("bodies", rows_with_modes * job.steps)});
  return true;
}

}  // namespace sanchor
