// A model's loss and its gradient, on any device.
#pragma once

#include "layers/baselines/all.hpp"

namespace sanchor {

// TrainingScenes in a device's memory.
struct ResidentScenes {
  int observed = 0, predicted = 0;
  const Vec<float>*tracks = nullptr, *goals = nullptr;

  static ResidentScenes on_host(const TrainingScenes& scenes) {
    return {scenes.observed, scenes.predicted, scenes.tracks.data(),
            scenes.goals.empty() ? nullptr : scenes.goals.data()};
  }
};

// `people` is at least the sum over the draws, which are in the device's memory.
template <class Device, class P = typename Device::P, class T = typename P::Real>
Batch<T> assemble_batch(Scratch<Device>& scratch, const ResidentScenes& scenes, const Objective& objective,
                        const Draw* draws, int count, Index people) {
  const bool samples = objective.sampled_neighbours != Objective::kAll;
  const Index studied = samples ? count * (1 + objective.sampled_neighbours) : people;
  Batch<T> batch{people,
                 studied,
                 scratch.template take<Vec<float>>("batch", people * (scenes.observed + scenes.predicted)),
                 scratch.template take<Vec<float>>("batch", scenes.goals ? people : 0),
                 scratch.template take<Span>("batch", people),
                 scratch.template take<T>("batch", people),
                 scratch.template take<int>("batch", samples * studied),
                 scratch.template take<T>("batch", samples * studied),
                 scenes.observed,
                 scenes.predicted,
                 draws,
                 count};
  if (!samples) batch.studied_weights = batch.weights;
  scratch.device().run(AssembleBatch<P>{batch, scenes.tracks, scenes.goals, T(objective.neighbour_weight)});
  return batch;
}

template <class Device>
class Backprop {
 public:
  using P = typename Device::P;
  using T = typename P::Real;

  // Adds the batch's gradient to `gradient`, and its loss to the element after that.
  static void add(const Network<Device>& network, Scratch<Device>& scratch, const Objective& objective,
                  const Batch<T>& batch, T* gradient) {
    const Lesson<Device> lesson{
        {network, scratch, batch.people, batch.spans, batch.goals, true, false}, objective, batch, gradient};
    if (network.config.is_baseline()) {
      Baselines::learn(lesson);
    } else {
      if (objective.likelihood > 0) lesson.teacher_forced();
      if (objective.closed_loop) closed_loop(lesson);
    }
    recur_backward(lesson.observed, {}, lesson.d_observed, gradient);
  }

 private:
  static void closed_loop(const Lesson<Device>& lesson) {
    const Stage<Device>& stage = lesson.stage;
    const Objective& objective = lesson.objective;
    const Batch<T>& batch = lesson.batch;
    const Cast cast{batch.people, batch.studied, stage.network.config.modes - 1, batch.chosen};
    const Rollout<Device> rollout(stage, cast, batch.predicted);
    const Pass<Device>& pass = rollout.pass;
    rollout.run(lesson.observed, lesson.truth()[0], nullptr, false);

    const Outcome<T> outcome{cast, pass.steps, rollout.bodies, rollout.positions, lesson.truth()};
    T* losses = stage.scratch.template take<T>("losses", 2 * pass.items() + cast.studied);
    T* pulls = stage.scratch.template take<T>("losses", cast.groups * cast.studied);
    T* d_summaries = stage.scratch.template zeros<T>("head gradient", pass.rows * kAnchorBlock);
    auto* d_positions = pass.template take<Vec<T>>("path gradient", pass.steps, 1);
    pass.run(ModeLoss<P>{losses + 2 * pass.items(), pulls, d_summaries, outcome, rollout.summaries,
                         batch.studied_weights, T(objective.loser_share), T(objective.ranking), T(objective.region),
                         T(objective.region_floor_m)});
    pass.run(PathLoss<P>{losses, d_positions, outcome, batch.spans, batch.weights, pulls, T(objective.clearance_m),
                         T(objective.hinge)});
    const ChoiceGradients<P> d_choices = rollout.chooser.make_gradients();
    pass.run(ChooseBackward<P>{losses + pass.items(), d_choices, d_positions, d_summaries, rollout.probabilities,
                               rollout.chooser.choices(0), pass.sight(0, pass.steps), batch.weights,
                               T(objective.leash)});
    lesson.add_losses(losses, 2 * pass.items() + cast.studied);
    lesson.backward(pass, rollout.chooser, d_choices);
  }
};

}  // namespace sanchor
