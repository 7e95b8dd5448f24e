// A whole forecast of a scene by a cluster of 8 blocks, with every mode at once.
//
// A block owns an eighth of the rows, for their geometry, pooling, heads and choice, and an eighth of the LSTM's units,
// for all rows. It keeps those units' weights in shared memory, and writes what the others need into theirs. Half of
// its warps apply the rules while the rest encode. Bound by latency: three cluster barriers a step.
#include "kernels/cuda/fused/step.cuh"
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/items.cuh"

namespace sanchor::gpu {
namespace {

constexpr int kBlocks = ForecastByClusters::kBlocks, kClusterRows = kBlocks * kPatchRows;
constexpr int kEncodingWarps = kFusedWarps / 2;

struct ClusterMemory {
  Body<float> crowds[2][kClusterRows];  // by the parity of the step
  Walkers<kPatchRows> own;
  StepWeights weights;  // pointing into shared memory where there was room; `lstm` is this block's part
  Heads heads;
};

// Where the rest of shared memory begins, in bytes. The hidden state has two buffers.
struct ClusterLayout {
  int rows_each;  // a power of two, so that a block's rows lie in one patch
  int most_units;
  int input, hidden, hidden_bytes, cells, heads, rules, spare;

  SANCHOR_HD ClusterLayout(const StepWeights& weights, int rows) : rows_each(1) {
    while (rows_each * kBlocks < rows) rows_each *= 2;
    rows = round_up(rows, kPatchRows);
    most_units = divide_up(weights.hidden_width / kGroupUnits, kBlocks) * kGroupUnits;
    input = round_up(int(sizeof(ClusterMemory)), 16);
    hidden = input + rows * Tile<Bf16>::pitch_for(weights.input_width()) * int(sizeof(Bf16));
    hidden_bytes = rows * Tile<Bf16>::pitch_for(weights.hidden_width) * int(sizeof(Bf16));
    cells = hidden + 2 * hidden_bytes;
    heads = cells + rows * most_units * int(sizeof(float));
    rules = heads + rows_each * kHeadPitch * int(sizeof(float));
    spare = rules + rows_each * kRuleValues * int(sizeof(float));
  }
};

struct ClusterTask {
  ForecastByClusters op;
  int shared_bytes;
};

class ClusterBlock {
 public:
  SANCHOR_DEVICE ClusterBlock(const ForecastByClusters& op, Index first_person, int people)
      : op_(op),
        first_person_(first_person),
        people_(people),
        rows_(people * op.whole.publish.modes),
        layout_(op.whole.weights, rows_),
        first_row_(rank() * layout_.rows_each),
        own_rows_(math::clamp(rows_ - first_row_, 0, layout_.rows_each)) {}

  SANCHOR_DEVICE void run(int shared_bytes) const {
    const WholeForecast& whole = op_.whole;
    keep_weights(shared_bytes);
    start_blank();
    cluster_sync();  // no block writes to another before that has started
#pragma unroll 1
    for (int step = -whole.observed_steps(); step < whole.publish.steps; ++step) {
      if (step == 0) change_lstm();
      face(step);
      __syncthreads();
      if (warp_index() < kEncodingWarps) encode(step);
      cluster_arrive();
      if (warp_index() >= kEncodingWarps) look_around(step);
      cluster_wait();
      recur(step);
      cluster_sync();
      if (step < 0) continue;
      apply_heads(step);
      __syncthreads();
      choose(step);
      cluster_sync();
    }
    const int row = first_row_ + thread_index();
    if (thread_index() < own_rows_)
      whole.publish(row / people_ * whole.publish.people + first_person_ + row % people_, Solo());
  }

 private:
  static SANCHOR_DEVICE int rank() { return static_cast<int>(blockIdx.x % kBlocks); }
  static SANCHOR_DEVICE ClusterMemory& memory() { return *reinterpret_cast<ClusterMemory*>(shared_memory()); }
  static SANCHOR_DEVICE float* floats_at(int offset) { return reinterpret_cast<float*>(shared_memory() + offset); }
  static SANCHOR_DEVICE Body<float>* crowd(int step) { return memory().crowds[step & 1]; }

  SANCHOR_DEVICE const StepWeights& shape() const { return op_.whole.weights; }
  SANCHOR_DEVICE int first_group(int block) const { return block * (shape().hidden_width / kGroupUnits) / kBlocks; }
  SANCHOR_DEVICE int groups() const { return first_group(rank() + 1) - first_group(rank()); }
  SANCHOR_DEVICE int lstm_operands() const { return groups() * kGroup * shape().depth(); }
  SANCHOR_DEVICE const Bf16* own_lstm(int set) const {
    return shape().lstm[set] + first_group(rank()) * kGroup * shape().depth();
  }
  SANCHOR_DEVICE Tile<Bf16> input() const {
    return Tile<Bf16>::by_rows(shared_memory() + layout_.input, shape().input_width());
  }
  SANCHOR_DEVICE Tile<Bf16> hidden_before(int step) const {
    return Tile<Bf16>::by_rows(shared_memory() + layout_.hidden + (step & 1) * layout_.hidden_bytes,
                               shape().hidden_width);
  }

  template <int N>
  static SANCHOR_DEVICE void store_everywhere(Bf16* to, const Floats<N>& values) {
#pragma unroll
    for (int block = 0; block < kBlocks; ++block) store(in_block(to, block), values);
  }

  // Copies what fits into shared memory, the most useful first: each cluster barrier empties L1.
  SANCHOR_DEVICE void keep_weights(int shared_bytes) const {
    int used = layout_.spare;
    const auto keep = [&]<class T>(const T* global, int count) {
      if (!global || used + count * int(sizeof(T)) > shared_bytes) return global;
      T* kept = reinterpret_cast<T*>(shared_memory() + used);
      used += count * int(sizeof(T));
      share_copying(kept, global, count, thread_index(), kFusedThreads);
      return static_cast<const T*>(kept);
    };
    StepWeights weights = shape();
    const int gates = 4 * weights.hidden_width;
    weights.lstm[0] = keep(own_lstm(0), lstm_operands());
    weights.lstm[1] = weights.lstm[0] == own_lstm(0) ? own_lstm(1) : weights.lstm[0];
    weights.coefficients = keep(weights.coefficients, round_up(kRules, 4));
    weights.pool_bias = keep(weights.pool_bias, weights.pool_width);
    weights.motion = keep(weights.motion, weights.motion_rows() * weights.motion_width);
    weights.goal = keep(weights.goal, kFeatures * weights.goal_width);
    weights.head_bias = keep(weights.head_bias, head_width(kAnchorBlock));
    weights.lstm_bias[1] = keep(weights.lstm_bias[1], gates);
    weights.mode_bias = keep(weights.mode_bias, op_.whole.publish.modes * gates);
    weights.lstm_bias[0] = keep(weights.lstm_bias[0], gates);
    if (thread_index() == 0) memory().weights = weights;
#pragma unroll 1
    for (int task = 0; task < kHeadTasks; ++task) {
      Panels<Bf16> panels = Heads::panels_of(shape(), task);
      const int count = kPanel * Heads::depth(shape(), task);
      panels.first = keep(panels.first, count);
      panels.second = task == 2 ? panels.first : keep(panels.second, count);
      if (thread_index() == 0) memory().heads.panels[task] = panels;
    }
  }

  SANCHOR_DEVICE void change_lstm() const {
    if (shape().lstm[1] == shape().lstm[0] || memory().weights.lstm[1] == own_lstm(1)) return;
    share_copying(reinterpret_cast<Bf16*>(shared_memory() + layout_.spare), own_lstm(1), lstm_operands(),
                  thread_index(), kFusedThreads);
    wait_for_copies();
  }

  SANCHOR_DEVICE void start_blank() const {
    const int i = thread_index(), step = -op_.whole.observed_steps();
    memory().own.fetch_anchors(shape());
    share_zeroing(shared_memory() + layout_.input, layout_.heads - layout_.input, i, kFusedThreads);
    if (i < people_) crowd(step)[i] = seen_body(op_.whole, first_person_ + i, step);
    if (i < own_rows_) memory().own.frames[i] = {}, memory().own.spans[i] = {0, people_, (first_row_ + i) % people_};
    wait_for_copies();
  }

  SANCHOR_DEVICE void face(int step) const {
    const int own = warp_index();
    if (own >= own_rows_ || lane_index() >= FusedTeam::kSize) return;
    if (step <= 0 && FusedTeam().leads()) memory().own.selves[own] = crowd(step)[(first_row_ + own) % people_];
    FusedTeam().sync();
    memory().own.face(own, crowd(step), shape());
  }

  // A warp makes a row's embeddings, or a slab of its pooled vector. With so few rows, gathering reads the least.
  SANCHOR_DEVICE void encode(int step) const {
    const StepWeights& weights = memory().weights;
    const int slabs = divide_up(shape().pool_width, kGatherWidth);
#pragma unroll 1
    for (int task = warp_index(); task < own_rows_ * (slabs + 1); task += kEncodingWarps) {
      const int own = task % own_rows_, slab = task / own_rows_, column = slab * kGatherWidth + 4 * lane_index();
      if (slab < slabs) {
        const int quad = math::min(column, shape().pool_width - 4);
        const Floats<4> pooled =
            gather_pooled<Bf16>({op_.table_rows + quad, shape().pool_width}, weights.pool_bias + quad,
                                memory().own.sight(own, crowd(step)), shape().grid, 0);
        if (column < shape().pool_width)
          store_everywhere(input().at(first_row_ + own, shape().embed_width() + column), pooled);
        continue;
      }
      const Vec<float>* goal =
          op_.whole.goals ? op_.whole.goals + first_person_ + memory().own.spans[own].self : nullptr;
#pragma unroll 1
      for (int unit = 4 * lane_index(); unit < shape().embed_width(); unit += kGatherWidth)
        store_everywhere(input().at(first_row_ + own, unit), memory().own.embed(own, weights, goal, unit));
    }
  }

  // The other warps fetch the next frame while observing, and apply the rules while forecasting.
  SANCHOR_DEVICE void look_around(int step) const {
    const int i = thread_index() - kEncodingWarps * kWarp, own = i / FusedTeam::kSize;
    if (step < 0 && i < people_) crowd(step + 1)[i] = seen_body(op_.whole, first_person_ + i, step + 1);
    if (step >= 0 && own < own_rows_)
      memory().own.apply_rules(floats_at(layout_.rules) + own * kRuleValues, own, crowd(step), shape());
  }

  // A warp takes 16 rows of 8 units.
  SANCHOR_DEVICE void recur(int step) const {
    const StepWeights& weights = memory().weights;
    const int patches_down = divide_up(rows_, kPatchRows), inputs = shape().input_width();
#pragma unroll 1
    for (int task = warp_index(); task < patches_down * groups(); task += kFusedWarps) {
      const int first = task % patches_down * kPatchRows, group = task / patches_down;
      const auto panels = Panels<Bf16>::of(weights.lstm[step >= 0], shape().depth(), groups() * kGroup, group);
      Patch patch[1] = {};
      multiply<4>(patch, input().from(first, 0), panels, inputs);
      multiply<4>(patch, hidden_before(step).from(first, 0), panels.from(inputs), shape().hidden_width);
      const int unit = patch_unit(first_group(rank()) + group);
      float* cells = floats_at(layout_.cells) + (task * kWarp + lane_index()) * 4;
      each_row<1>([&](int /*p*/, int half, int row) {
        row += first;
        if (row >= rows_) return;
        add_lstm_biases(patch[0], half, weights, step, row / people_, unit);
        UnitPair<Bf16> pair(patch[0], half, load<2>(cells + 2 * half));
        if (crowd(step)[row % people_].present()) {
          store(cells + 2 * half, pair.cell);
        } else {
          pair.hidden = load<2>(hidden_before(step).at(row, unit));
        }
        store_everywhere(hidden_before(step + 1).at(row, unit), pair.hidden);
      });
    }
  }

  SANCHOR_DEVICE void apply_heads(int step) const {
    const int task = warp_index(), first = first_row_ / kPatchRows * kPatchRows;
    if (task >= kHeadTasks || own_rows_ == 0) return;
    Patch patch[1] = {};
    multiply<4>(patch, task == 2 ? input().from(first, shape().embed_width()) : hidden_before(step + 1).from(first, 0),
                memory().heads.panels[task], Heads::depth(shape(), task));
    Heads::write(floats_at(layout_.heads), patch, task, memory().weights.head_bias, first_row_ - first, own_rows_);
  }

  // Everyone sees mode 0 of the others.
  SANCHOR_DEVICE void choose(int step) const {
    const int own = warp_index(), row = first_row_ + own;
    if (own >= own_rows_ || lane_index() >= FusedTeam::kSize) return;
    memory().own.choose(own, op_.whole, memory().weights, floats_at(layout_.rules) + own * kRuleValues,
                        floats_at(layout_.heads) + own * kHeadPitch, first_person_ + row % people_, row / people_,
                        step);
    FusedTeam().sync();
    if (row < people_ && lane_index() < kBlocks)
      *in_block(crowd(step + 1) + row, lane_index()) = memory().own.selves[own];
  }

  const ForecastByClusters& op_;
  Index first_person_;
  int people_, rows_;
  ClusterLayout layout_;
  int first_row_, own_rows_;
};

__global__ void __launch_bounds__(kFusedThreads, 1) clusters_kernel(const __grid_constant__ ClusterTask task) {
  if constexpr (kCompilesHopper) {
    const WholeForecast& whole = task.op.whole;
    const Index scene = blockIdx.x / kBlocks, people = whole.offsets[scene + 1] - whole.offsets[scene];
    if (people * whole.publish.modes > task.op.most_rows) return refuse_scene(whole, scene);
    if (people > 0)
      ClusterBlock(task.op, whole.offsets[scene] - whole.offsets[0], static_cast<int>(people)).run(task.shared_bytes);
  }
}

struct UnpackTable {
  static constexpr int kTeam = 1;
  Bf16* rows;
  const Bf16* packed;
  int depth, width;

  SANCHOR_HD Index size() const { return Index{depth} * width; }
  SANCHOR_DEVICE void operator()(Index i, Solo /*team*/) const {
    rows[i] = packed[packed_index<Bf16>(static_cast<int>(i / width), static_cast<int>(i % width), depth)];
  }
};

}  // namespace

int ForecastByClusters::capacity(const Card& card, const StepWeights& weights) {
  int rows = card.hopper ? kClusterRows : 0;
  while (rows > 0 && ClusterLayout(weights, rows).spare > card.shared_bytes) rows -= kPatchRows;
  return rows;
}

void ForecastByClusters::unpack_table(Bf16* table_rows, const StepWeights& weights, Gpu& gpu) {
  launch_items(UnpackTable{table_rows, weights.table, weights.grid.inputs(), weights.pool_width}, gpu);
}

void launch(const ForecastByClusters& op, Gpu& gpu) {
  const int shared_bytes = gpu.card().shared_bytes;
  start(gpu, clusters_kernel, {op.whole.scenes * kBlocks, kFusedThreads, shared_bytes, kBlocks}, {op, shared_bytes});
}

}  // namespace sanchor::gpu
