#include "layers/baselines/all.hpp"

namespace sanchor {

std::span<const Design* const> designs() { return Baselines::kDesigns; }

const Design* find_design(const std::string& name) {
  const auto found = std::ranges::find(designs(), name, &Design::name);
  return found == designs().end() ? nullptr : *found;
}

}  // namespace sanchor
