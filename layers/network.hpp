// A model's weights on a device: the masters, and the packed copies that the matrix kernels read.
#pragma once

#include "layers/dense.hpp"
#include "layers/scratch.hpp"

namespace sanchor {

enum class Purpose { forecasting, training };

template <class Device>
class Network {
 public:
  using P = typename Device::P;
  using T = typename P::Real;
  using Operand = typename P::Operand;

  // The transposes serve the backward pass, and are null when only forecasting.
  struct PackedLstm {
    const Operand* weights = nullptr;
    const Operand *to_embed = nullptr, *to_pool = nullptr, *to_hidden = nullptr;
  };

  struct PackedReader {
    ReaderLayout layout;
    const T *embedding = nullptr, *lstm_bias = nullptr;
    PackedLstm lstm;
    Dense<P> output;
  };

  const ModelConfig config;
  const Layout layout;
  const unsigned rule_mask;
  T* parameters = nullptr;
  const AnchorSet<T>* anchors = nullptr;
  const Operand *pool_table = nullptr, *head = nullptr, *social = nullptr;
  const Operand *head_to_hidden = nullptr, *social_to_pool = nullptr;
  PackedLstm lstm[2];
  Dense<P> shown, latent;
  PackedReader nearest, track_reader;

  Network(Device& device, const Weights& weights, Purpose purpose)
      : config(weights.config), layout(config), rule_mask(config.rule_mask()), memory_(device) {
    parameters = memory_.template take<T>("weights", layout.size);
    const AnchorSet<T> set = config.anchor_set<T>();
    anchors = memory_.copy_of("weights", &set, 1);

    const bool training = purpose == Purpose::training;
    if (config.design->pooling == Pooling::directions) pool_table = pack(layout.pool, Use::table);
    head = pack(layout.head, Use::linear);
    social = pack(layout.social, Use::linear);
    if (training) {
      head_to_hidden = pack_transposed(layout.head, 0, layout.head.rows, Use::linear);
      social_to_pool = pack_transposed(layout.social, 0, layout.social.rows, Use::linear);
    }
    lstm[0] = lstm[1] = pack_lstm(layout.lstm[0], layout.embed_width(), layout.pool_width, training);
    if (config.separate_decoder) lstm[1] = pack_lstm(layout.lstm[1], layout.embed_width(), layout.pool_width, training);
    shown = pack_dense(layout.shown, training);
    latent = pack_dense(layout.latent, training);
    nearest = pack_reader(layout.nearest, training);
    if (training) track_reader = pack_reader(layout.track_reader, training);
    assign(weights.values);
  }

  void assign(const std::vector<float>& values) {
    const std::vector<T> converted(values.begin(), values.end());
    memory_.device().copy(parameters, converted.data(), layout.size * sizeof(T));
    repack();
    memory_.device().finish();
  }

  // Call after `parameters` change.
  void repack() { memory_.device().pack_all(packs_); }

  const T* at(const Block& block) const { return block.in(parameters).data; }

 private:
  PackedLstm pack_lstm(const Block& block, int embed_width, int pool_width, bool training) {
    if (!training) return {pack(block, Use::lstm)};
    return {pack(block, Use::lstm), pack_transposed(block, 0, embed_width, Use::linear),
            pack_transposed(block, embed_width, pool_width, Use::linear),
            pack_transposed(block, embed_width + pool_width, block.columns / 4, Use::lstm_backward)};
  }

  Dense<P> pack_dense(const DenseLayout& dense, bool training) {
    return {dense, at(dense.bias), pack(dense.weights, Use::linear),
            training ? pack_transposed(dense.weights, 0, dense.weights.rows, Use::linear) : nullptr};
  }

  PackedReader pack_reader(const ReaderLayout& reader, bool training) {
    return {reader, at(reader.embedding), at(reader.lstm_bias),
            pack_lstm(reader.lstm, reader.input_width(), 0, training), pack_dense(reader.output, training)};
  }

  const Operand* pack(const Block& block, Use use) {
    return add({nullptr, block.in(parameters), block.rows, block.columns, false, use});
  }

  const Operand* pack_transposed(const Block& block, int first_row, int rows, Use use) {
    return add({nullptr, block.in(parameters).from(first_row), block.columns, rows, true, use});
  }

  const Operand* add(Pack<P> op) {
    op.packed = memory_.template take<Operand>("packed weights", op.room());
    if (op.packed) packs_.push_back(op);
    return op.packed;
  }

  Scratch<Device> memory_;
  std::vector<Pack<P>> packs_;
};

}  // namespace sanchor
