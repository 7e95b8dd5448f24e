// A pass: some rows taken through a run of steps, with the activations that its layers hand on.
#pragma once

#include <optional>

#include "layers/reader.hpp"

namespace sanchor {

// Scenes of more people than this are searched through a cell list.
constexpr Index kCellListPeople = 384;

enum class Phase { observing, forecasting };

// What all passes over one batch share.
template <class Device>
struct Stage {
  const Network<Device>& network;
  Scratch<Device>& scratch;
  Index people;
  const Span* scenes;       // [people]
  const Vec<float>* goals;  // [people], or null
  bool keeps_steps;         // for a backward pass or a trace; otherwise each step overwrites the last
  bool uses_cells;          // forward only
};

template <class Device>
struct Pass {
  using P = typename Device::P;
  using T = typename P::Real;
  using Operand = typename P::Operand;

  const Stage<Device> stage;
  const Phase phase;
  const Cast cast;
  const int steps;
  const Index rows = cast.rows();

  const Body<T>* selves = nullptr;  // [steps][rows]
  Rows<const Body<T>> crowds = {};  // [steps][people]

  // Each has `kept` steps of rows. The states have the starting one before those.
  const int kept = stage.keeps_steps ? steps : 1;
  Frame<T>* const frames = take<Frame<T>>("frames", stage.keeps_steps + kept, 1);
  Operand* const hidden = take<Operand>("lstm state", kept + 1, layout().hidden_width);
  T* const cells = take<T>("lstm state", stage.keeps_steps + kept, layout().hidden_width);
  Operand* const inputs = take<Operand>("lstm input", kept, layout().input_width());
  Operand* const features = take<Operand>("features", stage.keeps_steps* kept, kFeaturePitch);
  Operand* const gates = take<Operand>("lstm gates", stage.keeps_steps* kept, 4 * layout().hidden_width);
  Body<T>* const sorted = stage.scratch.template take<Body<T>>("cell list", stage.uses_cells* stage.people);
  Span* const bands =
      stage.scratch.template take<Span>("cell list", stage.uses_cells* stage.people* SortIntoCells<P>::kBands);
  int* const ranked = stage.scratch.template take<int>("cell list", stage.uses_cells* stage.people);

  // For the other ways of pooling. The grids' pitch is no power of two, which would crowd their columns in a cache.
  T* const pooling_work =
      take<T>("pooling", pools(Pooling::states), math::max(layout().pool_width + kShownWidth, layout().hidden_width));
  const int grid_pitch = layout().pool.rows + kWidthBlock;
  const Rows<Operand> grids{
      take<Operand>("pooling", pools(Pooling::states) && stage.keeps_steps ? kept : 0, grid_pitch), grid_pitch};
  const std::optional<Reader<Device>> nearest =
      pools(Pooling::nearest)
          ? std::make_optional<Reader<Device>>(network().nearest, stage.scratch, rows, steps, stage.keeps_steps)
          : std::nullopt;

  const Network<Device>& network() const { return stage.network; }
  const Layout& layout() const { return stage.network.layout; }
  const Design& design() const { return *stage.network.config.design; }
  bool pools(Pooling way) const { return design().pooling == way; }
  Index items() const { return steps * rows; }

  template <class Value>
  Value* take(const char* name, int count, int width) const {
    return stage.scratch.template take<Value>(name, count * rows * width);
  }

  template <class Op>
  void run(const Op& op) const {
    stage.scratch.device().run(op);
  }

  // The first row of a step's activations.
  Index row_of(int step) const { return stage.keeps_steps ? step * rows : 0; }
  // The states before a step; `steps` gives the last.
  Frame<T>* frames_before(int step) const { return frames + row_of(step); }
  T* cells_before(int step) const { return cells + row_of(step) * layout().hidden_width; }
  Operand* hidden_before(int step) const {
    return hidden + (stage.keeps_steps ? step : step % 2) * rows * layout().hidden_width;
  }
  Rows<Operand> hidden_after(int step) const { return {hidden_before(step + 1), layout().hidden_width}; }
  Rows<Operand> inputs_of(int step) const { return Rows<Operand>{inputs, layout().input_width()}.from(row_of(step)); }
  Rows<Operand> pooled_of(int step) const { return inputs_of(step).from(0, layout().embed_width()); }

  // With a cell list, `count` is 1 and the list must be that step's.
  Sight<T> sight(int step, int count) const {
    Sight<T> seen{cast, count, selves + step * rows, frames_before(step + 1), crowds.from(step), stage.scenes, 1};
    if (stage.uses_cells) seen.crowds = {sorted, 0}, seen.spans = bands, seen.bands = SortIntoCells<P>::kBands;
    if (cast.everyone > 0 && !cast.chosen) seen.ranked = ranked;
    return seen;
  }
};

}  // namespace sanchor
