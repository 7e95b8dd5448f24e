// The LSTM layer, and how a pass starts: from nothing, or from where observing ended.
#pragma once

#include "layers/encoder.hpp"

namespace sanchor {

template <class Device, class P = typename Device::P>
void start_blank(const Pass<Device>& pass) {
  Device& device = pass.stage.scratch.device();
  const Index units = pass.rows * pass.layout().hidden_width;
  device.zero(pass.hidden, units * sizeof *pass.hidden);
  device.zero(pass.cells, units * sizeof *pass.cells);
  device.zero(pass.frames, pass.rows * sizeof *pass.frames);
  if (pass.nearest) pass.nearest->start_blank();
}

// `shifts`, [rows][hidden width], are added to the hidden state.
template <class Device, class P = typename Device::P>
void start_from(const Pass<Device>& pass, const Pass<Device>& observed, const typename P::Real* shifts = nullptr) {
  const int last = observed.steps;
  pass.run(Fork<P>{pass.hidden, pass.cells, pass.frames, observed.hidden_before(last), observed.cells_before(last),
                   observed.frames_before(last), pass.cast, observed.cast, pass.layout().hidden_width, shifts});
  if (pass.nearest)
    pass.run(Fork<P>{pass.nearest->hidden_before(0), pass.nearest->cells_before(0), pass.frames,
                     observed.nearest->hidden_before(last), observed.nearest->cells_before(last),
                     observed.frames_before(last), pass.cast, observed.cast, pass.nearest->width()});
}

// Encodes `count` steps and takes the LSTM through them.
template <class Device, class P = typename Device::P>
void recur(const Pass<Device>& pass, int step, int count) {
  const Network<Device>& network = pass.network();
  const Layout& layout = network.layout;
  const int set = pass.phase == Phase::forecasting;
  encode(pass, step, count);
  if (!pass.design().network) return;
  pass.run(Lstm<P>{pass.hidden_before(step + 1), pass.cells_before(step + 1),
                   pass.gates ? pass.gates + pass.row_of(step) * 4 * layout.hidden_width : nullptr,
                   pass.inputs_of(step).data, pass.hidden_before(step), pass.cells_before(step),
                   pass.selves + step * pass.rows, network.lstm[set].weights, network.at(layout.lstm_bias[set]),
                   set == 1 ? network.at(layout.mode_bias) : nullptr, pass.cast, count, layout.input_width(),
                   layout.hidden_width});
}

// All steps of a pass whose bodies are known ahead: at once, if it has the memory and pools no states.
template <class Device>
void recur_through(const Pass<Device>& pass) {
  const int count = pass.stage.keeps_steps && !pass.stage.uses_cells && !pass.pools(Pooling::states) ? pass.steps : 1;
  for (int step = 0; step < pass.steps; step += count) recur(pass, step, count);
}

// The gradient of a pass's LSTM state.
template <class T>
struct StateGradient {
  T *hidden, *cell;  // [rows][hidden width]
  T* nearest;        // both of those for the second LSTM, or null

  template <class Device>
  explicit StateGradient(const Pass<Device>& pass) {
    const Index units = pass.rows * pass.layout().hidden_width;
    hidden = pass.stage.scratch.template zeros<T>("lstm state gradient", 2 * units);
    cell = hidden + units;
    nearest =
        pass.stage.scratch.template zeros<T>("lstm state gradient", 2 * pass.rows * pass.layout().nearest.width());
  }
};

// What the layers above the LSTM send down, for every item. Either may be null.
template <class T>
struct OutputGradient {
  const T* hidden = nullptr;
  Rows<const T> pooled = {};
};

// Backpropagation through time, and then through the encoder. Takes `d_state` from the last state to the first.
template <class Device, class P = typename Device::P, class T = typename P::Real>
void recur_backward(const Pass<Device>& pass, OutputGradient<T> d_output, StateGradient<T> d_state, T* gradient) {
  using Operand = typename P::Operand;
  const Layout& layout = pass.layout();
  const int set = pass.phase == Phase::forecasting, width = layout.hidden_width, depth = 4 * width;
  const auto& packed = pass.network().lstm[set];
  const Index items = pass.items();
  if (items == 0 || !pass.design().network) return;
  const Rows<const Operand> d_gates{pass.gates, depth}, inputs = pass.inputs_of(0);
  const Rows<Operand> d_inputs{pass.template take<Operand>("lstm input gradient", pass.steps, layout.input_width()),
                               layout.input_width()};
  const Rows<Operand> d_pooled = d_inputs.from(0, layout.embed_width());
  const auto through_lstm = [&](int step, int count) {
    const Index item = pass.row_of(step);
    pass.run(LstmBackward<P>{pass.gates + item * depth, d_state.hidden, d_state.cell,
                             d_output.hidden ? d_output.hidden + item * width : nullptr, pass.cells_before(step),
                             pass.selves + item, packed.to_hidden, pass.rows, count, width});
  };
  const auto to_pooled = [&](int step, int count) {
    const Index item = pass.row_of(step);
    pass.run(Linear<P, Operand>{d_pooled.from(item), d_gates.from(item), packed.to_pool, count * pass.rows, depth,
                                layout.pool_width, nullptr,
                                d_output.pooled ? d_output.pooled.from(item) : d_output.pooled,
                                pass.design().has_grid() ? pass.pooled_of(step) : Rows<Operand>{}});
  };

  if (pass.pools(Pooling::states)) {  // a state also reaches the loss through the others' next inputs
    auto* d_shown = pass.template take<Operand>("pooling", pass.steps, kShownWidth);
    for (int step = pass.steps - 1; step >= 0; --step) {
      through_lstm(step, 1);
      to_pooled(step, 1);
      pool_states_backward(pass, step, d_state.hidden, d_shown, d_pooled);
    }
    pass.network().shown.add_gradient(pass.stage.scratch.device(), pass.hidden, {d_shown, kShownWidth}, items,
                                      gradient);
  } else {
    through_lstm(0, pass.steps);
  }

  const Rows<T> d_weights = layout.lstm[set].in(gradient);
  pass.run(WeightGradient<P>{d_weights, inputs, d_gates, items, layout.input_width(), depth, true});
  pass.run(WeightGradient<P>{d_weights.from(layout.input_width()), {pass.hidden, width}, d_gates, items, width, depth});
  pass.run(ColumnSums<P, Operand>{gradient + layout.lstm_bias[set].offset, d_gates, items, depth});
  for (int mode = 0; set == 1 && layout.mode_bias.size() > 0 && mode < pass.cast.modes(); ++mode) {
    const Index first = pass.cast.first_row(mode);
    pass.run(ColumnSums<P, Operand>{layout.mode_bias.in(gradient)[mode], d_gates.from(first),
                                    pass.cast.first_row(mode + 1) - first, depth, pass.steps, pass.rows});
  }

  pass.run(
      Linear<P, Operand>{d_inputs, d_gates, packed.to_embed, items, depth, layout.embed_width(), nullptr, {}, inputs});
  if (layout.pool_width > 0 && !pass.pools(Pooling::states)) to_pooled(0, pass.steps);
  encode_backward(pass, d_inputs, d_state.nearest, gradient);
}

// The derivative of `start_from`.
template <class Device, class P = typename Device::P, class T = typename P::Real>
void start_from_backward(const Pass<Device>& pass, StateGradient<T> d_state, const Pass<Device>& observed,
                         StateGradient<T> d_observed) {
  for (int mode = 0; mode < pass.cast.modes(); ++mode) {
    pass.run(Join<P>{d_observed.hidden, d_observed.cell, d_state.hidden, d_state.cell, pass.cast, observed.cast, mode,
                     pass.layout().hidden_width});
    if (const int width = pass.layout().nearest.width(); width > 0)
      pass.run(Join<P>{d_observed.nearest, d_observed.nearest + observed.rows * width, d_state.nearest,
                       d_state.nearest + pass.rows * width, pass.cast, observed.cast, mode, width});
  }
}

}  // namespace sanchor
