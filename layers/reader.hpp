// A reader: an LSTM beside the main one, which embeds a few bodies at each step and has a linear layer on its state.
// NN-LSTM's reads the nearest neighbours. CVAE's encoder and SGAN's discriminator read whole tracks.
#pragma once

#include "layers/network.hpp"

namespace sanchor {

template <class Device>
class Reader {
 public:
  using P = typename Device::P;
  using T = typename P::Real;
  using Operand = typename P::Operand;
  using Weights = typename Network<Device>::PackedReader;

  // Unless it `keeps_steps` for a backward pass, it reads one step at a time.
  Reader(const Weights& weights, Scratch<Device>& scratch, Index rows, int steps, bool keeps_steps)
      : weights_(weights), scratch_(scratch), rows_(rows), steps_(steps), keeps_steps_(keeps_steps) {
    const Index items = (keeps_steps ? steps : 1) * rows, bodies = items * layout().bodies;
    bodies_ = scratch.template take<Body<T>>("reader", bodies);
    features_ = scratch.template take<Operand>("reader", keeps_steps * bodies * EmbedBodies<P>::kPitch);
    inputs_ = scratch.template take<Operand>("reader", items * layout().input_width());
    gates_ = scratch.template take<Operand>("reader", keeps_steps * items * 4 * width());
    hidden_ = scratch.template take<Operand>("reader", (items + rows) * width());
    cells_ = scratch.template take<T>("reader", (items + rows) * width());
  }

  int width() const { return layout().width(); }
  const Dense<P>& output() const { return weights_.output; }

  // Where the caller puts what `read` takes, from this step on: [steps][rows][bodies].
  Body<T>* bodies(int step) const { return bodies_ + first_item(step) * layout().bodies; }
  Operand* hidden_before(int step) const { return hidden_ + first_unit(step); }
  T* cells_before(int step) const { return cells_ + first_unit(step); }

  void start_blank() const {
    device().zero(hidden_, rows_ * width() * sizeof *hidden_);
    device().zero(cells_, rows_ * width() * sizeof *cells_);
  }

  // A row keeps its state wherever `selves`, [count][rows], is absent.
  void read(int step, int count, const Body<T>* selves) const {
    const Index item = first_item(step);
    Operand* inputs = inputs_ + item * layout().input_width();
    device().run(EmbedBodies<P>{inputs, features_ + item * layout().bodies * EmbedBodies<P>::kPitch, bodies(step),
                                weights_.embedding, count * rows_ * layout().bodies, layout().embedding.columns});
    device().run(Lstm<P>{hidden_before(step + 1), cells_before(step + 1), gates_ + item * 4 * width(), inputs,
                         hidden_before(step), cells_before(step), selves, weights_.lstm.weights, weights_.lstm_bias,
                         nullptr, Cast{rows_}, count, layout().input_width(), width()});
  }

  // Takes the gradient of the state from the last to the first, with `d_outputs` for each item, or null. Returns that
  // of the embedded bodies, already through the ReLU.
  const Operand* backward(T* d_hidden, T* d_cell, const T* d_outputs, const Body<T>* selves, T* gradient) const {
    const Index items = steps_ * rows_;
    const int inputs = layout().input_width(), depth = 4 * width(), each = layout().embedding.columns;
    device().run(LstmBackward<P>{gates_, d_hidden, d_cell, d_outputs, cells_, selves, weights_.lstm.to_hidden, rows_,
                                 steps_, width()});
    const Rows<const Operand> d_gates{gates_, depth}, embedded{inputs_, inputs};
    const Rows<T> d_weights = layout().lstm.in(gradient);
    device().run(WeightGradient<P>{d_weights, embedded, d_gates, items, inputs, depth, true});
    device().run(WeightGradient<P>{d_weights.from(inputs), {hidden_, width()}, d_gates, items, width(), depth});
    device().run(ColumnSums<P, Operand>{gradient + layout().lstm_bias.offset, d_gates, items, depth});

    auto* d_embedded = scratch_.template take<Operand>("reader", items * inputs);
    device().run(Linear<P, Operand>{
        {d_embedded, inputs}, d_gates, weights_.lstm.to_embed, items, depth, inputs, nullptr, {}, embedded});
    device().run(WeightGradient<P>{layout().embedding.in(gradient),
                                   {features_, EmbedBodies<P>::kPitch},
                                   {d_embedded, each},
                                   items * layout().bodies,
                                   EmbedBodies<P>::kRows,
                                   each});
    return d_embedded;
  }

 private:
  Device& device() const { return scratch_.device(); }
  const ReaderLayout& layout() const { return weights_.layout; }
  Index first_item(int step) const { return keeps_steps_ ? step * rows_ : 0; }
  Index first_unit(int step) const { return (keeps_steps_ ? step : step % 2) * rows_ * width(); }

  const Weights& weights_;
  Scratch<Device>& scratch_;
  Index rows_;
  int steps_;
  bool keeps_steps_;
  Body<T>* bodies_;
  Operand *features_, *inputs_, *gates_, *hidden_;
  T* cells_;
};

}  // namespace sanchor
