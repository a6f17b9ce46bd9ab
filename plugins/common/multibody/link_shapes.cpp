#include "multibody/link_shapes.hpp"

#include <fmt/format.h>

#include <map>

#include "body/rotation.hpp"

namespace saltus::multibody {
namespace {

/// The shape's shadow on the x-y plane; for a tilted box or cylinder, a rectangle around that.
template <class T>
Shape<T> flattened(Shape<T> shape) {
  const Mat3<T> edges = shape.rotation;
  shape.position.z = T(0.0);
  shape.rotation = {};
  const bool is_round = shape.kind == ShapeKind::capsule || shape.kind == ShapeKind::cylinder;
  if (is_round && is_along_z(value(edges.x))) return {.radius = shape.radius, .position = shape.position};
  if (shape.kind == ShapeKind::sphere) return shape;
  if (shape.kind == ShapeKind::cylinder)
    shape = {.kind = ShapeKind::box, .half = {shape.half.x, shape.radius, shape.radius}, .position = shape.position};

  std::size_t flattest = 0;
  for (std::size_t k = 1; k < 3 && !is_round; ++k) {
    if (std::abs(value(edges.column(k).z)) < std::abs(value(edges.column(flattest).z)) - planar_tolerance) flattest = k;
  }
  const Vec3<T> shadow{edges.column(flattest).x, edges.column(flattest).y, T(0.0)};
  shape.rotation.x = shadow / norm(shadow);
  shape.rotation.y = {-shape.rotation.x.y, shape.rotation.x.x, T(0.0)};
  Vec3<T> half;
  for (std::size_t axis = 0; axis < (shape.kind == ShapeKind::capsule ? 1 : 2); ++axis) {
    const Vec3<T> along = edges.transposed_times(shape.rotation.column(axis));
    const T sides = is_round ? shape.half.y * norm(Vec3<T>{T(0.0), along.y, along.z})
                             : shape.half.y * abs(along.y) + shape.half.z * abs(along.z);
    half[axis] = shape.half.x * abs(along.x) + sides;
  }
  shape.half = half;
  return shape;
}

/// A hull's shadow, in the planar frame of a link with these axes.
ConvexMesh shadow_of(Shape<double> shape, const Mat3<double>& axes) {
  place_in<double>({planar_axes(axes).transposed() * axes}, shape);
  Mesh corners;
  for (const Vec3<double>& vertex : shape.hull->vertices())
    corners.vertices.push_back(shape.position + shape.rotation * scaled(shape.half, vertex));
  return convex_mesh(corners, "a collision mesh", true);
}

}  // namespace

template <class T>
void LinkShapes<T>::declare(Parameters<T>& p) {
  p.option(added_list_, "shapes", "as [{ link = \"hand\", shape = \"sphere\", radius = 0.03 }]");
  p.option(self_collision_, "self_collision", "true: links that share no joint collide; default: true for MJCF alone");
}

template <class T>
void LinkShapes<T>::build(ModelSetup<T>& setup, const Robot& robot, const Tree& tree, const Links<T>& links,
                          LinkFrames<T>& frames, const std::string& file_key) {
  robot_ = &robot;
  tree_ = &tree;
  links_ = &links;
  planar_ = setup.dimension() == 2;
  if (!setup.node("self_collision")) self_collision_ = robot.collision_rules.has_value();
  for (const Geom& geom : robot.geoms) {
    places_.push_back({geom.link, geom.name.empty() ? geom.link : frames.add(setup, geom.link, {}, geom.name)});
    setup.shape(places_.back().frame);
    if (!geom.name.empty()) setup.report_contact_force(places_.back().frame);
    if (geom.properties) setup.contact_properties(*geom.properties);
    const auto shadow = [&] { return shadow_of(geom.shape, value(links.rest(geom.link).rotation)); };
    shadows_.push_back(planar_ && geom.hull
                           ? setup.template shared<ConvexMesh>(fmt::format("shadow {}", shadows_.size()), shadow)
                           : nullptr);
  }
  for (const GeomPair& pair : robot.pairs) setup.pair(pair.first, pair.second, pair.properties);
  added_.resize(added_list_ ? added_list_.as_list().size() : 0);
  for (std::size_t i = 0; i < added_.size(); ++i) {
    added_[i].key = fmt::format("shapes.{}.", i);
    build_added(setup, added_list_.items[i], added_[i]);
  }
  if (self_collision_ || robot.root_is_world) build_collisions(setup);

  if (!robot.missing_meshes.empty()) {
    const std::string with_advice = robot.missing_meshes + ", or give the links `shapes` (`shapes = []` will do)";
    if (!added_list_ && self_collision_) setup.fail(file_key, with_advice);
    added_list_ ? setup.warn(robot.missing_meshes) : setup.lack_shapes(file_key, with_advice);
  }
  std::vector<bool> solid(robot.links.size(), false);
  for (const Place& place : places_) solid[place.link] = true;
  frames.draw(setup, std::move(solid));
}

template <class T>
void LinkShapes<T>::build_added(ModelSetup<T>& setup, const Node& table, Added& added) {
  table.allow_only({"link", "shape", "radius", "length", "size", "file", "scale", "position", "orientation"});
  for (const char* key : {"link", "shape"}) {
    if (!table[key])
      table.fail(fmt::format("needs `{}`, as in {{ link = \"hand\", shape = \"sphere\", radius = 0.03 }}", key));
  }
  const std::size_t link = find_named(robot_->links, "link", table["link"].as_text(), table["link"]);
  places_.push_back({link, link});
  setup.shape(link);
  added.solid.declare(setup, added.key);
  added.solid.build(setup, added.key);
  setup.add(added.position, added.key + "position", {.initial = 0, .unit = "m", .layout = Layout::spatial});
  setup.expect(added.position, {{setup.dimension()}});
  setup.add(added.orientation, added.key + "orientation", {});
  expect_rotation(setup, added.orientation);
}

template <class T>
bool LinkShapes<T>::may_touch(std::size_t earlier, std::size_t link) const {
  const std::vector<Link>& links = robot_->links;
  const std::size_t first = tree_->body_of_link[earlier], second = tree_->body_of_link[link];
  if (first == second) return false;
  if (!self_collision_) {
    const auto root_of = [&](std::size_t body) {
      while (tree_->bodies[body].parent != 0) body = tree_->bodies[body].parent;
      return body;
    };
    const bool is_scenery = first == 0 || second == 0;
    if (!is_scenery && root_of(first) == root_of(second)) return false;
  }
  if (!robot_->collision_rules) return links[link].parent != earlier || (earlier == 0 && robot_->root_is_world);
  const auto& [weld, filters_parents, excluded] = *robot_->collision_rules;
  const auto carries = [&, &welds = weld](std::size_t parent, std::size_t child) {
    return welds[parent] != 0 && welds[child] != 0 && welds[links[welds[child]].parent] == welds[parent];
  };
  return !excluded.contains({earlier, link}) &&
         !(filters_parents && (carries(earlier, link) || carries(link, earlier)));
}

template <class T>
void LinkShapes<T>::build_collisions(ModelSetup<T>& setup) const {
  std::map<std::size_t, std::size_t> link_of_frame;
  for (const Place& place : places_) link_of_frame.emplace(place.frame, place.link);
  for (const auto& [frame, link] : link_of_frame) {
    for (const auto& [other_frame, earlier] : link_of_frame) {
      if (earlier < link && may_touch(earlier, link)) setup.collide(other_frame, frame);
    }
  }
}

template <class T>
void LinkShapes<T>::prepare(const Section& section) const {
  for (const Added& added : added_) check_rotation(added.orientation, section, added.key + "orientation");
}

template <class T>
void LinkShapes<T>::shapes(std::span<Shape<T>> out) const {
  std::size_t next = 0;
  for (const Geom& geom : robot_->geoms) {
    const Shape<double> shape = shadows_[next] ? shadows_[next]->template shape<double>({1.0, 1.0, 0.0}) : geom.shape;
    out[next++] = {shape.kind,
                   T(shape.radius),
                   Vec3<T>::constant(shape.half),
                   Vec3<T>::constant(shape.position),
                   Mat3<T>::constant(shape.rotation),
                   shape.hull};
  }
  for (const Added& added : added_) {
    Shape<T>& shape = out[next++] = added.solid.shape();
    place_in<T>({rotation_matrix(added.orientation), vector_of(added.position)}, shape);
  }
  for (std::size_t i = 0; i < next && planar_; ++i) {
    if (out[i].kind == ShapeKind::hull || out[i].kind == ShapeKind::ellipsoid) continue;  // These were made planar.
    const Mat3<T>& axes = links_->rest(places_[i].link).rotation;
    place_in<T>({axes}, out[i]);
    out[i] = flattened(out[i]);
    place_in<T>({planar_axes(axes).transposed()}, out[i]);
  }
}

template class LinkShapes<double>;
template class LinkShapes<Jet>;
template class LinkShapes<Var>;

}  // namespace saltus::multibody
