// Particles are sorted by their cell in a grid as wide as the radius. The cells around one are then a few runs.
#include "radius_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <saltus/error.hpp>

namespace saltus::gns {
namespace {

using Triple = std::array<double, 3>;

struct Placed {
  Triple cell{};  ///< Whole numbers, z first; doubles do not overflow however far a particle flies.
  Triple position{};
  std::size_t particle = 0;

  auto operator<=>(const Placed&) const = default;
};

std::vector<Placed> sorted_by_cell(std::span<const double> position, std::size_t dimension, double radius) {
  std::vector<Placed> placed(position.size() / dimension);
  for (std::size_t i = 0; i < placed.size(); ++i) {
    placed[i].particle = i;
    for (std::size_t axis = 0; axis < dimension; ++axis) {
      const double x = position[i * dimension + axis];
      if (!std::isfinite(x)) throw JobError(fmt::format("the position of particle {} is not finite", i));
      placed[i].position[axis] = x;
      placed[i].cell[2 - axis] = std::floor(x / radius);
    }
  }
  std::sort(placed.begin(), placed.end());
  return placed;
}

double squared_distance(const Triple& a, const Triple& b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
}

}  // namespace

void connect(std::span<const double> position, std::size_t dimension, double radius, std::vector<std::size_t>& order,
             network::Graph& graph) {
  const std::vector<Placed> placed = sorted_by_cell(position, dimension, radius);
  order.clear();
  graph.senders.index.clear();
  graph.receivers.index.clear();
  const int depth = dimension == 3 ? 1 : 0;
  for (const Placed& receiver : placed) {
    for (int z = -depth; z <= depth; ++z) {
      for (int y = -1; y <= 1; ++y) {
        const Triple first{receiver.cell[0] + z, receiver.cell[1] + y, receiver.cell[2] - 1};
        const Triple last{first[0], first[1], receiver.cell[2] + 1};
        auto sender =
            std::partition_point(placed.begin(), placed.end(), [&](const Placed& p) { return p.cell < first; });
        for (; sender != placed.end() && sender->cell <= last; ++sender) {
          if (squared_distance(sender->position, receiver.position) > radius * radius) continue;
          graph.senders.index.push_back(static_cast<std::uint32_t>(sender - placed.begin()));
          graph.receivers.index.push_back(static_cast<std::uint32_t>(order.size()));
        }
      }
    }
    order.push_back(receiver.particle);
    if (graph.senders.index.size() > most_edges) {
      throw JobError(fmt::format("more than {} pairs of particles are within the radius {}", most_edges, radius));
    }
  }
  graph.senders.invert(placed.size());
  graph.receivers.invert(placed.size());
}

}  // namespace saltus::gns
