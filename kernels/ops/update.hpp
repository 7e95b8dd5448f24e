// The two ends of a training step: drawing a batch from the resident scenes, and updating the weights.
#pragma once

#include "kernels/math/adam.hpp"
#include "kernels/math/encounter.hpp"
#include "kernels/ops/sight.hpp"

namespace sanchor {

// One scene of a batch, with its augmentation. A draw of no people pads a batch.
struct Draw {
  static constexpr Index kEncounter = -1;  // as a `source`: the two people of `encounter_position`, who have no goals
  Index source;                            // its first person among the resident people; that is the primary
  int first, people;                       // its place in the batch
  Vec<float> x_axis, y_axis;               // a linear map: scaling, mirroring and rotation
  float noise_m;                           // the deviation of the noise on observed frames
  float weight;                            // of the primary's loss
  std::uint64_t seed;
};

// The scenes of one step, ragged, and padded at the end with absent people.
template <class T>
struct Batch {
  Index people, studied;
  Vec<float>* tracks;  // [people][frames]
  Vec<float>* goals;   // [people], or null
  Span* spans;         // [people]
  T* weights;          // [people]
  int* chosen;         // [studied]; null when all people are studied
  T* studied_weights;  // [studied]
  int observed, predicted;
  const Draw* draws;  // [count]; the first may start anywhere, and the others follow it
  int count;

  SANCHOR_HD int first_of(const Draw& draw) const { return draw.first - draws[0].first; }
  SANCHOR_HD const Draw& draw_of(int person) const {
    return draws[last_at_most(count, [&](Index d) { return first_of(draws[d]); }, person)];
  }
};

// The teacher-forced loss and the further modes study each scene's primary and a random sample of its neighbours, whose
// weights are raised so that the expected loss is that of studying all.
template <class P>
struct AssembleBatch {
  using T = typename P::Real;
  static constexpr const char* kName = "assemble_batch";
  static constexpr int kTeam = 1;
  Batch<T> batch;
  const Vec<float>* tracks;  // [resident people][frames]
  const Vec<float>* goals;   // [resident people], or null
  T neighbour_weight;

  SANCHOR_HD int frames() const { return batch.observed + batch.predicted; }
  SANCHOR_HD Index size() const { return batch.people * frames() + (batch.chosen ? batch.studied : 0); }

  template <class Team>
  SANCHOR_HD void operator()(Index item, Team /*team*/) const {
    if (item >= batch.people * frames()) return study(item - batch.people * frames());
    const int person = static_cast<int>(item / frames()), frame = static_cast<int>(item % frames());
    const Draw& draw = batch.draw_of(person);
    const int first = batch.first_of(draw), member = person - first;
    const bool padding = member >= draw.people;
    const Vec<float> absent{math::nan<float>(), math::nan<float>()};
    const auto mapped = [&](Vec<float> point) { return draw.x_axis * point.x + draw.y_axis * point.y; };
    const bool made_up = draw.source == Draw::kEncounter;
    Vec<float> position = mapped(padding   ? absent
                                 : made_up ? encounter_position(Random(~draw.seed), member, frame + 1 - batch.observed)
                                           : tracks[(draw.source + member) * frames() + frame]);
    if (frame < batch.observed && draw.noise_m > 0)
      position = position + Random(draw.seed)[1 + member * frames() + frame].normal_pair() * draw.noise_m;
    batch.tracks[item] = position;
    if (frame > 0) return;
    if (batch.goals) batch.goals[person] = padding || made_up ? absent : mapped(goals[draw.source + member]);
    batch.spans[person] = padding ? Span{person, person, person} : Span{first, first + draw.people, person};
    batch.weights[person] = padding ? 0 : draw.weight * (member == 0 ? 1 : neighbour_weight);
  }

  SANCHOR_HD void study(Index slot) const {
    const int each = static_cast<int>(batch.studied / batch.count), place = static_cast<int>(slot % each);
    const Draw& draw = batch.draws[slot / each];
    const int neighbours = draw.people - 1, sampled = math::min(each - 1, neighbours);
    batch.chosen[slot] = place > sampled ? -1 : batch.first_of(draw);
    batch.studied_weights[slot] = place > sampled ? 0 : draw.weight;
    if (place == 0 || place > sampled) return;
    const int start = static_cast<int>(Random(draw.seed)[0].bits() % neighbours);
    batch.chosen[slot] += 1 + (start + (place - 1) * neighbours / sampled) % neighbours;
    batch.studied_weights[slot] *= neighbour_weight * neighbours / sampled;
  }
};

// How the optimiser treats one block of kWidthBlock parameters. A rate of 0 freezes it.
struct Treatment {
  float rate_scale, decay_scale;
};

// What a run of steps reports.
template <class T>
struct Totals {
  T loss;
  int steps, skipped;
};

// squared_norm = the sum of squares, in an order that is the same on every run.
template <class P>
struct SquaredNorm {
  static constexpr const char* kName = "squared_norm";
  typename P::Real* squared_norm;
  const typename P::Real* values;
  Index count;  // a multiple of kWidthBlock
};

// Clips the gradient and updates the weights. A step whose loss or gradient is not finite changes nothing, and is
// counted.
template <class P>
struct AdamW {
  using T = typename P::Real;
  static constexpr const char* kName = "adamw";
  static constexpr int kTeam = kWidthBlock;
  T *weights, *first, *second;  // [count]
  Totals<T>* totals;
  const T *gradient, *squared_norm, *loss;
  const Treatment* treatments;  // [count / kWidthBlock]
  const AdamStep* step;
  Index count;

  SANCHOR_HD Index size() const { return count / kWidthBlock; }

  template <class Team>
  SANCHOR_HD void operator()(Index block, Team team) const {
    const bool finite = std::isfinite(*squared_norm) && std::isfinite(*loss);
    if (block == 0 && team.leads()) {
      totals->loss += finite ? *loss : 0;
      ++(finite ? totals->steps : totals->skipped);
    }
    if (!finite) return;
    const AdamStep adam = *step;
    const Treatment treatment = treatments[block];
    const T scale = adam.clip_scale(*squared_norm);
    team.each(kWidthBlock, [&](int lane) {
      const Index i = block * kWidthBlock + lane;
      adam.apply(weights[i], first[i], second[i], scale * gradient[i], T(treatment.rate_scale),
                 T(treatment.decay_scale));
    });
  }
};

}  // namespace sanchor
