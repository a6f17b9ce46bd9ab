#include "geometry/overlaps.hpp"

#include <fmt/format.h>

#include <map>

#include "scene/defaults.hpp"

namespace saltus::inline geometry {
namespace {

constexpr double most_overlap_share = 0.1;
constexpr std::size_t many_shapes = 2000;

void refuse_if_deep(Assembly<double>& assembly, Shapes<double>& shapes, std::size_t a, std::size_t b) {
  const double depth = -separation(shapes.placed(a).shape, shapes.placed(b).shape, shapes.planar());
  const double width = 2.0 * std::min(shapes.thickness(a), shapes.thickness(b));
  if (depth <= most_overlap_share * width * (1.0 + 1e-9)) return;
  assembly.parts[assembly.topology.shapes[a].part].section->fail(
      "position", fmt::format("{} and {} overlap by {:.4g} m at the start, more than a tenth of the smaller one's "
                              "width; move them apart, or add a pair with collide = false",
                              assembly.topology.shape_name(a), assembly.topology.shape_name(b), depth));
}

}  // namespace

void refuse_deep_overlap(Assembly<double>& assembly, Shapes<double>& shapes, std::size_t a, std::size_t b) {
  const auto is_typed = [&](std::size_t shape) {
    const std::string& type = assembly.parts[assembly.topology.shapes[shape].part].type;
    return type == body_model || type == "plane";
  };
  if (is_typed(a) && is_typed(b)) refuse_if_deep(assembly, shapes, a, b);
}

void refuse_heaps(Assembly<double>& assembly, Shapes<double>& shapes) {
  const Topology& topology = assembly.topology;
  if (topology.shapes.size() < many_shapes) return;
  std::map<std::array<double, 3>, std::uint32_t> first_at;
  for (std::uint32_t shape = 0; shape < topology.shapes.size(); ++shape) {
    const Shape<double>& placed = shapes.placed(shape).shape;
    if (placed.kind == ShapeKind::plane) continue;
    const auto [first, is_new] =
        first_at.emplace(std::array{placed.position.x, placed.position.y, placed.position.z}, shape);
    if (!is_new && topology.may_collide(first->second, shape)) refuse_if_deep(assembly, shapes, first->second, shape);
  }
}

}  // namespace saltus::inline geometry
