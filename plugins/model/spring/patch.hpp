// A network cut into patches of particles that fit in the cache. A patch works out every spring that touches its own
// particles and writes only to those, so patches can run on any threads and each sum keeps its order.
#pragma once

#include "network.hpp"

namespace saltus::spring {

/// A particle's row is x, y, z and a zero.
inline constexpr std::uint32_t row_size = 4;

/// Four springs that meet at one particle, one for each lane of a vector: the hub is then read and written once for
/// all four. Particles are given by where their rows start in the patch.
struct Fan {
  std::uint32_t hub = 0;
  std::array<std::uint32_t, 4> tips{};
};

struct Patch {
  /// Marks a spring that only fills up a fan.
  static constexpr std::uint32_t filler = ~std::uint32_t{0};

  std::size_t first = 0, count = 0;  ///< Its own particles, which have the first rows.
  std::vector<std::uint32_t> halo;   ///< Other patches' particles that its springs reach, in the rows after those.
  std::vector<Fan> fans;
  std::vector<std::uint32_t> spring;  ///< The network's index of each spring, fan by fan.
  /// A spring between two patches is in both; its parameters' derivatives come from the one with its first end.
  std::vector<bool> owns;

  std::size_t rows() const { return count + halo.size(); }
};

/// Tethers are left out.
std::vector<Patch> cut_into_patches(const Network& network);

}  // namespace saltus::spring
