#include "multibody/links.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "body/rotation.hpp"
#include "multibody/solid.hpp"

namespace saltus::multibody {
namespace {

/// Of three numbers, or of two and the file's z.
template <class T>
Vec3<T> vector_or(const Vector<T>& numbers, const Vec3<double>& of_file) {
  return {numbers[0], numbers[1], numbers.size() == 3 ? numbers[2] : T(of_file.z)};
}

template <class T>
Symmetric<T> symmetric_of(const Vector<T>& numbers) {
  return {vector_at(numbers, 0), vector_at(numbers, 3)};
}

}  // namespace

template <class T>
void Links<T>::declare(Parameters<T>& p) {
  p.add(base_position_, "base_position", {.initial = 0, .unit = "m", .help = "of what is fixed to the world"});
  p.add(base_orientation_, "base_orientation", {.help = "[w, x, y, z], or an angle in a planar scene"});
}

template <class T>
void Links<T>::build(Setup<T>& setup, const Robot& robot, const Tree& tree, const Node& locked) {
  robot_ = &robot;
  tree_ = &tree;
  planar_ = setup.dimension() == 2;
  expect_rotation(setup, base_orientation_);
  build_locks(setup, locked);
  origins_.resize(robot.joints.size());
  prepare(setup);

  for (std::size_t index = 0; index < robot.joints.size(); ++index) {
    const Joint& joint = robot.joints[index];
    const Link& link = robot.links[joint.link];
    if (joint.kind != JointKind::free)
      build_vector(setup, origins_[index], joint.name + ".origin", link.origin * joint.anchor, link.parent);
  }
  masses_.resize(robot.links.size());
  std::vector<std::string> impossible;
  for (std::size_t link = robot.root_is_world ? 1 : 0; link < robot.links.size(); ++link) {
    build_mass(setup, link);
    const Symmetric<T> inertia = symmetric_of(masses_[link].inertia);
    if (!is_physical({value(inertia.diagonal), value(inertia.off)})) impossible.push_back(robot.links[link].name);
  }
  // No error, since published files have these, and a fit may end at one.
  if (!impossible.empty()) {
    setup.warn(
        fmt::format("used as written, though no real body has it (a moment is negative, or exceeds the sum of "
                    "the other two): the inertia of {}",
                    fmt::join(impossible, ", ")));
  }
}

template <class T>
void Links<T>::build_locks(Setup<T>& setup, const Node& locked) {
  locks_.resize(locked.keys.size());
  for (std::size_t i = 0; i < locks_.size(); ++i)
    setup.add(locks_[i], "locked." + locked.keys[i], {.unit = "rad or m"});
  for (std::size_t index = 0; index < robot_->joints.size(); ++index) {
    const Joint& joint = robot_->joints[index];
    if (tree_->lock_of_joint[index] == none) continue;
    const double at = value(locks_[tree_->lock_of_joint[index]]);
    if (at >= joint.limits.lower && at <= joint.limits.upper) continue;
    setup.warn(fmt::format("the joint '{}' is locked at {}, outside its limits [{}, {}]", joint.name, at,
                           joint.limits.lower, joint.limits.upper));
  }
}

template <class T>
void Links<T>::build_vector(Setup<T>& setup, Tensor<T>& member, const std::string& key, const Vec3<double>& of_file,
                            std::size_t link) {
  const bool flat = is_flat(link);
  setup.add(member, key, {.unit = "m"});
  if (!member.given) setup.assign(member, flat ? Array{of_file.x, of_file.y} : Array{of_file.x, of_file.y, of_file.z});
  setup.expect(member, {{flat ? 2U : 3U}});
  if (flat || !planar_) setup.set_layout(member, Layout::spatial);
}

template <class T>
void Links<T>::build_mass(Setup<T>& setup, std::size_t link) {
  const Link& source = robot_->links[link];
  Mass& own = masses_[link];
  setup.add(own.mass, source.name + ".mass", {.initial = source.mass, .unit = "kg", .range = non_negative});
  build_vector(setup, own.center, source.name + ".center_of_mass", source.center, link);
  const auto& [diagonal, off] = source.inertia;
  setup.add(own.inertia, source.name + ".inertia", {.unit = "kg m^2", .help = "xx, yy, zz, xy, xz, yz"});
  if (!own.inertia.given) setup.assign(own.inertia, {diagonal.x, diagonal.y, diagonal.z, off.x, off.y, off.z});
  setup.expect(own.inertia, {{6}});
}

template <class T>
Vec3<T> Links<T>::planar_axis(const Section& section, const Joint& joint, const Vec3<T>& axis) const {
  const Vec3<double> plain = value(axis);
  if (joint.kind == JointKind::hinge && is_along_z(plain)) return Vec3<T>::constant({0, 0, plain.z > 0 ? 1.0 : -1.0});
  if (joint.kind == JointKind::hinge || std::abs(plain.z) >= planar_tolerance) {
    section.fail("urdf", fmt::format("{}: it moves out of the x-y plane, but the scene is planar; give the scene's "
                                     "vectors three numbers, or lock the joint",
                                     joint.where));
  }
  const Vec3<T> shadow{axis.x, axis.y, T(0.0)};
  return shadow / norm(shadow);
}

template <class T>
void Links<T>::pass_joint(const Section& section, std::size_t index, Pose<T>& pose) {
  const Joint& joint = robot_->joints[index];
  if (joint.kind == JointKind::free) {
    pose = {};
    return;
  }
  if (!origins_[index].empty()) {
    const Pose<double>& origin = robot_->links[joint.link].origin;
    const Vec3<double> of_file = origin * joint.anchor;
    const Vec3<T> shift = vector_or(origins_[index], of_file) - Vec3<T>::constant(of_file);
    pose.position += pose.rotation * Mat3<T>::constant(origin.rotation).transposed_times(shift);
  }
  const Vec3<T> anchor = Vec3<T>::constant(joint.anchor), axis = pose.rotation * Vec3<T>::constant(joint.axis);
  Vec3<T> place = pose * anchor;
  if (const std::size_t body = tree_->body_of_joint[index]; body != none) {
    if (planar_) place.z = T(0.0);
    massless_[body] = {std::exchange(place, {}), planar_ ? planar_axis(section, joint, axis) : axis};
    if (joint.kind == JointKind::ball) massless_[body].turn = std::exchange(pose.rotation, {});
  } else if (joint.kind != JointKind::fixed) {
    const std::size_t lock = tree_->lock_of_joint[joint.leader];  // None if it mimics a fixed joint.
    const T position = (lock == none ? T(0.0) : joint.multiplier * locks_[lock]) + joint.offset;
    if (joint.kind == JointKind::slide) place += position * axis;
    if (joint.kind == JointKind::hinge) pose.rotation = rotation_about(axis, position) * pose.rotation;
  }
  pose.position = place - pose.rotation * anchor;
}

template <class T>
void Links<T>::prepare(const Section& section) {
  check_rotation(base_orientation_, section, "base_orientation");
  massless_.assign(tree_->bodies.size(), {});
  rest_.resize(robot_->links.size());
  rest_[0] = {rotation_matrix(base_orientation_), base_position_};
  for (std::size_t index = 1; index < rest_.size(); ++index) {
    const Link& link = robot_->links[index];
    Pose<T> pose = rest_[link.parent] * Pose<T>::constant(link.origin);
    for (const std::size_t joint : link.joints) pass_joint(section, joint, pose);
    if (planar_) pose.position.z = T(0.0);
    rest_[index] = pose;
  }
}

/// In its body's frame.
template <class T>
Inertia<T> Links<T>::inertia_of(std::size_t link, bool of_file) const {
  const Link& source = robot_->links[link];
  const Mass& own = masses_[link];
  Vec3<T> center = rest_[link] * (of_file ? Vec3<T>::constant(source.center) : vector_or(own.center, source.center));
  if (planar_) center.z = T(0.0);
  // The file's is only weighed, so it needs no rotational inertia.
  const Inertia<T> about_center =
      of_file ? Inertia<T>{T(source.mass)} : Inertia<T>{own.mass, {}, symmetric_of(own.inertia)};
  return about_center.placed({rest_[link].rotation, center});
}

template <class T>
void Links<T>::make_segments(Masses masses, std::vector<Segment<T>>& segments) const {
  segments = massless_;
  for (std::size_t link = robot_->root_is_world ? 1 : 0; link < masses_.size(); ++link) {
    Inertia<T> inertia = inertia_of(link, masses == Masses::nominal);
    if (masses != Masses::scene) {
      const double lifted = robot_->links[link].gravity_compensation,
                   share = masses == Masses::lifted ? lifted : 1.0 - lifted;
      inertia = {share * inertia.mass, share * inertia.moment};
    }
    segments[tree_->body_of_link[link]].inertia += inertia;
  }
}

template <class T>
bool Links<T>::has_nominal_masses() const {
  for (std::size_t link = robot_->root_is_world ? 1 : 0; link < masses_.size(); ++link) {
    const Link& source = robot_->links[link];
    const Mass& own = masses_[link];
    if (!is_constant(own.mass) || value(own.mass) != source.mass || own.center.given || own.center.varied ||
        source.gravity_compensation != 0.0)
      return false;
  }
  return true;
}

template class Links<double>;
template class Links<Jet>;
template class Links<Var>;

}  // namespace saltus::multibody
