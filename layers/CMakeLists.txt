add_library(sanchor_layers STATIC config.cpp design.cpp parameters.cpp engine.cpp cpu_engine.cpp)
target_link_libraries(sanchor_layers PUBLIC sanchor_cpu_kernels)

# Kept apart, so that the runtime links nothing that only training needs.
add_library(sanchor_learners STATIC cpu_learner.cpp reference.cpp)
target_link_libraries(sanchor_learners PUBLIC sanchor_layers sanchor_reference_kernels)

if(SANCHOR_CUDA)
  target_sources(sanchor_layers PRIVATE cuda/engine.cpp cuda/fused.cpp cuda/shipment.cpp)
  target_link_libraries(sanchor_layers PUBLIC sanchor_cuda_kernels)
  target_sources(sanchor_learners PRIVATE cuda/learner.cpp cuda/measuring.cpp)
  target_link_libraries(sanchor_learners PUBLIC sanchor_cuda_training_kernels)
else()
  target_sources(sanchor_layers PRIVATE no_cuda.cpp)
endif()
