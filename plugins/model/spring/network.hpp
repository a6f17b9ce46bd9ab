// What is tied to what: the springs' ends and the pins, read from a list, a file or a grid description.
#pragma once

#include <array>
#include <cstdint>
#include <saltus/plugin/node.hpp>
#include <vector>

namespace saltus::spring {

inline constexpr std::size_t most_particles = 4'000'000;
inline constexpr std::size_t most_springs = 20'000'000;

/// Each end is a particle's index, or the number of particles plus an index into Network::anchors.
using Ends = std::array<std::uint32_t, 2>;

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

struct Network {
  std::size_t particles = 0;
  std::vector<Ends> springs;
  std::vector<Node> anchors;           ///< The names of bodies, points and links, each once.
  std::vector<std::uint32_t> tethers;  ///< The springs with an end on one of those.
  std::vector<bool> pinned;            ///< One for each particle.

  bool is_tether(std::size_t spring) const {
    return springs[spring][0] >= particles || springs[spring][1] >= particles;
  }
};

/// The listed springs come after those that are `generated`.
Network read_network(std::size_t particles, std::vector<Ends> generated, const Node& springs, const Node& pinned);

}  // namespace saltus::spring
