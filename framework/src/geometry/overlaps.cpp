#include "geometry/overlaps.hpp"

#include <fmt/format.h>

#include <map>

namespace saltus::inline geometry {
namespace {

/// m: a shallower overlap at the start is rounding, and the contact model may push it out.
constexpr double least_overlap = 1e-6;
constexpr double most_overlap_share = 0.1;
constexpr std::size_t many_shapes = 2000;

double width(const Shape<double>& shape, bool planar) {
  if (shape.kind == ShapeKind::plane) return std::numeric_limits<double>::infinity();
  return 2.0 * half_thickness(shape, planar);
}

}  // namespace

void find_overlaps(Assembly<double>& assembly, Shapes<double>& shapes, const std::vector<Candidate>& pairs,
                   std::vector<Overlap>& overlaps) {
  std::vector<std::uint32_t> features;
  for (const Candidate& pair : pairs) {
    const Shape<double>& a = shapes.placed(pair.a).shape;
    const Shape<double>& b = shapes.placed(pair.b).shape;
    const bool planar = shapes.planar();
    const double depth = -separation(a, b, planar);
    if (depth <= least_overlap) continue;
    if (depth > most_overlap_share * std::min(width(a, planar), width(b, planar)) * (1.0 + 1e-9)) {
      const Section& section = *assembly.parts[assembly.topology.shapes[pair.a].part].section;
      section.fail("position",
                   fmt::format("{} and {} overlap by {:.4g} m at the start, more than a tenth of the smaller "
                               "one's width; move them apart, or add a pair with collide = false",
                               assembly.topology.shape_name(pair.a), assembly.topology.shape_name(pair.b), depth));
    }
    features.clear();
    find_features(a, b, planar, -least_overlap, features);
    const auto deepest = std::min_element(features.begin(), features.end(), [&](std::uint32_t f, std::uint32_t g) {
      return proximity(a, b, planar, f).gap < proximity(a, b, planar, g).gap;
    });
    if (deepest != features.end()) overlaps.push_back({{pair.a, pair.b, *deepest}});
  }
}

void refuse_heaps(Assembly<double>& assembly, Shapes<double>& shapes) {
  const Topology& topology = assembly.topology;
  if (topology.shapes.size() < many_shapes) return;
  std::map<std::array<double, 3>, std::uint32_t> first_at;
  std::vector<Overlap> none;
  for (std::uint32_t shape = 0; shape < topology.shapes.size(); ++shape) {
    const Shape<double>& placed = shapes.placed(shape).shape;
    if (placed.kind == ShapeKind::plane) continue;
    const auto [first, is_new] =
        first_at.emplace(std::array{placed.position.x, placed.position.y, placed.position.z}, shape);
    if (!is_new && topology.may_collide(first->second, shape))
      find_overlaps(assembly, shapes, {{first->second, shape}}, none);
  }
}

void expire_overlaps(Shapes<double>& shapes, long step, std::vector<Overlap>& overlaps) {
  for (Overlap& overlap : overlaps) {
    if (step >= overlap.until_step) continue;
    const ContactId& id = overlap.deepest;
    if (separation(shapes.placed(id.first).shape, shapes.placed(id.second).shape, shapes.planar()) > 0.0)
      overlap.until_step = step;
  }
}

}  // namespace saltus::inline geometry
