// Each way of pooling the neighbours into the LSTM's input, and its derivative.
#pragma once

#include "layers/pass.hpp"

namespace sanchor {

// What the people show comes from their states before the step, so this takes one step at a time.
template <class Device, class P = typename Device::P, class T = typename P::Real>
void pool_states(const Pass<Device>& pass, int step) {
  const Network<Device>& network = pass.network();
  const Layout& layout = network.layout;
  T* shown = pass.pooling_work + pass.rows * layout.pool_width;
  pass.run(network.shown.forward(Rows<T>{shown, kShownWidth}, pass.hidden_before(step), pass.rows));
  pass.run(PoolStates<P>{pass.pooled_of(step), pass.grids.from(pass.row_of(step)), pass.pooling_work,
                         pass.sight(step, 1), network.config.template grid<T>(), shown, network.at(layout.pool),
                         network.at(layout.pool_bias), layout.pool_width});
}

template <class Device, class P = typename Device::P, class T = typename P::Real>
void pool_nearest(const Pass<Device>& pass, int step, int count) {
  const Reader<Device>& reader = *pass.nearest;
  const Sight<T> sight = pass.sight(step, count);
  pass.run(FindNearest<P>{reader.bodies(step), sight, T(pass.network().config.horizon_m())});
  reader.read(step, count, sight.selves);
  pass.run(reader.output().forward(pass.pooled_of(step), reader.hidden_before(step + 1), sight.items()));
}

template <class Device, class P = typename Device::P, class T = typename P::Real>
void pool(const Pass<Device>& pass, int step, int count) {
  const Network<Device>& network = pass.network();
  const Layout& layout = network.layout;
  if (pass.pools(Pooling::states)) pool_states(pass, step);
  if (pass.pools(Pooling::nearest)) pool_nearest(pass, step, count);
  if (pass.pools(Pooling::directions))
    pass.run(Pool<P>{pass.pooled_of(step), pass.sight(step, count), network.config.template grid<T>(),
                     network.pool_table, network.at(layout.pool_bias), layout.pool_width,
                     pass.stage.keeps_steps ? network.at(layout.pool) : nullptr});
}

// Adds to `d_hidden`, the gradient of the states before one step, what reaches them through the others' grids.
// `d_shown` and `d_pooled` are of the whole pass.
template <class Device, class P = typename Device::P, class T = typename P::Real>
void pool_states_backward(const Pass<Device>& pass, int step, T* d_hidden, typename P::Operand* d_shown,
                          Rows<const typename P::Operand> d_pooled) {
  const Network<Device>& network = pass.network();
  const Layout& layout = network.layout;
  d_shown += pass.row_of(step) * kShownWidth;
  pass.run(PoolStatesBackward<P>{d_shown, d_pooled.from(pass.row_of(step)), pass.sight(step, 1),
                                 network.config.template grid<T>(), network.at(layout.pool), layout.pool_width});
  pass.run(network.shown.backward(pass.pooling_work, {d_shown, kShownWidth}, pass.rows, d_hidden));
  pass.stage.scratch.device().copy(d_hidden, pass.pooling_work, pass.rows * layout.hidden_width * sizeof(T));
}

// `d_pooled` is [items][pool width], already through a grid's ReLU. `d_nearest` is the gradient of the second LSTM's
// state, which this takes from the last to the first.
template <class Device, class P = typename Device::P, class T = typename P::Real>
void pool_backward(const Pass<Device>& pass, Rows<const typename P::Operand> d_pooled, T* d_nearest, T* gradient) {
  const Layout& layout = pass.layout();
  const Grid<T> grid = pass.network().config.template grid<T>();
  const Index items = pass.items();
  if (pass.pools(Pooling::directions))
    pass.run(
        PoolGradient<P>{gradient + layout.pool.offset, d_pooled, pass.sight(0, pass.steps), grid, layout.pool_width});
  if (pass.pools(Pooling::states))
    pass.run(WeightGradient<P>{layout.pool.in(gradient), pass.grids, d_pooled, items, grid.inputs(), layout.pool_width,
                               true});
  if (pass.design().has_grid())
    pass.run(
        ColumnSums<P, typename P::Operand>{gradient + layout.pool_bias.offset, d_pooled, items, layout.pool_width});
  if (!pass.nearest) return;
  const Reader<Device>& reader = *pass.nearest;
  T* d_outputs = pass.template take<T>("reader", pass.steps, reader.width());
  reader.output().add_gradient(pass.stage.scratch.device(), reader.hidden_before(1), d_pooled, items, gradient);
  pass.run(reader.output().backward(d_outputs, d_pooled, items));
  reader.backward(d_nearest, d_nearest + pass.rows * reader.width(), d_outputs, pass.selves, gradient);
}

}  // namespace sanchor
