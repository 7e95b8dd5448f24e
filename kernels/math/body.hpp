// Vectors in the plane, and people as the model sees them. Lengths are metres, and velocities metres a step.
#pragma once

#include "kernels/math/scalar.hpp"

namespace sanchor {

template <class T>
struct alignas(2 * sizeof(T)) Vec {
  T x, y;

  friend SANCHOR_HD Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y}; }
  friend SANCHOR_HD Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y}; }
  friend SANCHOR_HD Vec operator*(Vec a, T scale) { return {a.x * scale, a.y * scale}; }
  friend SANCHOR_HD T dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y; }
  friend SANCHOR_HD T cross(Vec a, Vec b) { return a.x * b.y - a.y * b.x; }
  // The length, kept from zero so that it has a derivative everywhere.
  friend SANCHOR_HD T norm(Vec a) { return math::sqrt(dot(a, a) + T(1e-8)); }
  // A world vector in the frame whose x axis is `heading`, and back.
  friend SANCHOR_HD Vec into(Vec a, Vec heading) { return {dot(heading, a), cross(heading, a)}; }
  friend SANCHOR_HD Vec out_of(Vec a, Vec heading) { return into(a, Vec{heading.x, -heading.y}); }
};

// Someone absent has a NaN position, which fails every test of nearness.
template <class T>
struct alignas(4 * sizeof(T)) Body {
  Vec<T> position, velocity;

  SANCHOR_HD bool present() const { return !math::is_nan(position.x); }
  static SANCHOR_HD Body absent() { return {{math::nan<T>(), math::nan<T>()}, {0, 0}}; }
};

}  // namespace sanchor
