// A model, forward: observe everyone, then move everyone together on their own forecasts.
#pragma once

#include "layers/chooser.hpp"
#include "layers/latents.hpp"

namespace sanchor {

// The body of every person on every frame of their tracks: [frames][people].
template <class Device, class P = typename Device::P, class T = typename P::Real>
Rows<const Body<T>> place_bodies(const Stage<Device>& stage, const Vec<float>* tracks, int frames, int observed) {
  auto* bodies = stage.scratch.template take<Body<T>>("bodies", frames * stage.people);
  stage.scratch.device().run(PlaceBodies<P>{bodies, tracks, stage.people, frames, observed - 1});
  return {bodies, stage.people};
}

// Gives a pass known bodies, for its steps and `beyond` more.
template <class Device, class P = typename Device::P, class T = typename P::Real>
void follow(Pass<Device>& pass, Rows<const Body<T>> crowds, int beyond) {
  pass.crowds = crowds;
  pass.selves = crowds.data;
  if (!pass.cast.chosen || pass.cast.groups == 0) return;
  auto* selves = pass.template take<Body<T>>("bodies", pass.steps + beyond, 1);
  pass.run(PickBodies<P>{selves, nullptr, crowds, pass.cast, pass.steps + beyond});
  pass.selves = selves;
}

// The first frame has no velocity, and the last observed one makes the first forecast; this takes those between.
template <class Device, class T = typename Device::P::Real>
Pass<Device> observe(const Stage<Device>& stage, Cast cast, Rows<const Body<T>> crowds, int observed) {
  Pass<Device> pass{stage, Phase::observing, cast, math::max(0, observed - 2)};
  follow(pass, crowds.from(1), 0);
  start_blank(pass);
  recur_through(pass);
  return pass;
}

// The closed loop. Mode 0 moves everyone together. A further mode is one person's alternative while the others keep to
// mode 0, so each person's modes can be ranked on their own.
template <class Device>
struct Rollout {
  using P = typename Device::P;
  using T = typename P::Real;

  Pass<Device> pass;
  const Chooser<Device> chooser{pass};
  Body<T>* const bodies = pass.template take<Body<T>>("bodies", pass.steps + 1, 1);
  Vec<T>* const positions = pass.template take<Vec<T>>("paths", pass.steps + 1, 1);
  T* const probabilities =
      pass.template take<T>("probabilities", pass.stage.keeps_steps* pass.steps, pass.layout().slots);
  Summary<T>* const summaries = pass.template take<Summary<T>>("summaries", 1, 1);

  Rollout(const Stage<Device>& stage, Cast cast, int steps) : pass{stage, Phase::forecasting, cast, steps} {
    pass.selves = bodies;
    pass.crowds = {bodies, pass.rows};
  }
  Rollout(const Rollout&) = delete;

  // `start` is everyone on the last observed frame. `plans` is [people][steps], or null. `shifts` is as for
  // `start_from`.
  void run(const Pass<Device>& observed, const Body<T>* start, const Vec<float>* plans, bool needs_gaussians,
           const T* shifts = nullptr) const {
    const Index rows = pass.rows;
    pass.run(PickBodies<P>{bodies, positions, {start, 0}, pass.cast, 1});
    start_from(pass, observed, shifts);
    for (int step = 0; step < pass.steps; ++step) {
      recur(pass, step, 1);
      chooser.forward(step, 1, step > 0 && !needs_gaussians);
      const Choose<P> choose{bodies + (step + 1) * rows,
                             positions + (step + 1) * rows,
                             probabilities ? probabilities + step * rows * pass.layout().slots : nullptr,
                             step == 0 ? summaries : nullptr,
                             positions + step * rows,
                             chooser.choices(step),
                             pass.sight(step, 1),
                             pass.network().config.move,
                             {plans ? plans + step : nullptr, pass.steps}};
      pass.design().chooses() ? pass.run(choose) : pass.run(Follow<P>{choose});
    }
  }
};

}  // namespace sanchor
