// Defines run_on_cpu. Include it only to compile the kernels: it is slow.
#pragma once

#include "kernels/cpu/lstm.hpp"
#include "kernels/cpu/pool.hpp"

namespace sanchor {

template <class Op>
void run_on_cpu(const Op& op, CpuContext& context) {
  if constexpr (requires { Op::kTeam; }) {
    // A team's item takes about as long as waking a thread; a lone thread's takes far less.
    cpu::share_out<typename Op::T>(context, op.size(), Op::kTeam > 1 ? 16 : 2048,
                                   [&op](Index first, Index last, int /*thread*/) {
                                     const Op own = op;  // which no store can alias
                                     for (Index item = first; item < last; ++item) own(item, Solo());
                                   });
  } else {
    cpu::run(op, context);
  }
}

}  // namespace sanchor

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SANCHOR_CPU_KERNEL(...) template void run_on_cpu(const __VA_ARGS__&, CpuContext&)

#define SANCHOR_CPU_FORECAST_KERNELS(P)   \
  SANCHOR_CPU_KERNEL(LinkScenes<P>);      \
  SANCHOR_CPU_KERNEL(PlaceBodies<P>);     \
  SANCHOR_CPU_KERNEL(PickBodies<P>);      \
  SANCHOR_CPU_KERNEL(SortIntoCells<P>);   \
  SANCHOR_CPU_KERNEL(Face<P>);            \
  SANCHOR_CPU_KERNEL(Embed<P>);           \
  SANCHOR_CPU_KERNEL(Pool<P>);            \
  SANCHOR_CPU_KERNEL(Pack<P>);            \
  SANCHOR_CPU_KERNEL(Linear<P, P::Real>); \
  SANCHOR_CPU_KERNEL(Lstm<P>);            \
  SANCHOR_CPU_KERNEL(Fork<P>);            \
  SANCHOR_CPU_KERNEL(ApplyRules<P>);      \
  SANCHOR_CPU_KERNEL(Choose<P>);          \
  SANCHOR_CPU_KERNEL(FaceAxes<P>);        \
  SANCHOR_CPU_KERNEL(PoolStates<P>);      \
  SANCHOR_CPU_KERNEL(FindNearest<P>);     \
  SANCHOR_CPU_KERNEL(EmbedBodies<P>);     \
  SANCHOR_CPU_KERNEL(DrawLatents<P>);     \
  SANCHOR_CPU_KERNEL(Follow<P>);          \
  SANCHOR_CPU_KERNEL(Publish<P>)

#define SANCHOR_CPU_TRAINING_KERNELS(P)       \
  SANCHOR_CPU_KERNEL(AssembleBatch<P>);       \
  SANCHOR_CPU_KERNEL(Likelihood<P>);          \
  SANCHOR_CPU_KERNEL(ModeLoss<P>);            \
  SANCHOR_CPU_KERNEL(PathLoss<P>);            \
  SANCHOR_CPU_KERNEL(ChooseBackward<P>);      \
  SANCHOR_CPU_KERNEL(LstmBackward<P>);        \
  SANCHOR_CPU_KERNEL(Join<P>);                \
  SANCHOR_CPU_KERNEL(PoolGradient<P>);        \
  SANCHOR_CPU_KERNEL(WeightGradient<P>);      \
  SANCHOR_CPU_KERNEL(ColumnSums<P, P::Real>); \
  SANCHOR_CPU_KERNEL(SquaredNorm<P>);         \
  SANCHOR_CPU_KERNEL(PoolStatesBackward<P>);  \
  SANCHOR_CPU_KERNEL(FollowBackward<P>);      \
  SANCHOR_CPU_KERNEL(BestPath<P>);            \
  SANCHOR_CPU_KERNEL(TraceTracks<P>);         \
  SANCHOR_CPU_KERNEL(TraceTracksBackward<P>); \
  SANCHOR_CPU_KERNEL(Verdict<P>);             \
  SANCHOR_CPU_KERNEL(Divergence<P>);          \
  SANCHOR_CPU_KERNEL(ToOperands<P>);          \
  SANCHOR_CPU_KERNEL(AdamW<P>)
// NOLINTEND(bugprone-macro-parentheses)
