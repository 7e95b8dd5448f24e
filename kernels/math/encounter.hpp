// A made-up pair who walk straight at each other and step aside. Recordings have too few for a model to learn from them
// that it must pick a side: between passing left and passing right, the mean is a collision.
#pragma once

#include "kernels/math/random.hpp"

namespace sanchor {

// Where member 0 or 1 is, `step` steps after the last observed frame.
SANCHOR_HD Vec<float> encounter_position(Random random, int member, int step) {
  const float pace = 0.1F * math::pow(6.5F, random[0].uniform()),
              own_pace = pace * (0.85F + 0.3F * random[1][member].uniform());
  const float meeting = 1.5F + 9.5F * random[2].uniform() * random[3].uniform();  // the step on which they pass
  const float miss_m = 0.1F * random[4].normal_pair().x;                          // had they kept straight
  constexpr float kPassingM = 0.65F, kLongestSwerve = 6;
  const float swerve_steps = math::min(meeting, kLongestSwerve);
  const float aside = math::clamp(1 + (float(step) - meeting) / swerve_steps, 0.0F, 1.2F);  // 1 as they pass
  const float gap = math::abs(miss_m) + math::relu(kPassingM - math::abs(miss_m)) * aside;
  return Vec<float>{own_pace * (float(step) - meeting), (miss_m < 0 ? gap : -gap) / 2} * (member == 0 ? 1.0F : -1.0F);
}

}  // namespace sanchor
