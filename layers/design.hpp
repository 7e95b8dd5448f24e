// Which parts a model is built from. Social Anchors has one design, and each file in baselines/ has another.
#pragma once

#include <span>
#include <string>

namespace sanchor {

// What a person sees of the others.
enum class Pooling {
  none,
  directions,  // a grid of their relative velocities
  states,      // a grid of their embedded LSTM states
  nearest,     // the four nearest, through a second LSTM
};

// What gives the next step.
enum class Output {
  anchors,       // a choice among anchors, by rules
  mixture,       // a choice among Gaussians
  gaussian,      // one Gaussian
  step,          // one step, with no spread
  step_by_mode,  // each mode's own head
};

struct Design {
  const char* name;
  Pooling pooling = Pooling::directions;
  Output output = Output::gaussian;
  int modes = 1;        // unless a setting says otherwise
  bool network = true;  // without one, there are only the rules
  bool latent = false;  // a random vector joins the state after observing

  // An LSTM that reads whole tracks while training: its tensors' prefix, and its number of outputs.
  const char* track_reader = nullptr;
  int track_outputs = 0;

  // Changes the paper recipe's settings further; or null.
  void (*adjust)(struct ModelConfig&) = nullptr;

  constexpr bool chooses() const { return output == Output::anchors || output == Output::mixture; }
  constexpr bool has_gaussians() const { return network && (chooses() || output == Output::gaussian); }
  constexpr bool has_grid() const { return pooling == Pooling::directions || pooling == Pooling::states; }
};

inline constexpr Design kSocialAnchors{.name = "social-anchors", .output = Output::anchors, .modes = 3};

// Social Anchors, then the baselines.
std::span<const Design* const> designs();
// Null if there is none of this name.
const Design* find_design(const std::string& name);

}  // namespace sanchor
