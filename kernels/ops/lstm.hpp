// The LSTM over one step or a whole sequence, and the copies of its state that start a mode.
#pragma once

#include "kernels/math/lstm_cell.hpp"
#include "kernels/ops/sight.hpp"

namespace sanchor {

// gates = [input, hidden before] x weights + bias + mode_bias[cast.mode(row)], then `lstm_cell`.
// An absent row keeps its state.
template <class P>
struct Lstm {
  using T = typename P::Real;
  using Operand = typename P::Operand;
  static constexpr const char* kName = "lstm";
  Operand* hidden;               // [steps][rows][width]; never `hidden_before`
  T* cell;                       // [steps][rows][width]; may be `cell_before` when there is one step
  Operand* gates;                // [steps][rows][4 x width], activated, for the backward pass; or null
  const Operand* input;          // [steps][rows][input_width]
  const Operand* hidden_before;  // [rows][width]
  const T* cell_before;
  const Body<T>* selves;   // [steps][rows]
  const Operand* weights;  // [input_width + width][4 x width], packed for Use::lstm
  const T* bias;           // [4 x width]
  const T* mode_bias;      // [modes][4 x width], or null
  Cast cast;
  int steps, input_width, width;
};

// From the last step to the first: `lstm_cell_backward` of d_hidden + d_output, then d_hidden = d_gates x recurrent.
// An absent row gets zero d_gates, keeps its d_cell, and adds d_output to its d_hidden.
template <class P>
struct LstmBackward {
  using T = typename P::Real;
  using Operand = typename P::Operand;
  static constexpr const char* kName = "lstm_backward";
  Operand* gates;            // [steps][rows][4 x width]: activated gates in, their gradient before activation out
  T *d_hidden, *d_cell;      // [rows][width]: of the last state in, of the first state out
  const T* d_output;         // [steps][rows][width], from the heads; or null
  const T* cells;            // [steps + 1][rows][width]
  const Body<T>* selves;     // [steps][rows]
  const Operand* recurrent;  // [4 x width][width], the hidden rows of the weights transposed, for Use::lstm_backward
  Index rows;
  int steps, width;
};

// Starts each row of `cast` from the state that its person has after observing, in a pass whose cast was `observed`.
template <class P>
struct Fork {
  using T = typename P::Real;
  using Operand = typename P::Operand;
  static constexpr const char* kName = "fork";
  static constexpr int kTeam = 16;
  Operand* hidden;  // [rows][width]
  T* cell;
  Frame<T>* frames;
  const Operand* observed_hidden;
  const T* observed_cell;
  const Frame<T>* observed_frames;
  Cast cast, observed;
  int width;
  const T* shifts = nullptr;  // [rows][width], added to the hidden state; or null

  SANCHOR_HD Index size() const { return cast.rows(); }

  template <class Team>
  SANCHOR_HD void operator()(Index row, Team team) const {
    const Index from = observed.everyone > 0 ? math::max(0, cast.person(row)) : cast.slot(row);
    team.each(width, [&](int u) {
      hidden[row * width + u] = observed_hidden[from * width + u];
      cell[row * width + u] = observed_cell[from * width + u];
    });
    if (shifts)
      team.each(width, [&](int u) { hidden[row * width + u] = T(hidden[row * width + u]) + shifts[row * width + u]; });
    if (team.leads()) frames[row] = observed_frames[from];
  }
};

// Fork's derivative for the rows of one mode, which all have different people.
template <class P>
struct Join {
  using T = typename P::Real;
  static constexpr const char* kName = "join";
  static constexpr int kTeam = 16;
  T *d_observed_hidden, *d_observed_cell;  // added to
  const T *d_hidden, *d_cell;              // [rows][width]
  Cast cast, observed;
  int mode, width;

  SANCHOR_HD Index size() const { return cast.first_row(mode + 1) - cast.first_row(mode); }

  template <class Team>
  SANCHOR_HD void operator()(Index i, Team team) const {
    const Index row = cast.first_row(mode) + i, to = observed.everyone > 0 ? cast.person(row) : i;
    if (to < 0) return;
    team.each(width, [&](int u) {
      d_observed_hidden[to * width + u] += d_hidden[row * width + u];
      d_observed_cell[to * width + u] += d_cell[row * width + u];
    });
  }
};

}  // namespace sanchor
