#include "host/explanation/precedents.hpp"

#include "host/base/shortlist.hpp"

namespace sanchor {

std::vector<Precedent> find_precedents(const ExplainedScene& scene, std::span<const Recording> recordings,
                                       Forecaster& forecaster) {
  constexpr std::size_t kPrecedents = 4;
  if (recordings.empty()) return {};
  const std::vector<float> wanted(scene.subject_state().begin(), scene.subject_state().end());
  std::vector<Precedent> nearest;
  explain_recordings(recordings, forecaster, 1, [&](const ForecastBatch& batch, const Explainer& explainer) {
    for (const auto& [candidate, window, primary] : batch.scenes) {
      if (batch.recording->name == scene.recording().name &&
          batch.person_id(window, primary) == scene.id(scene.subject()))
        continue;
      const std::span<const float> state = explainer.lstm_state(batch.offsets[window] + primary);
      double squares = 0;
      for (std::size_t i = 0; i < state.size(); ++i) squares += (state[i] - wanted[i]) * (state[i] - wanted[i]);
      shortlist(nearest, {{batch.recording, candidate}, std::sqrt(squares)}, kPrecedents, &Precedent::distance,
                [](const Precedent& one) { return std::pair(one.scene.recording, one.scene.scene->primary); });
    }
  });
  return nearest;
}

}  // namespace sanchor
