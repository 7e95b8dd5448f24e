// The parts of losses that judge whole paths: the best of a model's modes, and an LSTM that reads tracks.
#pragma once

#include "layers/lesson.hpp"

namespace sanchor {

// Rolls out every mode of the studied people on its own steps, while the others keep to the truth, and adds the loss of
// BestPath. A further loss may add to `d_moves` before `backward`.
template <class Device>
struct BestOfModes {
  using P = typename Device::P;
  using T = typename P::Real;

  const Lesson<Device>& lesson;
  Rollout<Device> rollout{lesson.stage, lesson.studied(lesson.stage.network.config.modes), lesson.batch.predicted};
  const Pass<Device>& pass = rollout.pass;
  const Rows<Vec<T>> d_moves{pass.template take<Vec<T>>("path gradient", pass.steps, 1), pass.rows};

  // `shifts` is as for `start_from`.
  explicit BestOfModes(const Lesson<Device>& of, const T* shifts = nullptr) : lesson(of) {
    rollout.pass.crowds = lesson.truth();
    rollout.run(lesson.observed, lesson.truth()[0], nullptr, false, shifts);
    T* losses = lesson.take(pass.cast.studied);
    pass.run(BestPath<P>{losses,
                         d_moves.data,
                         {pass.cast, pass.steps, rollout.bodies, rollout.positions, lesson.truth()},
                         lesson.batch.studied_weights,
                         T(lesson.objective.loser_share)});
    lesson.add_losses(losses, pass.cast.studied);
  }

  Rows<const Vec<T>> positions() const { return {rollout.positions, pass.rows}; }

  // Returns the gradient of `shifts`.
  const T* backward() const {
    const ChoiceGradients<P> d_choices = rollout.chooser.make_gradients();
    pass.run(FollowBackward<P>{d_choices, d_moves.data, rollout.chooser.choices(0), pass.sight(0, pass.steps)});
    return lesson.backward(pass, rollout.chooser, d_choices);
  }
};

// The design's `track_reader`, run over the true tracks of the studied people, and then over any forecasts of them.
template <class Device>
class TrackReader {
 public:
  using P = typename Device::P;
  using T = typename P::Real;
  using Operand = typename P::Operand;

  const Tracks<T> tracks;
  const Index rows;
  const int width;
  T* const outputs;          // [rows][width]
  Operand* const d_outputs;  // zeros, for a loss to fill

  explicit TrackReader(const Lesson<Device>& lesson, Rows<const Vec<T>> forecasts = {})
      : tracks{lesson.studied(), lesson.crowds.from(1), lesson.batch.observed + lesson.batch.predicted - 1,
               lesson.batch.observed - 1,
               lesson.stage.network.config.normalise ? lesson.observed.frames_before(lesson.observed.steps) : nullptr},
        rows(TraceTracks<P>{nullptr, tracks, forecasts}.rows()),
        width(lesson.stage.network.track_reader.output.outputs()),
        outputs(lesson.take(rows * width)),
        d_outputs(lesson.stage.scratch.template zeros<Operand>("reader", rows * width)),
        lesson_(lesson),
        reader_(lesson.stage.network.track_reader, lesson.stage.scratch, rows, tracks.steps, true) {
    lesson.run(TraceTracks<P>{reader_.bodies(0), tracks, forecasts});
    reader_.start_blank();
    reader_.read(0, tracks.steps, reader_.bodies(0));
    lesson.run(reader_.output().forward(Rows<T>{outputs, width}, reader_.hidden_before(tracks.steps), rows));
  }

  // Returns the gradient of the embedded tracks.
  const Operand* backward() const {
    Scratch<Device>& scratch = lesson_.stage.scratch;
    const Index units = rows * reader_.width();
    T* d_state = scratch.template zeros<T>("reader", 2 * units);
    const Dense<P>& output = reader_.output();
    output.add_gradient(scratch.device(), reader_.hidden_before(tracks.steps), {d_outputs, width}, rows,
                        lesson_.gradient);
    lesson_.run(output.backward(d_state, {d_outputs, width}, rows));
    return reader_.backward(d_state, d_state + units, nullptr, reader_.bodies(0), lesson_.gradient);
  }

  // Also adds what reaches each forecast, times its ratio, to the gradient of its moves.
  void backward(Rows<Vec<T>> d_moves, const T* ratios) const {
    const auto& weights = lesson_.stage.network.track_reader;
    lesson_.run(TraceTracksBackward<P>{d_moves, backward(), weights.embedding, ratios, tracks,
                                       weights.layout.embedding.columns});
  }

 private:
  const Lesson<Device>& lesson_;
  Reader<Device> reader_;
};

}  // namespace sanchor
