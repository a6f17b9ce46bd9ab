#include "geometry/shapes.hpp"

namespace saltus::inline geometry {
namespace {

/// Whether a number is a zero that no variable can move.
template <class T>
bool is_nothing(const T& x) {
  return value(x) == 0.0 && is_constant(x);
}

template <class T>
bool is_nothing(const Vec3<T>& x) {
  return is_nothing(x.x) && is_nothing(x.y) && is_nothing(x.z);
}

template <class T>
bool sits_on_its_frame(const Shape<T>& shape) {
  const Mat3<T> identity;
  return is_nothing(shape.position) && is_nothing(shape.rotation.x - identity.x) &&
         is_nothing(shape.rotation.y - identity.y) && is_nothing(shape.rotation.z - identity.z);
}

}  // namespace

template <class T>
Shapes<T>::Shapes(Assembly<T>& assembly) : assembly_(assembly), planar_(assembly.dimension() == 2) {
  for (const ShapeInfo& shape : assembly.topology.shapes) parts_.push_back(&assembly.parts[shape.part]);
  placed_.resize(parts_.size());
  stamps_.resize(parts_.size());
  centred_.resize(parts_.size());
  top_speed.resize(parts_.size());
}

template <class T>
void Shapes<T>::start(const std::vector<Overlap>& overlaps) {
  step_ = 0;
  // What never moves is placed now, so that reverse mode has it on the part of the tape that it keeps.
  for (Part<T>& part : assembly_.parts) {
    if (!part.moves()) part.frames();
  }
  for (std::size_t shape = 0; shape < parts_.size(); ++shape) {
    centred_[shape] = sits_on_its_frame(parts_[shape]->shapes[assembly_.topology.shapes[shape].local]);
    if (!parts_[shape]->moves()) place(shape);
  }
  overlaps_ = &overlaps;
  depths_.clear();
  for (const Overlap& overlap : overlaps) {
    const ContactId& id = overlap.deepest;
    depths_.push_back(-proximity(placed(id.first).shape, placed(id.second).shape, planar_, id.feature).gap);
  }
}

template <class T>
[[gnu::flatten]] void Shapes<T>::place(std::size_t shape) {
  const ShapeInfo& info = assembly_.topology.shapes[shape];
  Part<T>& part = *parts_[shape];
  const Frame<T>& frame = part.frames()[info.frame];
  const Shape<T>& local = part.shapes[info.local];
  Placed<T>& out = placed_[shape];
  out.shape.kind = local.kind;
  out.shape.radius = local.radius;
  out.shape.half = local.half;
  out.shape.hull = local.hull;
  out.shape.position = frame.position;
  out.shape.rotation = frame.rotation;
  out.velocity = frame.velocity;
  out.spin = frame.spin;
  if (!centred_[shape]) {
    out.shape.position += frame.rotation * local.position;
    out.shape.rotation = frame.rotation * local.rotation;
    out.velocity = frame.velocity_at(out.shape.position);
  }
  if (planar_) out.shape.position.z = T(0.0);
  stamps_[shape] = part.stamp;
  if constexpr (!is_differentiated<T>) {
    // Any other frame may sit off the centre of mass, and then its own centre swings round that.
    const bool is_ball = local.kind == ShapeKind::sphere && centred_[shape] && info.frame == 0;
    out.turn_rate = is_ball ? 0.0 : norm(out.spin);
    top_speed[shape] = std::max(top_speed[shape], norm(out.velocity) + swing_speed(out));
  }
}

template <class T>
T Shapes<T>::allowance(const ContactId& pair) const {
  if (depths_.empty()) return T(0.0);
  const auto found = std::lower_bound(overlaps_->begin(), overlaps_->end(), ContactId{pair.first, pair.second, 0},
                                      [](const Overlap& overlap, const ContactId& id) { return overlap.deepest < id; });
  if (found == overlaps_->end() || !found->deepest.same_pair(pair) || step_ >= found->until_step) return T(0.0);
  return depths_[found - overlaps_->begin()];
}

/// The tangents turn smoothly with the normal, so that a law can keep state in them. They are those of a fixed pole,
/// turned the shortest way. That fails only opposite the pole, so the pole is one that no scene lines up with.
template <class T>
Mat3<T> Shapes<T>::axes_of(const Vec3<T>& normal, const Mat3<T>* nearby) const {
  if (planar_) return {normal, {-normal.y, normal.x, T(0.0)}, {}};
  static const Vec3<double> pole =
      (1.0 / std::sqrt(0.31 * 0.31 + 0.47 * 0.47 + 0.83 * 0.83)) * Vec3<double>{0.31, 0.47, 0.83};
  static const Vec3<double> across = (1.0 / std::hypot(pole.x, pole.y)) * Vec3<double>{-pole.y, pole.x, 0.0};
  const bool follows = nearby != nullptr && dot(value(nearby->x), value(normal)) > -0.5;
  const Vec3<T> from = follows ? nearby->x : Vec3<T>::constant(pole);
  const Vec3<T> tangent = follows ? nearby->y : Vec3<T>::constant(across);
  const Vec3<T> turned = tangent - (dot(normal, tangent) / (1.0 + dot(normal, from))) * (normal + from);
  return {normal, turned, cross(normal, turned)};
}

template <class T>
ContactFrame<T> Shapes<T>::measure(Contact<T>& contact, const Mat3<T>* nearby) {
  const ContactId& id = contact.id;
  const Placed<T>& a = placed(id.first);
  const Placed<T>& b = placed(id.second);
  const Proximity<T> near = proximity(a.shape, b.shape, planar_, id.feature);
  const ContactFrame<T> frame{near.point, axes_of(near.normal, nearby)};
  const std::vector<ShapeInfo>& infos = assembly_.topology.shapes;
  Vec3<T> relative;
  if (!infos[id.first].fixed) relative = -a.velocity_at(near.point);
  if (!infos[id.second].fixed) relative += b.velocity_at(near.point);
  const Material<T> material = assembly_.material_between(id.first, id.second);
  contact.rows = planar_ ? 2 : 3;
  contact.gap = near.gap + allowance(id);
  contact.velocity = frame.axes.transposed_times(relative);
  contact.extent = near.extent;
  contact.friction = material.friction;
  contact.restitution = material.restitution;
  return frame;
}

template <class T>
void Shapes<T>::measure_row(Contact<T>& contact, std::vector<T>& jacobian) {
  const RowRef& ref = assembly_.topology.rows[contact.id.first];
  Part<T>& part = assembly_.parts[ref.part];
  const RowInfo& row = part.rows[ref.local];
  jacobian.assign(row.block.count, T(0.0));
  const T number = part.model->row(ref.local, part.q[0], jacobian);
  contact.rows = 1;
  contact.bounded = row.kind == RowKind::bounded;
  (contact.bounded ? contact.bound : contact.gap) = number;
  for (std::size_t i = 0; i < jacobian.size(); ++i) contact.velocity.x += jacobian[i] * part.v[0][row.block.first + i];
  contact.extent = T(1e9);
  if (!contact.bounded) contact.restitution = assembly_.material(ref.surface, 0).restitution;
}

template class Shapes<double>;
template class Shapes<Jet>;
template class Shapes<Var>;

}  // namespace saltus::inline geometry
