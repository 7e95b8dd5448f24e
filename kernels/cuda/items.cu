// The item operations of a forecast.
#include <cuda_runtime_api.h>

#include "kernels/cuda/items.cuh"

namespace sanchor::gpu {

SANCHOR_GPU_ITEMS(LinkScenes);
SANCHOR_GPU_ITEMS(PlaceBodies);
SANCHOR_GPU_ITEMS(PickBodies);
SANCHOR_GPU_ITEMS(Face);
SANCHOR_GPU_ITEMS(Embed);
SANCHOR_GPU_ITEMS(Fork);
SANCHOR_GPU_ITEMS(ApplyRules);
SANCHOR_GPU_ITEMS(Choose);
SANCHOR_GPU_ITEMS(Publish);
SANCHOR_GPU_ITEMS(FaceAxes);
SANCHOR_GPU_ITEMS(PoolStates);
SANCHOR_GPU_ITEMS(FindNearest);
SANCHOR_GPU_ITEMS(EmbedBodies);
SANCHOR_GPU_ITEMS(DrawLatents);
SANCHOR_GPU_ITEMS(Follow);

}  // namespace sanchor::gpu

int sanchor::kernel_architecture() {
  cudaFuncAttributes attributes;
  SANCHOR_CUDA_CALL(cudaFuncGetAttributes, &attributes, gpu::kernel_address(gpu::item_kernel<LinkScenes<Mixed>>));
  return attributes.ptxVersion;
}
