// Whole forecasts of many scenes. Each multiprocessor has one block, which takes its share of the people a tile at a
// time: as many whole scenes as fit in 128 rows, or 64 on a card with little shared memory.
//
// The tile is the LSTM's input and hidden state, and never leaves shared memory. Its front also holds, in turn, the
// pooling grids and the heads' outputs. Modes run one after another, each against mode 0's path. Bound by the weights'
// trip from L2 and the tensor cores in the products, and by arithmetic in the rules.
#include "kernels/cuda/fused/multipliers.cuh"
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/items.cuh"

namespace sanchor::gpu {
namespace {

constexpr int kMostTileRows = 128, kMostPoolWidth = 256;  // the pooled vector is made in one round

// How many of these scenes, from the first, have no more than `people` between them.
SANCHOR_DEVICE Index scenes_within(const Index* offsets, Index scenes, Index people) {
  return last_at_most(scenes + 1, [&](Index s) { return offsets[s]; }, offsets[0] + people);
}

// The scenes in a block's tile. They are in shared memory to spare registers.
struct TileScenes {
  Index first, count, end;  // `end` is that of the block's share
  Index first_person;
  int people;

  // A scene that is too large comes alone.
  SANCHOR_DEVICE void advance(const Index* offsets, int rows) {
    first += count;
    if (first == end) return;
    count = math::max<Index>(1, scenes_within(offsets + first, end - first, rows));
    first_person = offsets[first] - offsets[0];
    people = static_cast<int>(math::min<Index>(offsets[first + count] - offsets[first], rows + 1));
  }
};

struct alignas(128) TileMemory {
  Body<float> crowd[kMostTileRows];
  Walkers<kMostTileRows> walkers;
  TileScenes scenes;
};

template <class Multiplier>
class TileBlock {
 public:
  SANCHOR_DEVICE explicit TileBlock(const ForecastByTiles& op)
      : op_(op), multiplier_(op, shared_memory() + sizeof(TileMemory)) {}

  SANCHOR_DEVICE void run() {
    const WholeForecast& whole = op_.whole;
    memory().walkers.fetch_anchors(weights());
    TileScenes& tile = memory().scenes;
    if (thread_index() == 0) tile = {first_scene_of(blockIdx.x), 0, first_scene_of(blockIdx.x + 1)};
    do {
      if (thread_index() == 0) tile.advance(whole.offsets, rows());
      __syncthreads();
      if (tile.first == tile.end) return;
      if (people() > rows()) {
        refuse_scene(whole, tile.first);
      } else if (people() > 0) {
        start_blank(whole.offsets + tile.first, tile.count);
        forecast();
      }
      __syncthreads();
    } while (true);
  }

 private:
  static SANCHOR_DEVICE TileMemory& memory() { return *reinterpret_cast<TileMemory*>(shared_memory()); }
  static SANCHOR_DEVICE std::byte* tile_bytes() {
    return shared_memory() + sizeof(TileMemory) + Multiplier::kSharedBytes;
  }
  static SANCHOR_DEVICE int people() { return memory().scenes.people; }
  static SANCHOR_DEVICE Index first_person() { return memory().scenes.first_person; }

  SANCHOR_DEVICE const StepWeights& weights() const { return op_.whole.weights; }
  SANCHOR_DEVICE int rows() const { return std::is_same_v<Multiplier, Streamed> ? Streamed::kRows : op_.plan.rows; }
  SANCHOR_DEVICE int units() const { return rows() * weights().hidden_width; }
  SANCHOR_DEVICE Tile<Bf16> front() const { return Tile<Bf16>::by_runs(tile_bytes(), rows()); }
  SANCHOR_DEVICE Tile<Bf16> input() const { return front().from(0, op_.plan.front - weights().input_width()); }
  SANCHOR_DEVICE Tile<Bf16> pooled() const { return front().from(0, op_.plan.front - weights().pool_width); }
  SANCHOR_DEVICE Tile<Bf16> hidden() const { return front().from(0, op_.plan.front); }
  // Where this block keeps its state after a step.
  SANCHOR_DEVICE int state_after(int step) const { return (2 * static_cast<int>(blockIdx.x) + (step >= 0)) * units(); }

  SANCHOR_DEVICE Index first_scene_of(Index block) const {
    const WholeForecast& whole = op_.whole;
    const Index person = block * whole.publish.people / op_.blocks;
    return person == 0 ? 0 : 1 + scenes_within(whole.offsets, whole.scenes, person - 1);
  }

  SANCHOR_DEVICE void start_blank(const Index* offsets, Index scenes) {
    const int row = thread_index();
    if (row < people()) {
      const Index scene = scenes_within(offsets, scenes, row);
      memory().walkers.spans[row] = {int(offsets[scene] - offsets[0]), int(offsets[scene + 1] - offsets[0]), row};
      memory().walkers.frames[row] = {};
    }
    share_zeroing(hidden().data, units(), row, kFusedThreads);
    share_zeroing(op_.hidden + state_after(-1), 2 * units(), row, kFusedThreads);
    share_zeroing(op_.cells + state_after(-1), units(), row, kFusedThreads);
  }

  SANCHOR_DEVICE void forecast() {
    const Publish<Mixed>& publish = op_.whole.publish;
    int step = -op_.whole.observed_steps();
    multiplier_.begin_tile(step >= 0);
#pragma unroll 1
    for (int mode = 0; mode < publish.modes; ++mode, step = 0) {
#pragma unroll 1
      for (; step < publish.steps; ++step) {
        const bool last = step + 1 == publish.steps && mode + 1 == publish.modes;
        multiplier_.begin_step(step >= 0, last ? -1 : step + 1 >= 0);
        place(mode, step);
        encode();
        recur(mode, step);
        if (step >= 0) choose(mode, step);
      }
    }
#pragma unroll 1
    for (int i = thread_index(); i < people() * publish.modes; i += kFusedThreads)
      publish(i / people() * publish.people + first_person() + i % people(), Solo());
  }

  SANCHOR_DEVICE void fetch_hidden(int step) const {
    share_copying(hidden().data, op_.hidden + state_after(step), units(), thread_index(), kFusedThreads);
  }

  // Gives each row its body, the crowd that it sees and its heading. A further mode starts where observing ended.
  SANCHOR_DEVICE void place(int mode, int step) const {
    auto& walkers = memory().walkers;
    const int row = thread_index();
    if (step == 0 && mode > 0) fetch_hidden(-1);
    if (row < people()) {
      if (step <= 0) walkers.selves[row] = seen_body(op_.whole, first_person() + row, step);
      memory().crowd[row] = walkers.selves[row];
      if (step >= 0 && op_.history) {
        Frame<float>& observed = op_.frames[blockIdx.x * rows() + row];
        Body<float>& in_mode_0 = op_.history[(Index{blockIdx.x} * op_.whole.publish.steps + step) * rows() + row];
        if (mode == 0) {
          in_mode_0 = walkers.selves[row];
          if (step == 0) observed = walkers.frames[row];
        } else {
          memory().crowd[row] = in_mode_0;
          if (step == 0) walkers.frames[row] = observed;
        }
      }
    }
    __syncthreads();
#pragma unroll 1
    for (int own = FusedTeam::index(); own < people(); own += kFusedTeams) walkers.face(own, memory().crowd, weights());
  }

  SANCHOR_DEVICE void encode() {
    auto& walkers = memory().walkers;
    const Matrix table{weights().table, round_up(weights().grid.inputs(), kSlice), weights().pool_width};
    Patch patches[4] = {};
#pragma unroll 1
    for (int k = 0; k < table.depth; k += op_.plan.front) {
      const int count = math::min(op_.plan.front, table.depth - k);
      share_zeroing(front().data, rows() * count, thread_index(), kFusedThreads);
      __syncthreads();
#pragma unroll 1
      for (int row = FusedTeam::index(); row < people(); row += kFusedTeams)
        fill_grid(front().from(row, 0), k, count, walkers.sight(row, memory().crowd), weights().grid, 0, FusedTeam());
      multiplier_.publish();
      multiplier_.multiply(patches, front(), people(), table, 0, k, count);
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int p = i / 2, panel = i % 2;
      const Spot spot = multiplier_.spot(0, p);
      const int column = spot.group * kGroup + patch_column(panel);
      if (column >= table.width) continue;
      const Floats<4> bias = load<4>(weights().pool_bias + column);
      each_row<1>([&](int /*p*/, int half, int row) {
        add_to_quad(patches[p], half, panel, bias);
        store(pooled().at(spot.row + row, column), relu(quad_of(patches[p], half, panel)));
      });
    }
    const int row = thread_index() / 2 & (rows() - 1), stride = 4 * kFusedThreads / rows();
    const Vec<float>* goal = op_.whole.goals ? op_.whole.goals + first_person() + row : nullptr;
#pragma unroll 1
    for (int unit = thread_index() / (2 * rows()) * 8 + thread_index() % 2 * 4;
         row < people() && unit < weights().embed_width(); unit += stride)
      store(input().at(row, unit), walkers.embed(row, weights(), goal, unit));
    wait_for_copies();
    multiplier_.publish();
  }

  // The tile's hidden state is read until the last round, so the new one comes back through L2.
  SANCHOR_DEVICE void recur(int mode, int step) {
    const Matrix lstm{weights().lstm[step >= 0], weights().depth(), 4 * weights().hidden_width};
#pragma unroll 1
    for (int first = 0; first * kGroup < lstm.width; first += multiplier_.groups_each_round()) {
      Patch patches[4] = {};
      multiplier_.multiply(patches, input(), people(), lstm, first, 0, lstm.depth);
      const auto each_patch = [&](auto f) {
#pragma unroll
        for (int p = 0; p < 4; ++p) {
          const Spot spot = multiplier_.spot(first, p);
          if (spot.row < people() && spot.group * kGroup < lstm.width)
            f(p, spot, (spot.group * rows() + spot.row) * kGroupUnits + 4 * lane_index());
        }
      };
      Floats<4> cells[4] = {};
      each_patch([&](int p, Spot /*spot*/, int own) { cells[p] = load<4>(op_.cells + (state_after(step - 1) + own)); });
      each_patch([&](int p, Spot spot, int own) {
        const int unit = patch_unit(spot.group);
        const auto next = Tile<Bf16>::by_runs(op_.hidden + state_after(step), rows());
        each_row<1>(
            [&](int /*p*/, int half, int /*row*/) { add_lstm_biases(patches[p], half, weights(), step, mode, unit); });
        each_row<1>([&](int /*p*/, int half, int row) {
          row += spot.row;
          float* cell = cells[p].at + 2 * half;
          UnitPair<Bf16> pair(patches[p], half, {{cell[0], cell[1]}});
          if (row < people() && memory().walkers.selves[row].present()) {
            cell[0] = pair.cell.at[0], cell[1] = pair.cell.at[1];
          } else {
            pair.hidden = load<2>(hidden().at(row, unit));
          }
          store(next.at(row, unit), pair.hidden);
        });
        store(op_.cells + (state_after(step) + own), cells[p]);
      });
    }
    __syncthreads();
    fetch_hidden(step);
  }

  SANCHOR_DEVICE void choose(int mode, int step) const {
    auto* heads = reinterpret_cast<float*>(tile_bytes());
    const int task = warp_index() % kHeadTasks, first = warp_index() / kHeadTasks * 2 * kPatchRows;
    Patch patches[2] = {};
    wait_for_copies();
    __syncthreads();
    if (first < people())
      multiply<4>(patches, (task == 2 ? pooled() : hidden()).from(first, 0), Heads::panels_of(weights(), task),
                  Heads::depth(weights(), task));
    __syncthreads();
    if (first < people())
      Heads::write(heads + first * kHeadPitch, patches, task, weights().head_bias, 0, people() - first);
    __syncthreads();
    float* rules = heads + rows() * kHeadPitch + FusedTeam::index() * kRuleValues;
#pragma unroll 1
    for (int row = FusedTeam::index(); row < people(); row += kFusedTeams) {
      memory().walkers.apply_rules(rules, row, memory().crowd, weights());
      FusedTeam().sync();
      memory().walkers.choose(row, op_.whole, weights(), rules, heads + row * kHeadPitch, first_person() + row, mode,
                              step);
    }
    __syncthreads();
  }

  const ForecastByTiles& op_;
  Multiplier multiplier_;
};

template <class Multiplier>
__global__ void __launch_bounds__(kFusedThreads, 1) tiles_kernel(const __grid_constant__ ForecastByTiles op) {
  if constexpr (kCompilesHopper || std::is_same_v<Multiplier, Direct>) TileBlock<Multiplier>(op).run();
}

// One side's stages of one call of Streamed::multiply, with zeros beyond the matrix's width.
struct StreamRun {
  static constexpr int kTeam = 1;
  Bf16* stream;
  Matrix matrix;
  int first_column, k, count;

  SANCHOR_HD Index size() const { return Index{count} * Streamed::kSlab; }
  SANCHOR_DEVICE void operator()(Index i, Solo /*team*/) const {
    const int own = static_cast<int>(i % Streamed::kSlab), deep = static_cast<int>(i / Streamed::kSlab);
    *Tile<Bf16>::by_runs(stream, Streamed::kSlab).at(own / kPanel * kPanel + tensor_column(own % kPanel), deep) =
        first_column + own < matrix.width
            ? matrix.packed[packed_index<Bf16>(k + deep, first_column + own, matrix.depth)]
            : Bf16(0);
  }
};

// Calls f(run, its first stage) in the order in which a step multiplies, and returns the number of stages.
template <class F>
int each_run(const StepWeights& weights, int set, int front, F f) {
  int stage = 0;
  const auto across = [&](Matrix matrix, int k, int count) {
    for (int column = 0; column < matrix.width; column += Streamed::kSlab, stage += count / Streamed::kStageDepth)
      f(StreamRun{nullptr, matrix, column, k, count}, stage);
  };
  const int inputs = weights.grid.inputs();
  for (int k = 0; k < inputs; k += front)
    across({weights.table, inputs, weights.pool_width}, k, math::min(front, inputs - k));
  across({weights.lstm[set], weights.depth(), 4 * weights.hidden_width}, 0, weights.depth());
  return stage;
}

}  // namespace

TilePlan TilePlan::of(const Card& card, const StepWeights& weights) {
  TilePlan plan;
  if (weights.pool_width > kMostPoolWidth) return plan;
  for (plan.rows = kMostTileRows; plan.rows > 0; plan.rows -= 64) {
    const int column_bytes = plan.rows * int(sizeof(Bf16));
    const int choice_bytes = (plan.rows * kHeadPitch + kFusedTeams * kRuleValues) * int(sizeof(float));
    plan.front =
        round_up(math::max(weights.input_width(), divide_up(choice_bytes, column_bytes)), Streamed::kStageDepth);
    plan.shared_bytes = int(sizeof(TileMemory)) + (plan.front + weights.hidden_width) * column_bytes;
    if (plan.shared_bytes <= card.shared_bytes) break;
  }
  if (!card.hopper || plan.rows != Streamed::kRows || plan.shared_bytes + Streamed::kSharedBytes > card.shared_bytes ||
      weights.depth() % Streamed::kStageDepth != 0 || weights.grid.inputs() % Streamed::kStageDepth != 0)
    return plan;
  const int stages = each_run(weights, 0, plan.front, [&](const StreamRun& run, int first) {
    for (int stage = first; stage < math::min(kMostStages, first + run.count / Streamed::kStageDepth); ++stage)
      plan.sides[stage / 32] |= unsigned(run.first_column / Streamed::kSlab % 2) << stage % 32;
  });
  if (stages >= Streamed::kSlots && stages <= kMostStages)
    plan.stages = stages, plan.shared_bytes += Streamed::kSharedBytes;
  return plan;
}

void TilePlan::pack_stream(Bf16* stream, const StepWeights& weights, int set, Gpu& gpu) const {
  each_run(weights, set, front, [&](StreamRun run, int first) {
    run.stream = stream + first * kStageOperands;
    launch_items(run, gpu);
  });
}

void launch(const ForecastByTiles& op, Gpu& gpu) {
  start(gpu, op.plan.stages > 0 ? tiles_kernel<Streamed> : tiles_kernel<Direct>,
        {op.blocks, kFusedThreads, op.plan.shared_bytes}, op);
}

}  // namespace sanchor::gpu
