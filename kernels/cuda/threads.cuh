// What every kernel starts from: its launch, its place in the block, teams of lanes, and vector loads and stores.
#pragma once

#include "kernels/cuda/cuda.hpp"
#include "kernels/cuda/ptx.cuh"

namespace sanchor::gpu {

constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;

// Every kernel takes one struct.
template <class Argument>
void start(Gpu& gpu, void (*kernel)(Argument), const Shape& shape, const Argument& argument) {
  static_assert(sizeof(Argument) <= 4096);
  gpu.launch(kernel_address(kernel), shape, &argument);
}

template <class T>
SANCHOR_HD constexpr T divide_up(T count, int each) {
  return (count + each - 1) / each;
}
template <class T>
SANCHOR_HD constexpr T round_up(T count, int each) {
  return divide_up(count, each) * each;
}

SANCHOR_DEVICE int lane_index() { return thread_index() % kWarp; }
SANCHOR_DEVICE int warp_index() { return thread_index() / kWarp; }

SANCHOR_DEVICE void cluster_sync() {
  cluster_arrive();
  cluster_wait();
}

// Half a warp as a team (see Solo), for up to `Slots` anchors. The two halves may diverge.
template <int Slots = kMaxAnchors>
struct Lanes {
  static constexpr int kSize = 16;
  static constexpr int kAnchorsEach = Slots / kSize, kLanesEach = kLanes / kSize;
  int lane = thread_index() % kSize;
  int shift = thread_index() & kSize;
  unsigned mask = 0xFFFFU << shift;

  static SANCHOR_DEVICE int index() { return thread_index() / kSize; }
  SANCHOR_DEVICE bool leads() const { return lane == 0; }
  SANCHOR_DEVICE void sync() const { __syncwarp(mask); }
  // Bit i is lane i's.
  SANCHOR_DEVICE unsigned vote(bool yes) const { return (__ballot_sync(mask, yes) & mask) >> shift; }
  SANCHOR_DEVICE bool any(bool yes) const { return vote(yes) != 0; }
  // How many lower lanes have the same value.
  SANCHOR_DEVICE int rank_among_equals(int value) const {
    return __popc(__match_any_sync(mask, value) >> shift & ((1U << lane) - 1));
  }

  template <class F>
  SANCHOR_DEVICE void each(int width, F f) const {
    for (int column = lane; column < width; column += kSize) f(column);
  }

  template <class F>
  SANCHOR_DEVICE void each_anchor(int slots, F f) const {
    f(0, lane);
    if constexpr (kAnchorsEach > 1)
      if (slots > kSize) f(1, kSize + lane);
  }

  template <class F>
  SANCHOR_DEVICE void each_lane(F f) const {
    f(0, lane);
  }

  template <class Test>
  SANCHOR_DEVICE unsigned lanes_where(Test test) const {
    return vote(test(0));
  }

  // The lanes share the tests, so a crowd's many far candidates cost little.
  template <class Test, class F>
  SANCHOR_DEVICE void each_passing(int first, int last, Test test, F f) const {
    for (; first < last; first += kSize)
      each_bit(vote(first + lane < last && test(first + lane)), [&](int passed) { f(first + passed); });
  }

  template <class T, class Combine>
  SANCHOR_DEVICE T reduce(const T* values, int slots, Combine combine) const {
    T result = values[0];
    if constexpr (kAnchorsEach > 1)
      if (slots > kSize) result = combine(result, values[1]);
#pragma unroll
    for (int apart = kSize / 2; apart > 0; apart /= 2) result = combine(result, __shfl_xor_sync(mask, result, apart));
    return result;
  }
};

// N values that move as one, from or to an address aligned to their size.
template <class T, int N>
struct alignas(N * sizeof(T)) Packet {
  T at[N];
};

template <int N>
using Floats = Packet<float, N>;

// From the bits of N floats, or of N bf16s.
template <int N, int Count>
SANCHOR_DEVICE Floats<N> widen(const Packet<std::uint32_t, Count>& words) {
  Floats<N> values;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const std::uint32_t word = words.at[i * Count / N];
    values.at[i] = __uint_as_float(Count == N ? word : i % 2 ? word & 0xFFFF0000 : word << 16);
  }
  return values;
}

template <int N>
SANCHOR_DEVICE Floats<N> load(const float* from) {
  return *reinterpret_cast<const Floats<N>*>(from);
}

template <int N>
SANCHOR_DEVICE Floats<N> load(const Bf16* from) {
  const auto pairs = *reinterpret_cast<const Packet<std::uint32_t, N / 2>*>(from);
  return widen<N>(pairs);
}

template <int N>
SANCHOR_DEVICE void store(float* to, const Floats<N>& values) {
  *reinterpret_cast<Floats<N>*>(to) = values;
}

template <int N>
SANCHOR_DEVICE void store(Bf16* to, const Floats<N>& values) {
  Packet<std::uint32_t, N / 2> pairs;
#pragma unroll
  for (int i = 0; i < N / 2; ++i) pairs.at[i] = pack_bf16(values.at[2 * i], values.at[2 * i + 1]);
  *reinterpret_cast<decltype(pairs)*>(to) = pairs;
}

template <int N>
SANCHOR_DEVICE void operator+=(Floats<N>& sums, const Floats<N>& values) {
#pragma unroll
  for (int i = 0; i < N; ++i) sums.at[i] += values.at[i];
}

template <int N>
SANCHOR_DEVICE Floats<N> relu(Floats<N> values) {
#pragma unroll
  for (int i = 0; i < N; ++i) values.at[i] = math::relu(values.at[i]);
  return values;
}

// Thread `member` of `members` does its share of `count` values, which fill whole Words.
template <class T>
SANCHOR_DEVICE void share_zeroing(T* to, int count, int member, int members) {
  for (int i = member; i < count / int(sizeof(Words) / sizeof(T)); i += members) reinterpret_cast<Words*>(to)[i] = {};
}

template <class T>
SANCHOR_DEVICE void share_copying(T* shared, const T* global, int count, int member, int members) {
  constexpr int kEach = sizeof(Words) / sizeof(T);
  for (int i = member * kEach; i < count; i += members * kEach) copy_async(shared + i, global + i);
}

}  // namespace sanchor::gpu

// Compiles an operation's launcher for both precisions.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SANCHOR_GPU_KERNEL(Op)                  \
  template void launch(const Op<Mixed>&, Gpu&); \
  template void launch(const Op<Fp32>&, Gpu&)
// NOLINTEND(bugprone-macro-parentheses)
