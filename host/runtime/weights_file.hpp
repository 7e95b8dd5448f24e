// Weights files: named tensors, with the model's configuration and notes on its training in the metadata.
#pragma once

#include <filesystem>
#include <optional>

#include "host/runtime/safetensors.hpp"
#include "layers/parameters.hpp"

namespace sanchor {

// An empty path gives the built-in model.
Weights load_weights(const std::filesystem::path& path);
Weights parse_weights(std::string_view bytes);
std::string serialise_weights(const Weights& weights);

std::string config_to_json(const ModelConfig& config);
// Overrides those settings of `base` that the JSON object names, and validates the result. With no `base`, the
// object says which model it describes.
ModelConfig config_from_json(std::string_view json, const std::optional<ModelConfig>& base = {});

// A vector in a model's Layout as the tensors named `prefix` + name, and back. Taking removes them from the file.
void put_tensors(TensorFile& file, const std::string& prefix, const Layout& layout, const std::vector<float>& values);
std::vector<float> take_tensors(TensorFile& file, const std::string& prefix, const Layout& layout);

}  // namespace sanchor
