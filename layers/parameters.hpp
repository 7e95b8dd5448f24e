// Where each weight lies. Devices hold one flat vector in the kernels' layout, with every width padded by units that
// are zero and stay so in training. Files hold named tensors at their true sizes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/ops/update.hpp"
#include "layers/config.hpp"

namespace sanchor {

// A row-major matrix in the flat vector.
struct Block {
  Index offset = 0;
  int rows = 0, columns = 0;

  Index size() const { return Index{rows} * columns; }

  template <class T>
  Rows<T> in(T* flat) const {
    return {size() > 0 ? flat + offset : nullptr, columns};
  }
};

// A tensor of a weights file: the given rows and columns of a block.
struct NamedTensor {
  std::string name;
  Block block;
  std::vector<int> rows, columns;
  bool is_vector = false;
  float initial_bound = 0;  // of its uniform initial values

  Index size() const { return static_cast<Index>(rows.size() * columns.size()); }
  std::vector<Index> shape() const;

  // Calls f(index in the tensor, index in the flat vector).
  template <class F>
  void each(F f) const {
    Index i = 0;
    for (const int row : rows)
      for (const int column : columns) f(i++, block.offset + Index{row} * block.columns + column);
  }
};

struct DenseLayout {
  Block weights, bias;
};

// See Reader.
struct ReaderLayout {
  int bodies = 0;  // at each step; 0 for a reader that the model lacks
  Block embedding, lstm, lstm_bias;
  DenseLayout output;

  int input_width() const { return bodies * embedding.columns; }
  int width() const { return output.weights.rows; }
};

struct Layout {
  explicit Layout(const ModelConfig& config);

  int motion_width, goal_width, pool_width, hidden_width;  // padded; the LSTM's input is the first three in turn
  int slots;
  Block motion, goal, pool, pool_bias;
  Block lstm[2], lstm_bias[2];  // to observe and to forecast, which may be the same
  Block mode_bias, head, head_bias, social, coefficients;
  DenseLayout shown, latent;  // these, and the readers, only baselines have
  ReaderLayout nearest, track_reader;
  Index size = 0;
  std::vector<NamedTensor> tensors;

  int embed_width() const { return motion_width + goal_width; }
  int input_width() const { return embed_width() + pool_width; }

  // Matrices decay, and the rules' coefficients learn at their own rate.
  std::vector<Treatment> treatments(float coefficient_rate_scale) const;

 private:
  Block block(int rows, int columns);
  void matrix(const std::string& name, Block in, const std::vector<int>& rows, const std::vector<int>& columns,
              float gain);
  void vector(const std::string& name, Block in, int row, const std::vector<int>& columns, float bound = 0);
  DenseLayout dense(const std::string& name, int inputs, int outputs, float gain);
  // It embeds `features` of each of `bodies`, `embed` wide.
  ReaderLayout reader(const std::string& name, const std::vector<int>& features, int bodies, int embed, int units,
                      int outputs);
  void add_network(const ModelConfig& config);
  void add_baseline_parts(const ModelConfig& config);
};

struct Weights {
  ModelConfig config;
  std::vector<float> values;                 // in `Layout`
  std::map<std::string, std::string> notes;  // how they were trained

  static Weights initial(const ModelConfig& config, std::uint64_t seed);

  // Throws an Error that lists the model's rules if this is not one of them.
  float& coefficient(const std::string& rule);
  float coefficient(const std::string& rule) const;
};

}  // namespace sanchor
