// What all operations share. An operation is a plain struct of shapes and device pointers, which `device.run(op)` runs.
//
// An *item operation* also carries its body, written once for both devices: `size()` independent items, each worked by
// a team of threads through `operator()(item, team)`. On the GPU a team is `kTeam` lanes of a warp. On the CPU it is
// one thread, whose `each` loops become vector code. The other operations multiply matrices, reduce or sort, and each
// device has its own kernels for them.
#pragma once

#include "kernels/math/anchors.hpp"

#if defined(__clang__) || defined(__CUDACC__)
#define SANCHOR_INDEPENDENT
#else
#define SANCHOR_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace sanchor {

// `Real` is the type of geometry, accumulators and master weights; `Operand` that of what matrices multiply.
template <class RealType, class OperandType>
struct Numbers {
  using Real = RealType;
  using Operand = OperandType;
};
using Fp64 = Numbers<double, double>;
using Fp32 = Numbers<float, float>;
using Mixed = Numbers<float, Bf16>;

// Every layer width is a multiple of this.
constexpr int kWidthBlock = 16;
// A team looks at this many neighbours at once.
constexpr int kLanes = 16;

// Rows that lie `pitch` elements apart. A null `data` means "not given".
template <class T>
struct Rows {
  T* data = nullptr;
  Index pitch = 0;

  SANCHOR_HD T* operator[](Index row) const { return data + row * pitch; }
  SANCHOR_HD explicit operator bool() const { return data != nullptr; }
  SANCHOR_HD operator Rows<const T>() const { return {data, pitch}; }
  SANCHOR_HD Rows from(Index row, int column = 0) const { return {data + row * pitch + column, pitch}; }
};

// The team of one thread. A device's own teams have the same members.
struct Solo {
  static constexpr int kSize = 1;
  static constexpr int kAnchorsEach = kMaxAnchors / kSize, kLanesEach = kLanes / kSize;

  SANCHOR_HD bool leads() const { return true; }
  SANCHOR_HD void sync() const {}
  SANCHOR_HD bool any(bool yes) const { return yes; }

  // Calls f(column) for this thread's share of `width` columns, a multiple of kWidthBlock.
  template <class F>
  SANCHOR_HD void each(int width, F f) const {
    for (int first = 0; first < width; first += kWidthBlock) {
      SANCHOR_INDEPENDENT
      for (int lane = 0; lane < kWidthBlock; ++lane) f(first + lane);
    }
  }

  // Calls f(i, anchor) for this thread's anchors; i indexes its own arrays of kAnchorsEach values.
  template <class F>
  SANCHOR_HD void each_anchor(int slots, F f) const {
    int first = 0;
    do {
      each(kAnchorBlock, [&](int lane) { f(first + lane, first + lane); });
    } while ((first += kAnchorBlock) < slots);
  }

  // Calls f(i, lane) for this thread's share of kLanes; i indexes its own arrays of kLanesEach values.
  template <class F>
  SANCHOR_HD void each_lane(F f) const {
    each(kLanes, [&](int lane) { f(lane, lane); });
  }

  // Bit `lane` is set if that lane's test(i) holds. Every thread gets the result.
  template <class Test>
  SANCHOR_HD unsigned lanes_where(Test test) const {
    unsigned passed = 0;
    each(kLanes, [&](int lane) { passed |= unsigned{test(lane)} << lane; });
    return passed;
  }

  // Calls f(i), in order and on every thread, for each i from `first` up to `last` that passes `test`.
  template <class Test, class F>
  SANCHOR_HD void each_passing(int first, int last, Test test, F f) const {
    for (int i = first; i < last; ++i)
      if (test(i)) f(i);
  }

  // Combines such arrays over the whole team. Every thread gets the result.
  template <class T, class Combine>
  SANCHOR_HD T reduce(const T* values, int slots, Combine combine) const {
    T part[4] = {values[0], values[1], values[2], values[3]};
    for (int a = 4; a < slots; a += 4)
      for (int k = 0; k < 4; ++k) part[k] = combine(part[k], values[a + k]);
    return combine(combine(part[0], part[2]), combine(part[1], part[3]));
  }
};

template <class Team, class T>
SANCHOR_HD T team_sum(Team team, const T* values, int slots) {
  return team.reduce(values, slots, [](T a, T b) { return a + b; });
}

template <class Team, class T>
SANCHOR_HD T team_max(Team team, const T* values, int slots) {
  return team.reduce(values, slots, [](T a, T b) { return math::max(a, b); });
}

// Calls f(index) for each set bit, from the lowest.
template <class F>
SANCHOR_HD void each_bit(unsigned bits, F f) {
#ifdef __CUDA_ARCH__
  for (; bits; bits &= bits - 1) f(__ffs(static_cast<int>(bits)) - 1);
#else
  for (; bits; bits &= bits - 1) f(__builtin_ctz(bits));
#endif
}

// The last i below `count` with key(i) <= value, for ascending keys; 0 if there is none.
template <class Key, class Value>
SANCHOR_HD Index last_at_most(Index count, Key key, Value value) {
  Index low = 0;
  while (count > 1) {
    const Index half = count / 2;
    if (key(low + half) <= value) low += half;
    count -= half;
  }
  return low;
}

}  // namespace sanchor
