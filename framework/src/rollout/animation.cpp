#include "rollout/animation.hpp"

#include <Eigen/Geometry>
#include <saltus/plugin/hull.hpp>

#include "rollout/watch.hpp"

namespace saltus {

Appearance::~Appearance() = default;

inline namespace rollout {
namespace {

constexpr std::size_t most_instants = 361;
constexpr std::size_t most_bodies = 20'000;
constexpr std::size_t most_contacts = 16'000;  // Over all instants.
constexpr std::size_t most_lines = 100'000;
constexpr std::size_t smallest_crowd = 1000;
constexpr std::size_t left_out = SIZE_MAX;

/// The particles of a model that steps itself, which has no frames.
bool holds_particles(const Quantity& field) {
  return field.layout == Layout::spatial && field.shape.size() == 2 && field.path.ends_with(".position");
}

/// A polygon's faces are its sides, which are joined to its first vertex.
TriangleMesh mesh_of(const Hull& hull) {
  TriangleMesh mesh;
  for (const Vec3<double>& vertex : hull.vertices()) {
    for (std::size_t axis = 0; axis < 3; ++axis) mesh.vertices.push_back(static_cast<float>(vertex[axis]));
  }
  for (const Hull::Face& face : hull.faces()) {
    const std::vector<std::uint32_t>& corners = face.corners;
    if (corners.size() == 2) mesh.triangles.insert(mesh.triangles.end(), {0, corners[0], corners[1]});
    for (std::size_t k = 2; k < corners.size(); ++k) {
      mesh.triangles.insert(mesh.triangles.end(), {corners[0], corners[k - 1], corners[k]});
    }
  }
  return mesh;
}

Visual look_of(const Shape<double>& shape) {
  Visual look{.shape = shape};
  if (shape.kind == ShapeKind::hull) {
    look.mesh = std::make_shared<TriangleMesh>(mesh_of(*std::exchange(look.shape.hull, nullptr)));
    look.scale = shape.half;
  }
  if (shape.kind == ShapeKind::plane) {
    const Vec3<double>& normal = shape.rotation.z;
    const Eigen::Vector3d across = Eigen::Vector3d(normal.x, normal.y, normal.z).unitOrthogonal();
    look.shape.rotation.x = {across.x(), across.y(), across.z()};
    look.shape.rotation.y = cross(normal, look.shape.rotation.x);
  }
  return look;
}

std::vector<Visual> visuals_of(const Model<double>& model) {
  const auto* appearance = dynamic_cast<const Appearance*>(&model);
  try {
    return appearance == nullptr ? std::vector<Visual>() : appearance->visuals();
  } catch (const InputError&) {
    return {};  // Its file may have gone during a long job.
  }
}

/// Particles may be thousands, and share one solid.
bool same_ball(const Visual& a, const Visual& b) {
  const auto is_ball = [](const Visual& look) {
    return !look.mesh && !look.color && look.shape.kind == ShapeKind::sphere && norm(look.shape.position) == 0;
  };
  return is_ball(a) && is_ball(b) && a.shape.radius == b.shape.radius;
}

class Recorder {
 public:
  Recorder(Rollout<double>& rollout, const AnimationOptions& options)
      : rollout_(rollout), assembly_(rollout.engine.assembly), targets_(options.targets) {
    std::size_t count = 0;
    for (const Part<double>& part : assembly_.parts) count += part.frame_infos.size();
    for (const Field<double>& field : assembly_.fields) {
      if (holds_particles(quantity_of(field))) count += quantity_of(field).shape[0];
    }
    animation.stride = (std::max<std::size_t>(count, 1) - 1) / most_bodies + 1;
    for (Part<double>& part : assembly_.parts) add_part(part);
    add_lines();
    for (const Field<double>& field : assembly_.fields) add_particles(field);
    steps_ = static_cast<std::size_t>(rollout.timeline().steps());
    intervals_ =
        std::min(steps_, std::clamp<std::size_t>(options.numbers / numbers_per_instant_, 2, most_instants) - 1);
  }

  /// To be called at the start and after every step.
  void look() {
    pose_targets();
    if (static_cast<std::size_t>(rollout_.tick().index) < animation.time.size() * steps_ / intervals_) return;
    animation.time.push_back(rollout_.tick().time);
    add_contacts();
    for (Part<double>& part : assembly_.parts) {
      for (std::size_t frame = 0; frame < part.frame_infos.size(); ++frame) {
        if (body_of_[part.id][frame] == left_out) continue;
        Animation::Body& body = animation.bodies[body_of_[part.id][frame]];
        const Frame<double>& now = part.frames()[frame];
        if (body.moves || body.poses.empty()) body.poses.push_back(pose_of(now.position, now.rotation));
      }
    }
    std::size_t next = animation.bodies.size() - particles_.size();
    for (const auto& [numbers, at] : particles_) {
      const double z = assembly_.dimension() == 3 ? (*numbers)[at + 2] : 0.0;
      animation.bodies[next++].poses.push_back({{(*numbers)[at], (*numbers)[at + 1], z}});
    }
  }

  Animation animation;

 private:
  const Quantity& quantity_of(const Field<double>& field) const {
    return assembly_.schema().entries[field.entry].quantity;
  }
  std::size_t stride_among(std::size_t count) const { return count < smallest_crowd ? 1 : animation.stride; }

  void add_part(Part<double>& part) {
    const std::size_t frames = part.frame_infos.size();
    std::vector<std::size_t>& body_of = body_of_.emplace_back(frames, left_out);
    for (std::size_t frame = 0; frame < frames; frame += stride_among(frames)) {
      const FrameInfo& info = part.frame_infos[frame];
      body_of[frame] = animation.bodies.size();
      animation.bodies.push_back({part.frame_path(frame), info.block.count > 0 || info.driven, true});
      if (animation.bodies.back().moves) numbers_per_instant_ += info.name.empty() ? assembly_.dimension() : 7;
    }
    for (const Visual& visual : visuals_of(*part.model)) {
      add_solid(visual, body_of.at(visual.frame), false);
      with_visuals_.insert(body_of[visual.frame]);
    }
    for (std::size_t shape = 0; shape < part.shapes.size(); ++shape) {
      const std::size_t body = body_of[part.shape_frames[shape]];
      const bool covered = with_visuals_.contains(body) && part.shapes[shape].kind != ShapeKind::plane;
      add_solid(look_of(part.shapes[shape]), body, covered);
    }
  }

  void add_solid(const Visual& look, std::size_t body, bool covered) {
    if (body == left_out) return;
    animation.bodies[body].marked = false;
    std::vector<Animation::Solid>& solids = animation.solids;
    if (solids.empty() || !same_ball(solids.back().look, look) || solids.back().covered != covered ||
        animation.bodies[solids.back().bodies[0]].name != animation.bodies[body].name) {
      solids.push_back({look, {}, covered});
    }
    solids.back().bodies.push_back(body);
  }

  void add_lines() {
    for (const auto& [from, to] : assembly_.topology.lines) {
      const std::array ends = {body_of_[from.model][from.frame], body_of_[to.model][to.frame]};
      if (std::ranges::any_of(std::array{from, to},
                              [&](Anchor end) { return stride_among(body_of_[end.model].size()) > 1; })) {
        continue;
      }
      // The lines within a robot only stand in for its links.
      const bool has_links = from.model == to.model && with_visuals_.contains(ends[0]);
      if (!has_links && animation.lines.size() < most_lines) animation.lines.push_back(ends);
    }
  }

  void add_particles(const Field<double>& field) {
    if (!holds_particles(quantity_of(field))) return;
    const Extents& shape = quantity_of(field).shape;
    for (std::size_t row = 0; row < shape[0]; row += stride_among(shape[0])) {
      animation.bodies.push_back({assembly_.parts[field.part].name, true, true});
      particles_.emplace_back(&field.now, row * shape[1]);
      numbers_per_instant_ += shape[1];
    }
  }

  void add_contacts() {
    std::vector<Animation::Contact>& contacts = animation.contacts.emplace_back();
    if (rollout_.tick().index == 0) return;
    for (const LoadedContact& contact : rollout_.engine.stepper.record.contacts) {
      const bool reversed = assembly_.topology.shapes[contact.id.second].fixed;
      contacts.push_back({contact.point, reversed ? -contact.force : contact.force, contact.sticks});
    }
    std::ranges::stable_sort(contacts, std::greater(), [](const Animation::Contact& one) { return norm(one.force); });
    contacts.resize(std::min(contacts.size(), most_contacts / intervals_));
  }

  /// The coordinates that no target gives are as they are at the target's time.
  void pose_targets() {
    std::map<std::size_t, Vector<double>> wanted;  // By part.
    std::erase_if(targets_, [&](const AnimationOptions::Target& target) {
      if (!rollout_.tick().last() && rollout_.tick().time + 0.5 * rollout_.tick().length < target.time) return false;
      const Selection selection = assembly_.schema().observed(target.path);
      const Source& source = assembly_.schema().entries[selection.entry].source;
      if (source.kind != Source::Kind::position) return true;
      Vector<double>& q = wanted.try_emplace(source.part, assembly_.parts[source.part].q[0]).first->second;
      const Eigen::Map<const Eigen::VectorXd> value(target.value.data.data(), std::ssize(target.value.data));
      const double length = selection.quantity.layout == Layout::quaternion ? value.norm() : 1.0;
      for (std::size_t i = 0; i < target.value.size(); ++i) {
        q.set(source.index + selection.index(i), target.value[i] / length);
      }
      return true;
    });
    for (const auto& [id, q] : wanted) {
      Part<double>& part = assembly_.parts[id];
      std::vector<Frame<double>> frames(part.frame_infos.size());
      part.model->frames(q, part.v[0], frames);
      if (frames.empty()) continue;
      Animation::TargetPose& target = animation.targets.emplace_back(Animation::TargetPose{body_of_[id][0]});
      for (std::size_t frame = 0; frame < frames.size(); frame += stride_among(frames.size())) {
        target.poses.push_back(pose_of(frames[frame].position, frames[frame].rotation));
      }
    }
  }

  Rollout<double>& rollout_;
  Assembly<double>& assembly_;
  std::vector<AnimationOptions::Target> targets_;  ///< Those whose time has not come.
  std::vector<std::vector<std::size_t>> body_of_;  ///< By part and frame.
  std::set<std::size_t> with_visuals_;
  std::vector<std::pair<const Vector<double>*, std::size_t>> particles_;  ///< The last bodies: a field and an offset.
  std::size_t numbers_per_instant_ = 1, steps_ = 0, intervals_ = 0;
};

}  // namespace

Animation animate(const Scene& scene, const AnimationOptions& options) {
  std::optional<Recorder> recorder;
  watch(scene, SIZE_MAX, true, [&](Rollout<double>& rollout) {
    if (!recorder) recorder.emplace(rollout, options);
    recorder->look();
  });
  return std::move(recorder.value().animation);
}

Animation::Pose pose_of(const Vec3<double>& position, const Mat3<double>& rotation) {
  const Eigen::Quaterniond turn(Eigen::Matrix3d{{rotation.x.x, rotation.y.x, rotation.z.x},
                                                {rotation.x.y, rotation.y.y, rotation.z.y},
                                                {rotation.x.z, rotation.y.z, rotation.z.z}});
  return {position, {turn.w(), {turn.x(), turn.y(), turn.z()}}};
}

}  // namespace rollout
}  // namespace saltus
