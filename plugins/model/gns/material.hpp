// A material's properties, such as the tangent of its friction angle, as a scene or a data set gives them.
#pragma once

#include <optional>
#include <saltus/array.hpp>

namespace saltus::gns {

struct MaterialLayout {
  std::size_t properties = 0;
  bool each = false;  ///< Each particle has a row of its own; otherwise one row stands for all.

  /// Where a number of [particle][property] is among those given.
  std::size_t source(std::size_t index) const { return each ? index : index % properties; }
};

/// For one number, a list of properties, one number for each particle, or a row for each. `properties` is 0 if their
/// count is not yet known. Nothing for any other shape.
inline std::optional<MaterialLayout> material_layout(const Extents& shape, std::size_t particles,
                                                     std::size_t properties) {
  MaterialLayout layout{shape.empty() ? 1 : shape.back(), shape.size() == 2};
  if (shape == Extents{particles} && properties <= 1) layout = {1, true};
  const bool fits = shape.size() <= 2 && (!layout.each || shape[0] == particles) && layout.properties > 0;
  return fits && (properties == 0 || layout.properties == properties) ? std::optional(layout) : std::nullopt;
}

}  // namespace saltus::gns
