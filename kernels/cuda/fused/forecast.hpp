// Whole forecasts in one launch, in bf16. People interact only within their scene, so a block or a cluster that owns
// whole scenes takes them through every step with no help from the rest of the grid.
#pragma once

#include "kernels/cuda/cuda.hpp"

namespace sanchor::gpu {

// What the operations of one step read. The matrices are packed as for those operations.
struct StepWeights {
  const float *motion, *goal, *pool_bias, *mode_bias, *head_bias, *coefficients;
  const float* lstm_bias[2];  // to observe and to forecast
  const Bf16* lstm[2];
  const Bf16 *table, *head, *social;
  const AnchorSet<float>* anchors;  // with kAnchorBlock slots
  Grid<float> grid;
  int motion_width, goal_width, pool_width, hidden_width;
  unsigned rule_mask;
  float bound_m;
  Move move;
  bool sees_turns, takes_cues;

  SANCHOR_HD int motion_rows() const { return kFeatures + (takes_cues ? kCues : 0); }
  SANCHOR_HD int embed_width() const { return motion_width + goal_width; }
  SANCHOR_HD int input_width() const { return embed_width() + pool_width; }
  SANCHOR_HD int depth() const { return input_width() + hidden_width; }
};

struct WholeForecast {
  StepWeights weights;
  Index scenes;
  const Index* offsets;      // [scenes + 1]; the first need not be 0
  const Vec<float>* tracks;  // [people][frames]
  const Vec<float>* goals;   // [people], or null
  const Vec<float>* plans;   // [people][steps], or null
  int frames;
  Vec<float>* positions;      // what `publish` reads
  Summary<float>* summaries;  // likewise
  Publish<Mixed> publish;

  SANCHOR_HD int observed_steps() const { return math::max(0, frames - 2); }

  Cost cost() const {
    const double people = publish.people, forecast = people * publish.modes * publish.steps;
    const double lstm = 4.0 * weights.depth() * weights.hidden_width;
    const double heads = kAnchorBlock * (kSigmaX * weights.hidden_width + weights.pool_width);
    const double operands = lstm + heads + double(weights.grid.inputs()) * weights.pool_width;
    return {2 * (people * observed_steps() * lstm + forecast * (lstm + heads)),
            operands * sizeof(Bf16) + (people * frames + forecast) * sizeof(Vec<float>)};
  }
};

// For latency: a cluster of blocks for each scene. It needs Hopper.
struct ForecastByClusters {
  static constexpr const char* kName = "forecast_by_clusters";
  static constexpr int kBlocks = 8;
  WholeForecast whole;
  const Bf16* table_rows;  // [grid.inputs()][pool_width]
  int most_rows;           // from `capacity`

  // The most people x modes that a scene may have; 0 if the card or the model rules this kernel out.
  static int capacity(const Card& card, const StepWeights& weights);
  static void unpack_table(Bf16* table_rows, const StepWeights& weights, Gpu& gpu);
};

// How ForecastByTiles lays out a model on a card.
struct TilePlan {
  static constexpr int kStageOperands = 64 * 128, kMostStages = 256;
  int rows = 0;   // the most people in a tile, and so in a scene; 0 if the model is too wide
  int front = 0;  // the tile's columns before the hidden state
  int shared_bytes = 0;
  int stages = 0;                              // of a step's weights, if they are streamed to wgmma; otherwise 0
  std::uint32_t sides[kMostStages / 32] = {};  // bit s: which half of the warps multiplies by stage s

  static TilePlan of(const Card& card, const StepWeights& weights);
  // Lays out a step's weights in the order of use: [stages][kStageOperands].
  void pack_stream(Bf16* stream, const StepWeights& weights, int set, Gpu& gpu) const;
};

// For throughput: each block takes its share of the scenes, a tile at a time.
struct ForecastByTiles {
  static constexpr const char* kName = "forecast_by_tiles";
  WholeForecast whole;
  TilePlan plan;
  const Bf16* streams[2];
  int blocks;
  // Each block's own, which stay in L2.
  Bf16* hidden;          // [blocks][2][plan.rows x hidden_width]: after observing, and the latest
  float* cells;          // the same
  Frame<float>* frames;  // [blocks][plan.rows], after observing
  Body<float>* history;  // [blocks][steps][plan.rows], of mode 0; null with one mode
};

void launch(const ForecastByClusters& op, Gpu& gpu);
void launch(const ForecastByTiles& op, Gpu& gpu);

inline Cost cost(const ForecastByClusters& op) { return op.whole.cost(); }
inline Cost cost(const ForecastByTiles& op) { return op.whole.cost(); }

}  // namespace sanchor::gpu
