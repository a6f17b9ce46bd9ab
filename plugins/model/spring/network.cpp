#include "network.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace saltus::spring {
namespace {

std::uint32_t particle_index(const Node& node, double number, std::size_t particles) {
  if (particles == 0) node.fail("names a particle, but there are none; give `position` or `grid`");
  if (number < 0 || number >= static_cast<double>(particles) || number != std::floor(number)) {
    node.fail(fmt::format("{} is no particle's index; use whole numbers from 0 to {}", number, particles - 1));
  }
  return static_cast<std::uint32_t>(number);
}

void add_spring(Network& network, const Node& node, const Ends& ends) {
  const std::size_t index = network.springs.size();
  if (ends[0] == ends[1]) node.fail(fmt::format("spring {} ties an end to itself; give two different ends", index));
  network.springs.push_back(ends);
  if (network.is_tether(index)) network.tethers.push_back(static_cast<std::uint32_t>(index));
}

constexpr std::string_view pairs_example = "as in [[0, 1], [1, \"ball\"]]";

void read_listed_springs(Network& network, const Node& list) {
  check_spring_count(list, network.springs.size() + list.items.size());
  std::map<std::string, std::size_t> anchors;
  const auto end = [&](const Node& node) {
    if (node.kind != Node::Kind::text) return particle_index(node, node.as_number(), network.particles);
    const auto [place, is_new] = anchors.try_emplace(node.text, network.anchors.size());
    if (is_new) network.anchors.push_back(node);
    return static_cast<std::uint32_t>(network.particles + place->second);
  };
  for (const Node& pair : list.items) {
    if (pair.kind != Node::Kind::list || pair.items.size() != 2) {
      pair.fail(fmt::format("each spring must be a pair of ends, {}", pairs_example));
    }
    add_spring(network, pair, {end(pair.items[0]), end(pair.items[1])});
  }
}

void read_spring_array(Network& network, const Node& node) {
  const Array ends = node.as_array();
  if (ends.shape.empty() || ends.shape.size() > 2 || ends.shape.back() != 2) {
    node.fail(fmt::format("must have one row of two ends for each spring, {}", pairs_example));
  }
  check_spring_count(node, network.springs.size() + ends.size() / 2);
  for (std::size_t i = 0; i < ends.size(); i += 2) {
    add_spring(
        network, node,
        {particle_index(node, ends[i], network.particles), particle_index(node, ends[i + 1], network.particles)});
  }
}

}  // namespace

void check_spring_count(const Node& node, std::size_t count) {
  if (count > most_springs) node.fail(fmt::format("makes {} springs; use at most {}", count, most_springs));
}

Network read_network(std::size_t particles, std::vector<Ends> generated, const Node& springs, const Node& pinned) {
  Network network{.particles = particles, .springs = std::move(generated), .pinned = std::vector<bool>(particles)};
  if (springs.kind == Node::Kind::list) {
    read_listed_springs(network, springs);
  } else if (springs) {
    read_spring_array(network, springs);
  }
  if (pinned && !(pinned.kind == Node::Kind::list && pinned.items.empty())) {
    for (const double index : pinned.as_array().data) network.pinned[particle_index(pinned, index, particles)] = true;
  }
  return network;
}

}  // namespace saltus::spring
