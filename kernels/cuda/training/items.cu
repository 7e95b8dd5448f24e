// The item operations that only training needs.
#include "kernels/cuda/items.cuh"

namespace sanchor::gpu {

SANCHOR_GPU_ITEMS(AssembleBatch);
SANCHOR_GPU_ITEMS(Likelihood);
SANCHOR_GPU_ITEMS(ModeLoss);
SANCHOR_GPU_ITEMS(PathLoss);
SANCHOR_GPU_ITEMS(ChooseBackward);
SANCHOR_GPU_ITEMS(Join);
SANCHOR_GPU_ITEMS(AdamW);
SANCHOR_GPU_ITEMS(PoolStatesBackward);
SANCHOR_GPU_ITEMS(FollowBackward);
SANCHOR_GPU_ITEMS(BestPath);
SANCHOR_GPU_ITEMS(TraceTracks);
SANCHOR_GPU_ITEMS(TraceTracksBackward);
SANCHOR_GPU_ITEMS(Verdict);
SANCHOR_GPU_ITEMS(Divergence);
SANCHOR_GPU_ITEMS(ToOperands);

}  // namespace sanchor::gpu
