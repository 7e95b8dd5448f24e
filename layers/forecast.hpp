// A whole forecast, layer by layer, on any device. The job's arrays are the device's.
#pragma once

#include <cstring>

#include "layers/engine.hpp"
#include "layers/rollout.hpp"

namespace sanchor {

template <class Device>
void fill_trace(const Rollout<Device>& rollout, Trace& trace) {
  const Pass<Device>& pass = rollout.pass;
  Device& device = pass.stage.scratch.device();
  const Choices<float> choices = rollout.chooser.choices(0);
  const int slots = pass.layout().slots, width = pass.layout().hidden_width;
  const Index items = pass.items(), people = pass.stage.people;
  const auto fetch = [&]<class T>(std::vector<T>& to, const T* from, Index count) {
    to.resize(from ? count : 0);
    device.copy(to.data(), from, to.size() * sizeof(T));
  };
  trace.people = people, trace.steps = pass.steps, trace.modes = pass.cast.modes();
  trace.slots = slots, trace.hidden_width = width;
  fetch(trace.bodies, rollout.bodies, items + pass.rows);
  fetch(trace.frames, pass.frames_before(1), items);
  fetch(trace.rules, choices.rules, items * kRules * slots);
  fetch(trace.head, choices.head.data, items * head_width(slots));
  fetch(trace.social, choices.social.data, items * slots);
  fetch(trace.probabilities, rollout.probabilities, items * slots);
  fetch(trace.summaries, rollout.summaries, pass.rows);

  // The state may be narrower than a float, so it is widened in place, from the end.
  typename Device::P::Operand value;
  trace.hidden.resize(people * width);
  device.copy(trace.hidden.data(), pass.hidden_before(1), people * width * sizeof value);
  device.finish();
  for (Index i = people * width; i-- > 0;) {
    std::memcpy(&value, reinterpret_cast<const char*>(trace.hidden.data()) + i * sizeof value, sizeof value);
    trace.hidden[i] = value;
  }
}

// Takes its memory from `scratch`, without rewinding it. Waits for the device only to fill a `trace`.
template <class Device, class P = typename Device::P>
void forecast_by_layers(const Network<Device>& network, Scratch<Device>& scratch, const ForecastJob& job,
                        Trace* trace = nullptr) {
  Span* scenes = scratch.template take<Span>("scenes", job.people);
  scratch.device().run(LinkScenes<P>{scenes, job.offsets, job.scenes, job.people});
  const Stage<Device> stage{
      network, scratch, job.people, scenes, job.goals, trace != nullptr, job.largest_scene > kCellListPeople};
  const auto crowds = place_bodies(stage, job.tracks, job.frames, job.frames);

  const Pass<Device> observed = observe(stage, Cast{job.people}, crowds, job.frames);
  const Rollout<Device> rollout(stage, Cast{job.people, job.people, job.modes - 1}, job.steps);
  const auto* start = crowds[job.frames - 1];
  const auto* shifts = network.config.design->latent ? Latents<Device>{stage, rollout.pass.cast}.draw(start) : nullptr;
  rollout.run(observed, start, job.plans, trace != nullptr, shifts);
  scratch.device().run(Publish<P>{job.paths, job.probabilities, job.regions, rollout.positions, rollout.summaries,
                                  job.people, job.modes, job.steps, network.config.learns_modes()});
  if constexpr (std::is_same_v<typename P::Real, float>)
    if (trace) fill_trace(rollout, *trace);
}

}  // namespace sanchor
