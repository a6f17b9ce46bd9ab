// A rope, a cloth or a block of particles, from a few numbers.
#pragma once

#include "network.hpp"

namespace saltus::spring {

/// Particles in rows, columns and layers. The first axis runs fastest.
class Grid {
 public:
  Grid(const Node& table, std::size_t dimension);

  std::size_t particles() const { return count_[0] * count_[1] * count_[2]; }
  Array positions() const;
  std::vector<Ends> springs() const;

 private:
  using Cell = std::array<std::size_t, 3>;
  /// The springs that start at each particle, as the offsets of their two ends from it.
  std::vector<std::array<Cell, 2>> pattern() const;
  Cell cell_of(std::size_t particle) const;

  std::size_t dimension_;
  Cell count_{1, 1, 1};
  Cell axis_{0, 1, 2};
  std::array<double, 3> spacing_{}, origin_{};
  bool diagonals_ = true, bending_ = false;
};

}  // namespace saltus::spring
