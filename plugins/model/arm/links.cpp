#include "links.hpp"

#include <fmt/format.h>

#include <utility>

namespace saltus::arm {
namespace {

/// rad that an axis may be off and still count as planar: files write pi as 3.14.
constexpr double planar_tolerance = 5e-3;

bool is_along_z(const Vec3<double>& direction) { return std::hypot(direction.x, direction.y) < planar_tolerance; }

/// The shape's shadow on the x-y plane; for a tilted box, a rectangle around that.
template <class T>
Shape<T> flattened(Shape<T> shape) {
  const Mat3<T> edges = shape.rotation;
  shape.position.z = T(0.0);
  shape.rotation = {};
  if (shape.kind == ShapeKind::capsule && is_along_z(value(edges.x)))
    return {.radius = shape.radius, .position = shape.position};
  if (shape.kind == ShapeKind::sphere) return shape;

  std::size_t flattest = 0;
  for (std::size_t k = 1; k < 3 && shape.kind == ShapeKind::box; ++k) {
    if (std::abs(value(edges.column(k).z)) < std::abs(value(edges.column(flattest).z)) - planar_tolerance) flattest = k;
  }
  const Vec3<T> shadow{edges.column(flattest).x, edges.column(flattest).y, T(0.0)};
  shape.rotation.x = shadow / norm(shadow);
  shape.rotation.y = {-shape.rotation.x.y, shape.rotation.x.x, T(0.0)};
  Vec3<T> half;
  for (std::size_t axis = 0; axis < (shape.kind == ShapeKind::box ? 2 : 1); ++axis) {
    for (std::size_t k = 0; k < 3; ++k)
      half[axis] += shape.half[k] * abs(dot(edges.column(k), shape.rotation.column(axis)));
  }
  shape.half = half;
  return shape;
}

}  // namespace

template <class T>
void Links<T>::build(Setup<T>& setup, const Robot& robot, const Tree& tree, const Node& locked, const Node& shapes) {
  robot_ = &robot;
  tree_ = &tree;
  planar_ = setup.dimension() == 2;
  locks_.resize(locked.keys.size());
  for (std::size_t i = 0; i < locks_.size(); ++i)
    setup.add(locks_[i], "locked." + locked.keys[i], {.unit = "rad or m"});
  for (std::size_t index = 0; index < robot.joints.size(); ++index) {
    const Joint& joint = robot.joints[index];
    if (tree.lock_of_joint[index] == none || joint.leader != index) continue;
    const double at = value(locks_[tree.lock_of_joint[index]]);
    if (at >= joint.lower && at <= joint.upper) continue;
    setup.warn(fmt::format("the joint '{}' is locked at {}, outside its limits [{}, {}]", joint.name, at, joint.lower,
                           joint.upper));
  }
  std::vector<Segment<T>> segments;
  place_at_rest(setup, segments);

  masses_.resize(robot.links.size());
  for (std::size_t link = 0; link < robot.links.size(); ++link) {
    build_mass(setup, link);
    shape_links_.insert(shape_links_.end(), robot.links[link].shapes.size(), link);
  }
  added_.resize(shapes ? shapes.as_list().size() : 0);
  for (std::size_t i = 0; i < added_.size(); ++i) {
    added_[i].key = fmt::format("shapes.{}.", i);
    build_shape(setup, shapes.items[i], added_[i]);
  }
}

template <class T>
void Links<T>::build_mass(Setup<T>& setup, std::size_t link) {
  const Link& source = robot_->links[link];
  Mass& own = masses_[link];
  setup.add(own.mass, source.name + ".mass", {.initial = source.mass, .unit = "kg", .range = non_negative});

  // In a planar scene the link's z does not matter, unless the file turns that axis into the plane.
  const bool flat = planar_ && is_along_z(value(rest_[link].rotation.z));
  const Vec3<double>& c = source.center;
  setup.add(own.center, source.name + ".center_of_mass", {.unit = "m", .help = "in the link's frame"});
  if (!own.center.given) setup.assign(own.center, flat ? Array{c.x, c.y} : Array{c.x, c.y, c.z});
  setup.expect(own.center, {{flat ? 2U : 3U}});
  if (flat || !planar_) setup.set_layout(own.center, Layout::spatial);

  const auto& [diagonal, off] = source.inertia;
  setup.add(own.inertia, source.name + ".inertia", {.unit = "kg m^2", .help = "xx, yy, zz, xy, xz, yz"});
  if (!own.inertia.given) setup.assign(own.inertia, {diagonal.x, diagonal.y, diagonal.z, off.x, off.y, off.z});
  setup.expect(own.inertia, {{6}});
  // No error, since a fit may end here, and its scene must load.
  if (std::min({value(own.inertia[0]), value(own.inertia[1]), value(own.inertia[2])}) < 0.0) {
    setup.warn(source.name + ".inertia has a negative xx, yy or zz, which no real body has");
  }
}

template <class T>
void Links<T>::build_shape(Setup<T>& setup, const Node& table, AddedShape& added) {
  table.allow_only({"link", "shape", "radius", "length", "size", "position", "orientation"});
  for (const char* key : {"link", "shape"}) {
    if (!table[key])
      table.fail(fmt::format("needs `{}`, as in {{ link = \"hand\", shape = \"sphere\", radius = 0.03 }}", key));
  }
  shape_links_.push_back(find_link(*robot_, table["link"]));
  const Extents axes{setup.dimension()};
  const auto measure = [&](Tensor<T>& member, const char* key, bool applies, const Extents& shape) {
    const std::string& name = table["shape"].as_text();
    if (!applies && table[key]) table[key].fail(fmt::format("a {} has no {}; remove it", name, key));
    if (!applies) return;
    if (!table[key]) table.fail(fmt::format("a {} needs `{}`", name, key));
    setup.add(member, added.key + key, {.unit = "m", .range = positive});
    setup.expect(member, {shape});
  };
  added.solid.read(table["shape"], setup.dimension(), measure);
  setup.add(added.position, added.key + "position", {.initial = 0, .unit = "m", .layout = Layout::spatial});
  setup.expect(added.position, {axes});
  setup.add(added.orientation, added.key + "orientation", {});
  expect_rotation(setup, added.orientation);
}

template <class T>
Vec3<T> Links<T>::planar_axis(const Section& section, const Joint& joint, const Vec3<T>& axis) const {
  const Vec3<double> plain = value(axis);
  if (joint.kind == JointKind::turning && is_along_z(plain)) return Vec3<T>::constant({0, 0, plain.z > 0 ? 1.0 : -1.0});
  if (joint.kind == JointKind::turning || std::abs(plain.z) >= planar_tolerance) {
    section.fail("urdf", fmt::format("{}: it moves out of the x-y plane, but the scene is planar; give the scene's "
                                     "vectors three numbers, or lock the joint",
                                     joint.where));
  }
  const Vec3<T> shadow{axis.x, axis.y, T(0.0)};
  return shadow / norm(shadow);
}

template <class T>
void Links<T>::place_at_rest(const Section& section, std::vector<Segment<T>>& segments) {
  segments.assign(tree_->bodies.size(), {});
  rest_.assign(robot_->links.size(), {});
  for (std::size_t link = 1; link < rest_.size(); ++link) {
    const Joint& joint = robot_->joints[robot_->links[link].joint];
    Pose<T> pose = rest_[joint.parent] * Pose<T>::constant(joint.origin);
    const Vec3<T> axis = pose.rotation * Vec3<T>::constant(joint.axis);
    const std::size_t body = tree_->body_of_link[link];
    const bool moves = tree_->bodies[body].link == link;
    if (!moves && joint.kind != JointKind::fixed) {
      const std::size_t lock = tree_->lock_of_joint[joint.leader];  // None if it mimics a fixed joint.
      const T position = (lock == none ? T(0.0) : joint.multiplier * locks_[lock]) + joint.offset;
      if (joint.kind == JointKind::sliding) pose.position += position * axis;
      if (joint.kind == JointKind::turning) pose.rotation = rotation_about(axis, position) * pose.rotation;
    }
    if (planar_) pose.position.z = T(0.0);
    if (moves) segments[body] = {std::exchange(pose.position, {}), planar_ ? planar_axis(section, joint, axis) : axis};
    rest_[link] = pose;
  }
}

template <class T>
void Links<T>::prepare(const Section& section, std::vector<Segment<T>>& segments) {
  place_at_rest(section, segments);
  for (std::size_t link = 0; link < masses_.size(); ++link) {
    const Tensor<T>& numbers = masses_[link].inertia;
    const Symmetric<T> rotational{vector_of(numbers), {numbers[3], numbers[4], numbers[5]}};
    const Inertia<T> about_center{masses_[link].mass, {}, rotational};
    segments[tree_->body_of_link[link]].inertia += about_center.placed({rest_[link].rotation, center(link)});
  }
  for (const AddedShape& added : added_) check_rotation(added.orientation, section, added.key + "orientation");
}

template <class T>
Vec3<T> Links<T>::center(std::size_t link) const {
  Vec3<T> point = rest_[link] * vector_of(masses_[link].center);
  if (planar_) point.z = T(0.0);
  return point;
}

template <class T>
void Links<T>::shapes(std::span<Shape<T>> out) const {
  std::size_t next = 0;
  for (const Link& link : robot_->links) {
    for (const Shape<double>& shape : link.shapes) {
      out[next++] = {shape.kind, T(shape.radius), Vec3<T>::constant(shape.half), Vec3<T>::constant(shape.position),
                     Mat3<T>::constant(shape.rotation)};
    }
  }
  for (const AddedShape& added : added_) {
    Shape<T>& shape = out[next++] = added.solid.shape();
    shape.position = vector_of(added.position);
    shape.rotation = rotation_matrix(added.orientation);
  }
  for (std::size_t i = 0; i < next; ++i) {
    const Mat3<T>& rotation = rest_[shape_links_[i]].rotation;
    out[i].position = rotation * out[i].position;
    out[i].rotation = rotation * out[i].rotation;
    if (planar_) out[i] = flattened(out[i]);
  }
}

template class Links<double>;
template class Links<Jet>;
template class Links<Var>;

}  // namespace saltus::arm
