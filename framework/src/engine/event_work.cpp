#include "engine/event_work.hpp"

#include <numeric>

namespace saltus::inline engine {
namespace {

/// A robot, or a group of no more bodies than this, is no pile.
constexpr std::size_t few_bodies = 16;
/// Among lasting contacts an impact starts slips that turn and stop, which takes about so many segments.
constexpr double segments_per_event = 8;

/// What the pairs of one set of bodies add up to.
struct Tally {
  std::size_t bodies = 0;
  double touching = 0, approaching = 0, solve = 0;
};

}  // namespace

double likely_event_work(Island<double>& island) {
  if (island.parts.size() <= few_bodies) return 0.0;
  const Topology& topology = island.assembly().topology;
  Shapes<double>& shapes = island.shapes();
  std::vector<std::size_t> places(island.parts.back()->id + 1);  // The parts are sorted.
  for (std::size_t i = 0; i < island.parts.size(); ++i) places[island.parts[i]->id] = i;
  const auto index_of = [&](std::uint32_t shape) { return places[topology.shapes[shape].part]; };

  // Bodies are joined by the pairs that move: in `near` by all, and in `coupled` by those that touch.
  std::vector<std::size_t> near(island.parts.size()), touching, approaching;
  std::iota(near.begin(), near.end(), 0);
  std::vector<std::size_t> coupled = near;
  for (const Candidate& pair : island.candidates) {
    const Contact<double> contact{.size = shapes.size(pair.a, pair.b)};
    const double speed = std::max(shapes.placed(pair.a).speed, shapes.placed(pair.b).speed);
    if (speed <= contact.resting_speed(island.step_length())) continue;
    if (island.assembly().law_of({pair.a, pair.b}).soft != nullptr) continue;
    const std::size_t a = index_of(topology.shapes[pair.a].still ? pair.b : pair.a);
    const std::size_t b = topology.shapes[pair.b].still ? a : index_of(pair.b);
    const bool touches = pair.distance <= contact.lasting_gap();
    unite(near, a, b);
    if (touches) unite(coupled, a, b);
    (touches ? touching : approaching).push_back(a);
  }

  std::vector<Tally> sets(near.size());
  std::vector<double> coupled_pairs(near.size());
  for (const std::size_t body : approaching) ++sets[find_root(near, body)].approaching;
  for (const std::size_t body : touching) ++coupled_pairs[find_root(coupled, body)];
  for (std::size_t body = 0; body < near.size(); ++body) {
    Tally& set = sets[find_root(near, body)];
    ++set.bodies;
    set.touching += coupled_pairs[body];
    set.solve += coupled_pairs[body] * coupled_pairs[body] / 4.0;
  }
  double work = 0;
  for (const Tally& set : sets) {
    if (set.bodies <= few_bodies) continue;
    const double segments = 1.0 + set.approaching * std::min(1.0 + set.touching, segments_per_event);
    work += segments * (set.solve + 0.5 * static_cast<double>(set.bodies));
  }
  return work;
}

}  // namespace saltus::inline engine
