#include "rollout/animation.hpp"

#include "rollout/watch.hpp"

namespace saltus::inline rollout {
namespace {

Animation::Point point(const Vec3<double>& v) { return {v.x, v.y, v.z}; }

/// Adds the solids, markers and lines, with no times yet, and returns the frame that each marker shows.
std::vector<Anchor> list_contents(Rollout<double>& rollout, Animation& animation) {
  constexpr std::array kind_names{"sphere", "capsule", "box", "cylinder", "ellipsoid", "hull", "plane"};
  const Topology& topology = rollout.engine.assembly.topology;
  for (std::size_t index = 0; index < topology.shapes.size(); ++index) {
    const Shape<double>& shape = rollout.engine.stepper.shapes().placed(index).shape;
    animation.solids.push_back({topology.shape_name(index), kind_names[static_cast<std::size_t>(shape.kind)],
                                shape.radius, point(shape.half), topology.shapes[index].fixed});
  }

  std::vector<Anchor> anchors;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> marker_of;
  const auto marker = [&](Anchor anchor) {
    const auto [found, added] = marker_of.emplace(std::pair(anchor.model, anchor.frame), anchors.size());
    if (added) {
      animation.markers.push_back({topology.parts[anchor.model]->frame_path(anchor.frame)});
      anchors.push_back(anchor);
    }
    return found->second;
  };
  for (const auto& [from, to] : topology.lines) animation.lines.push_back({marker(from), marker(to)});
  for (const PartInfo* part : topology.parts) {
    const std::set<std::size_t> shown(part->shape_frames.begin(), part->shape_frames.end());
    for (std::size_t frame = 0; frame < part->frame_infos.size(); ++frame) {
      if (!shown.contains(frame)) marker({part->id, frame});
    }
  }
  return anchors;
}

/// Particles that step themselves have no frames. Each row of such a position is a marker, from `next` on.
void add_particles(const Assembly<double>& assembly, std::size_t next, Animation& animation) {
  for (const Field<double>& field : assembly.fields) {
    const Quantity& quantity = assembly.schema().entries[field.entry].quantity;
    if (quantity.layout != Layout::spatial || quantity.shape.size() != 2 || !quantity.path.ends_with(".position"))
      continue;
    const std::size_t axes = quantity.shape[1];
    for (std::size_t at = 0; at < field.now.size(); at += axes, ++next) {
      if (next == animation.markers.size()) animation.markers.push_back({assembly.parts[field.part].name});
      animation.markers[next].position.push_back(
          {field.now[at], field.now[at + 1], axes == 3 ? field.now[at + 2] : 0.0});
    }
  }
}

}  // namespace

Animation animate(const Scene& scene, std::size_t frames) {
  Animation animation;
  std::vector<Anchor> anchors;
  watch(scene, frames, false, [&](Rollout<double>& rollout) {
    if (animation.time.empty()) anchors = list_contents(rollout, animation);
    animation.time.push_back(rollout.tick().time);
    for (std::size_t index = 0; index < animation.solids.size(); ++index) {
      Animation::Solid& solid = animation.solids[index];
      if (solid.fixed && !solid.position.empty()) continue;
      const Shape<double>& shape = rollout.engine.stepper.shapes().placed(index).shape;
      solid.position.push_back(point(shape.position));
      solid.axes.push_back({point(shape.rotation.x), point(shape.rotation.y), point(shape.rotation.z)});
    }
    for (std::size_t index = 0; index < anchors.size(); ++index) {
      const Frame<double>& frame = rollout.engine.assembly.parts[anchors[index].model].frames()[anchors[index].frame];
      animation.markers[index].position.push_back(point(frame.position));
    }
    add_particles(rollout.engine.assembly, anchors.size(), animation);
  });
  return animation;
}

}  // namespace saltus::inline rollout
