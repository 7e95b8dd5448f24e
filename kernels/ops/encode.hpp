// Operations that make the LSTM's input: the motion and goal embeddings, and directional grid pooling.
#pragma once

#include "kernels/ops/sight.hpp"

namespace sanchor {

// A row of features holds the motion's, the cues, and then the goal's.
constexpr int kGoalFeatures = kFeatures + kCues, kFeaturePitch = 24;

// The absent get zeros.
template <class P>
struct Embed {
  using T = typename P::Real;
  using Operand = typename P::Operand;
  static constexpr const char* kName = "embed";
  static constexpr int kTeam = 16;
  Rows<Operand> out;       // [items][motion_width + goal_width]
  Rows<Operand> features;  // [items][kFeaturePitch], for the weights' gradient; or null
  Sight<T> sight;
  const Vec<float>* goals;                 // [people], or null
  const T *motion_weights, *goal_weights;  // [kFeatures][width], the bias last
  int motion_width, goal_width;
  bool sees_turns;
  bool takes_cues = false;  // whose weights follow the motion's bias

  SANCHOR_HD Index size() const { return sight.items(); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team team) const {
    const Body<T> self = sight.selves[item];
    const Frame<T> frame = sight.frames[item];
    Vec<T> to_goal{math::nan<T>(), math::nan<T>()};
    if (goals && self.present()) {
      const Vec<float> goal = goals[sight.cast.person(sight.row(item))];
      to_goal = Vec<T>{goal.x, goal.y} - self.position;
    }
    const auto motion = Features<T>::of_motion(frame, sees_turns), goal = Features<T>::of_goal(frame, to_goal);
    const T presence = self.present() ? 1 : 0;
    Operand* row = out[item];
    const auto embed_motion = [&](int cues) {
      team.each(motion_width, [&](int u) {
        T sum = motion.embed(motion_weights, motion_width, u);
        for (int k = 0; k < cues; ++k) sum += frame.cues.value[k] * motion_weights[(kFeatures + k) * motion_width + u];
        row[u] = presence * math::relu(sum);
      });
    };
    takes_cues ? embed_motion(kCues) : embed_motion(0);
    team.each(goal_width,
              [&](int u) { row[motion_width + u] = presence * math::relu(goal.embed(goal_weights, goal_width, u)); });
    if (!features || !team.leads()) return;
    for (int k = 0; k < kFeatures; ++k)
      features[item][k] = motion.value[k], features[item][kGoalFeatures + k] = goal.value[k];
    for (int k = 0; k < kCues; ++k) features[item][kFeatures + k] = frame.cues.value[k];
  }
};

// out = relu(bias + grid x table). An item's grid holds, at cell x channels + channel, the sum of `Grid::place`'s
// velocity (and of 1) over the others, times `Grid::weight` of their number. It is empty unless the item `sees`.
template <class P>
struct Pool {
  using T = typename P::Real;
  using Operand = typename P::Operand;
  static constexpr const char* kName = "pool";
  Rows<Operand> out;  // [items][width]
  Sight<T> sight;
  Grid<T> grid;
  const Operand* table;  // [grid.inputs()][width], packed for Use::table
  const T* bias;
  int width;
  const T* exact_table = nullptr;  // the master weights, when the ReLU's sign will decide a gradient
};

// d_table += grid^T x d_out, in an order that is the same on every run.
template <class P>
struct PoolGradient {
  using T = typename P::Real;
  static constexpr const char* kName = "pool_gradient";
  T* d_table;                             // [grid.inputs()][width]
  Rows<const typename P::Operand> d_out;  // [items][width], already through the ReLU
  Sight<T> sight;
  Grid<T> grid;
  int width;
};

}  // namespace sanchor
