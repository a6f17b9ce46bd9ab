// What is tied to what: the springs' ends and the pins, read from a list or a file.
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

/// Refuses, at `node`, more than most_springs.
void check_spring_count(const Node& node, std::size_t count);

/// The listed springs come after those that are `generated`.
Network read_network(std::size_t particles, std::vector<Ends> generated, const Node& springs, const Node& pinned);

}  // namespace saltus::spring
