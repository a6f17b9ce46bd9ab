// Which particles are near each other.
#pragma once

#include <span>
#include <vector>

#include "network/graph_network.hpp"

namespace saltus::gns {

inline constexpr std::size_t most_edges = 20'000'000;

/// Makes an edge each way for each pair within `radius`, and one from each particle to itself. Node i is the particle
/// order[i]. That order follows from the positions alone, so even rounding does not depend on how particles are
/// numbered. Throws JobError for more than `most_edges`.
void connect(std::span<const double> position, std::size_t dimension, double radius, std::vector<std::size_t>& order,
             network::Graph& graph);

}  // namespace saltus::gns
