// What every model's loss starts from: a batch that has been observed, and the gradient to add to.
//
// A step's inputs (positions, velocities, and so headings, anchors, grids and rules) are constants to the gradient. It
// reaches a move through the sum that makes the path, and earlier steps through the LSTM's state.
#pragma once

#include "layers/learner.hpp"
#include "layers/rollout.hpp"

namespace sanchor {

template <class Device>
struct Lesson {
  using P = typename Device::P;
  using T = typename P::Real;

  const Stage<Device> stage;
  const Objective& objective;
  const Batch<T>& batch;
  T* const gradient;  // the loss follows it
  const Rows<const Body<T>> crowds =
      place_bodies(stage, batch.tracks, batch.observed + batch.predicted, batch.observed);
  const Pass<Device> observed =
      observe(stage, objective.closed_loop ? Cast{batch.people} : studied(), crowds, batch.observed);
  const StateGradient<T> d_observed{observed};

  Cast studied(int modes = 1) const { return {0, batch.studied, modes, batch.chosen}; }
  Rows<const Body<T>> truth() const { return crowds.from(batch.observed - 1); }

  template <class Value = T>
  Value* take(Index count) const {
    return stage.scratch.template take<Value>("losses", count);
  }

  template <class Op>
  void run(const Op& op) const {
    stage.scratch.device().run(op);
  }

  // The likelihood of each true step, given the true ones before. `shifts` is as for `start_from`, and this returns its
  // gradient.
  const T* teacher_forced(const T* shifts = nullptr) const {
    Pass<Device> pass{stage, Phase::forecasting, studied(), batch.predicted};
    const Chooser<Device> chooser(pass);
    follow(pass, truth(), 1);
    start_from(pass, observed, shifts);
    recur_through(pass);
    chooser.forward(0, pass.steps, false);

    const Design& design = pass.design();
    const Fit fit = !design.network ? Fit::choice : design.output == Output::mixture ? Fit::mean : Fit::anchor;
    T* losses = take(pass.items());
    const ChoiceGradients<P> d_choices = chooser.make_gradients();
    run(Likelihood<P>{losses, d_choices, chooser.choices(0), pass.sight(0, pass.steps), batch.studied_weights,
                      T(objective.likelihood), fit});
    add_losses(losses, pass.items());
    return backward(pass, chooser, d_choices);
  }

  // Takes a forecasting pass back to `d_observed`, and returns the gradient of its first hidden state.
  const T* backward(const Pass<Device>& pass, const Chooser<Device>& chooser,
                    const ChoiceGradients<P>& d_choices) const {
    const StateGradient<T> d_state(pass);
    recur_backward(pass, chooser.backward(d_choices, gradient), d_state, gradient);
    start_from_backward(pass, d_state, observed, d_observed);
    return d_state.hidden;
  }

  // Any further columns are the losses of other networks, and their sums follow the model's.
  void add_losses(const T* losses, Index count, int columns = 1) const {
    run(ColumnSums<P, T>{gradient + stage.network.layout.size, {losses, columns}, count, columns});
  }
};

}  // namespace sanchor
