// Jobs on files, as the `sanchor` command does them. They are in the full library, not in the runtime.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sanchor/forecaster.hpp"

namespace sanchor::jobs {

/// Stores, recordings or folders of them, with the command's reading options. Zero or empty means "not given".
struct Data {
  std::vector<std::filesystem::path> paths;
  std::string format, columns, protocol = "all";
  std::filesystem::path homography;
  double fps = 0, scale = 0;
  int observed = 0, predicted = 0, stride = 0;
  bool last_frame = false;
};

struct Training {
  std::string recipe = "default";  ///< Or "paper", or a baseline's name.
  int epochs = 0;                  ///< 0 for the recipe's.
  std::int64_t seed = 0;
  std::vector<std::string> settings;  ///< Changes to the recipe, such as "hidden=64".
  bool resume = false;                ///< Continue from the checkpoint of an unfinished run, if there is one.
  Device device = Device::automatic;
  Precision precision = Precision::bf16;
  int threads = 0;
};

/// A score that cannot be computed has no value.
struct Scores {
  std::int64_t scenes = 0;
  std::optional<double> ade_m, fde_m, col_i_percent, col_ii_percent, top3_ade_m, top3_fde_m;
  std::string json;  ///< All that `sanchor evaluate --json` prints.
};

SANCHOR_API void import_recordings(const Data& data, const std::filesystem::path& store);

SANCHOR_API void train(const Data& data, const std::filesystem::path& weights, const Training& training = {});

/// `output` ends in .ndjson, .csv or .h5, or is a folder.
SANCHOR_API void predict(const Data& data, const std::filesystem::path& output, const ForecasterOptions& options = {},
                         int modes = 1);

SANCHOR_API Scores evaluate(const Data& data, const ForecasterOptions& options = {});

}  // namespace sanchor::jobs
