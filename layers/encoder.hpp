// The LSTM's input: direction normalisation, the motion and goal embeddings, and pooling.
#pragma once

#include "layers/pooling.hpp"

namespace sanchor {

template <class Device, class P = typename Device::P>
void encode(const Pass<Device>& pass, int step, int count) {
  using T = typename P::Real;
  const Network<Device>& network = pass.network();
  const Layout& layout = network.layout;
  if (pass.stage.uses_cells)
    pass.run(SortIntoCells<P>{pass.sorted, pass.bands, pass.crowds[step], pass.stage.scenes, pass.stage.people,
                              T(network.config.horizon_m()), pass.ranked});
  const Sight<T> sight = pass.sight(step, count);
  network.config.normalise ? pass.run(Face<P>{sight, pass.frames_before(step), network.config.cues})
                           : pass.run(FaceAxes<P>{sight});
  if (!pass.design().network) return;
  Rows<typename P::Operand> features{pass.features, kFeaturePitch};
  if (features) features = features.from(pass.row_of(step));
  pass.run(Embed<P>{pass.inputs_of(step), features, sight, pass.stage.goals, network.at(layout.motion),
                    network.at(layout.goal), layout.motion_width, layout.goal_width,
                    network.config.sees_turns || !network.config.normalise, network.config.cues});
  pool(pass, step, count);
}

// `d_inputs` is [items][input width], already through the ReLUs. Positions and velocities get no gradient.
template <class Device, class P = typename Device::P>
void encode_backward(const Pass<Device>& pass, Rows<const typename P::Operand> d_inputs, typename P::Real* d_nearest,
                     typename P::Real* gradient) {
  using Operand = typename P::Operand;
  const Layout& layout = pass.layout();
  const Rows<const Operand> features{pass.features, kFeaturePitch};
  pass.run(WeightGradient<P>{layout.motion.in(gradient), features, d_inputs, pass.items(), layout.motion.rows,
                             layout.motion_width});
  if (layout.goal_width > 0)
    pass.run(WeightGradient<P>{layout.goal.in(gradient), features.from(0, kGoalFeatures),
                               d_inputs.from(0, layout.motion_width), pass.items(), kFeatures, layout.goal_width});
  pool_backward(pass, d_inputs.from(0, layout.embed_width()), d_nearest, gradient);
}

}  // namespace sanchor
