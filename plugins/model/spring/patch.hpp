// A network cut into patches of particles that fit in the cache. A patch works out every spring that touches its own
// particles and writes only to those, so patches can run on any threads and each sum keeps its order.
#pragma once

#include "network.hpp"

namespace saltus::spring {

struct Patch {
  /// Springs come in groups of this many, one for each lane of a vector.
  static constexpr std::size_t lanes = 4;
  /// Marks a spring that only fills up a group.
  static constexpr std::uint32_t filler = ~std::uint32_t{0};

  std::size_t first = 0, count = 0;   ///< Its own particles.
  std::vector<std::uint32_t> halo;    ///< Other patches' particles that its springs reach.
  std::vector<std::uint32_t> spring;  ///< Each spring's index in the network.
  /// Where each spring's ends are in a buffer of four doubles for each own particle, then for each of the halo.
  std::vector<Ends> offsets;

  std::size_t rows() const { return count + halo.size(); }
  /// A spring between two patches is in both; its parameters' derivatives come from the one with its first end.
  bool owns(std::size_t local) const { return spring[local] != filler && offsets[local][0] < 4 * count; }
};

/// Tethers are left out.
std::vector<Patch> cut_into_patches(const Network& network);

}  // namespace saltus::spring
