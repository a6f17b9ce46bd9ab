#include "geometry/contact_geometry.hpp"

#include "geometry/curvature.hpp"

namespace saltus::inline geometry {

template <class T>
void ContactGeometry<T>::start() {
  for (Part<T>& part : assembly_.parts) {
    for (std::size_t i = 0; i < part.joins.size(); ++i) {
      if (part.join_points[i].rotation) continue;
      part.join_points[i].rotation =
          frame_of(part.joins[i].first).rotation.transposed() * frame_of(part.joins[i].second).rotation;
    }
  }
}

template <class T>
const RowInfo* ContactGeometry<T>::own_row(const ContactId& id) const {
  if (id.second != ContactId::no_shape) return nullptr;
  const RowRef& ref = assembly_.topology.rows[id.first];
  const RowInfo& row = assembly_.topology.parts[ref.part]->rows[ref.local];
  return row.join_axis ? nullptr : &row;
}

template <class T>
void ContactGeometry<T>::measure(Contact<T>& contact, ContactFrame<T>& frame, bool with_rates, const Mat3<T>* nearby) {
  if (contact.id.second != ContactId::no_shape) {
    const Law<T>& law = assembly_.law_of(contact.id);
    const Proximity<T> near = measure_shapes(contact, frame, with_rates, law.is_anisotropic ? nullptr : nearby);
    if (law.is_anisotropic && !frame.is_torque) stretch(*law.hard, near, contact, frame.axes);
    return;
  }
  const RowRef& ref = assembly_.topology.rows[contact.id.first];
  Part<T>& part = assembly_.parts[ref.part];
  const RowInfo& row = part.rows[ref.local];
  contact.rows = 1;
  contact.size = row.size;
  contact.bounded = row.kind != RowKind::one_sided;
  contact.equality = row.kind == RowKind::equality;
  contact.extent = T(boundless);
  if (!contact.bounded) contact.restitution = assembly_.material(ref.surface, 0).restitution;
  frame.ends[0].part = frame.ends[1].part = nullptr;
  row.join_axis ? measure_join(contact, frame, part, row) : measure_own_row(contact, part, row);
}

template <class T>
void ContactGeometry<T>::describe(const ContactId& id, ContactPoint<T>& out) {
  out = {{.id = id}};
  ContactFrame<T> frame;
  if (id.second == ContactId::no_shape) return measure(out, frame);
  const Proximity<T> near = measure_shapes(out, frame, false, nullptr);
  if (!frame.is_torque) add_place(near, frame.axes, out);
}

template <class T>
void ContactGeometry<T>::add_place(const Proximity<T>& near, const Mat3<T>& axes, ContactPoint<T>& out) {
  out.point = near.point;
  out.axes = {axes.x, axes.y, cross(axes.x, axes.y)};
  out.spin = out.axes.transposed_times(shapes_.placed(out.id.second).spin - shapes_.placed(out.id.first).spin);
  for (std::size_t end = 0; end < 2; ++end) {
    const std::size_t index = end == 0 ? out.id.first : out.id.second;
    const Shape<T>& shape = shapes_.placed(index).shape;
    out.thicknesses[end] = shapes_.thickness(index);
    out.curvatures[end] =
        curvature_of(shape, near.point + ((end == 0 ? -0.5 : 0.5) * near.gap) * near.normal, out.axes);
    if (shape.kind != ShapeKind::plane) out.rotations[end] = shape.rotation;
  }
}

/// With S = 1 + (ratio - 1) axis axis^T, the rows measure S u and an amount p of them is the force S p.
template <class T>
void ContactGeometry<T>::stretch(ImpulseLaw<T>& law, const Proximity<T>& near, Contact<T>& contact, Mat3<T>& axes) {
  ContactPoint<T> point{contact};
  add_place(near, axes, point);
  const auto [axis, ratio] = law.anisotropy(point);
  const Vec3<T> extra = (ratio - 1.0) * (axes * axis);
  axes.y += axis.y * extra;
  if (!shapes_.planar()) axes.z += axis.z * extra;
  contact.velocity += ((ratio - 1.0) * dot(axis, contact.velocity)) * axis;
  if (shapes_.planar()) contact.velocity.z = T(0.0);
}

/// The tangents turn smoothly with the normal, so that a law can keep state in them. They are those of a fixed pole,
/// turned the shortest way. That fails only opposite the pole, so the pole is one that no scene lines up with.
template <class T>
Mat3<T> ContactGeometry<T>::axes_of(const Vec3<T>& normal, const Mat3<T>* nearby) const {
  if (shapes_.planar()) return {normal, {-normal.y, normal.x, T(0.0)}, {}};
  static const Vec3<double> pole =
      (1.0 / std::sqrt(0.31 * 0.31 + 0.47 * 0.47 + 0.83 * 0.83)) * Vec3<double>{0.31, 0.47, 0.83};
  static const Vec3<double> across = (1.0 / std::hypot(pole.x, pole.y)) * Vec3<double>{-pole.y, pole.x, 0.0};
  const bool follows = nearby != nullptr && dot(value(nearby->x), value(normal)) > -0.5;
  const Vec3<T> from = follows ? nearby->x : Vec3<T>::constant(pole);
  const Vec3<T> tangent = follows ? nearby->y : Vec3<T>::constant(across);
  const Vec3<T> turned = tangent - (dot(normal, tangent) / (1.0 + dot(normal, from))) * (normal + from);
  return {normal, turned, cross(normal, turned)};
}

/// The same with the pole fixed in the thicker shape, so that a vector in a law's memory turns with that.
template <class T>
Mat3<T> ContactGeometry<T>::carried_axes(const ContactId& id, const Vec3<T>& normal) {
  const Shape<T>& carrier =
      shapes_.placed(shapes_.thickness(id.second) > shapes_.thickness(id.first) ? id.second : id.first).shape;
  if (carrier.kind == ShapeKind::plane) return axes_of(normal, nullptr);
  return carrier.rotation * axes_of(carrier.rotation.transposed_times(normal), nullptr);
}

template <class T>
Proximity<T> ContactGeometry<T>::measure_shapes(Contact<T>& contact, ContactFrame<T>& frame, bool with_rates,
                                                const Mat3<T>* nearby) {
  const ContactId& id = contact.id;
  const Placed<T>& a = shapes_.placed(id.first);
  const Placed<T>& b = shapes_.placed(id.second);
  MovingProximity<T> near;
  if (with_rates) {
    near =
        moving_proximity<T>(a.shape, {a.velocity, a.spin}, b.shape, {b.velocity, b.spin}, shapes_.planar(), id.feature);
  } else {
    static_cast<Proximity<T>&>(near) = proximity(a.shape, b.shape, shapes_.planar(), id.feature);
  }
  for (std::size_t end = 0; end < 2; ++end) {
    const ShapeInfo& info = assembly_.topology.shapes[end == 0 ? id.first : id.second];
    frame.ends[end] = {info.still ? nullptr : &assembly_.parts[info.part], info.frame, near.point, near.point_rate};
  }
  frame.is_torque = id.part != ContactId::Part::point;
  const bool is_carried = nearby == nullptr && !shapes_.planar() && assembly_.law_of(id).remembers;
  frame.axes = is_carried ? carried_axes(id, near.normal) : axes_of(near.normal, frame.is_torque ? nullptr : nearby);
  if (frame.is_torque) {
    measure_turning(contact, frame, near.normal_rate);
    return near;
  }

  Vec3<T> relative;
  if (frame.ends[0].part != nullptr) relative = -a.velocity_at(near.point);
  if (frame.ends[1].part != nullptr) relative += b.velocity_at(near.point);
  const Material<T> material = assembly_.material_between(id.first, id.second);
  contact.rows = shapes_.planar() ? 2 : 3;
  contact.size = shapes_.size(id.first, id.second);
  contact.gap = near.gap;
  contact.velocity = frame.axes.transposed_times(relative);
  contact.extent = near.extent;
  contact.friction = material.friction;
  contact.restitution = material.restitution;
  // The tangents' own turning brings in only the normal velocity, which is zero in lasting contact.
  if (with_rates) frame.axes_bias = {dot(near.normal_rate, relative)};
  return near;
}

/// Rolling and spinning friction. `frame.axes` come as those of the contact's point.
template <class T>
void ContactGeometry<T>::measure_turning(Contact<T>& contact, ContactFrame<T>& frame, const Vec3<T>& normal_rate) {
  const Vec3<T> spin = shapes_.placed(contact.id.second).spin - shapes_.placed(contact.id.first).spin;
  const Material<T> material = assembly_.material_between(contact.id.first, contact.id.second);
  const Mat3<T> axes = frame.axes;
  contact.bounded = true;
  contact.extent = T(boundless);
  contact.rows = 1;
  if (contact.id.part == ContactId::Part::spinning) {
    contact.friction = material.spinning_friction;
    frame.axes = {axes.x, {}, {}};
    frame.axes_bias = {dot(normal_rate, spin)};
  } else {
    contact.friction = material.rolling_friction;
    contact.rows = shapes_.planar() ? 1 : 2;
    frame.axes = shapes_.planar() ? Mat3<T>{Vec3<T>::constant({0.0, 0.0, 1.0}), {}, {}} : Mat3<T>{axes.y, axes.z, {}};
    frame.axes_bias = -dot(axes.x, spin) * frame.axes.transposed_times(normal_rate);
  }
  contact.velocity = frame.axes.transposed_times(spin);
}

template <class T>
void ContactGeometry<T>::measure_own_row(Contact<T>& contact, Part<T>& part, const RowInfo& row) {
  jacobian_.assign(row.block.count, T(0.0));
  (row.kind == RowKind::bounded ? contact.bound : contact.gap) = part.model->row(row.index, part.q[0], jacobian_);
  for (std::size_t i = 0; i < jacobian_.size(); ++i)
    contact.velocity.x += jacobian_[i] * part.v[0][row.block.first + i];
}

template <class T>
Frame<T> ContactGeometry<T>::frame_of(const std::optional<Anchor>& anchor) {
  return anchor ? assembly_.parts[anchor->model].frames()[anchor->frame] : Frame<T>{};
}

template <class T>
void ContactGeometry<T>::measure_join(Contact<T>& contact, ContactFrame<T>& frame, Part<T>& owner, const RowInfo& row) {
  const Join<T>& join = owner.join_points[row.index];
  const std::array<std::optional<Anchor>, 2> anchors{owner.joins[row.index].first, owner.joins[row.index].second};
  const std::array frames{frame_of(anchors[0]), frame_of(anchors[1])};
  for (std::size_t end = 0; end < 2; ++end) {
    const Vec3<T> point = frames[end].position + frames[end].rotation * (end == 0 ? join.first : join.second);
    frame.ends[end] = {anchors[end] ? &assembly_.parts[anchors[end]->model] : nullptr,
                       anchors[end] ? anchors[end]->frame : 0, point, frames[end].velocity_at(point)};
  }
  const std::size_t axis = *row.join_axis % 3;
  frame.is_torque = *row.join_axis >= 3;
  frame.axes = {{}, {}, {}};
  frame.axes.x[axis] = T(1.0);
  frame.axes_bias = {};
  if (!frame.is_torque) {
    contact.gap = frame.ends[1].point[axis] - frame.ends[0].point[axis];
    contact.velocity.x = frame.ends[1].point_rate[axis] - frame.ends[0].point_rate[axis];
    return;
  }
  // The sine of the angle between where the second frame is and where it should be, times their axis.
  const Mat3<T> wanted = frames[0].rotation * *join.rotation;
  const Mat3<T>& is = frames[1].rotation;
  contact.gap = 0.5 * (cross(wanted.x, is.x) + cross(wanted.y, is.y) + cross(wanted.z, is.z))[axis];
  contact.velocity.x = frames[1].spin[axis] - frames[0].spin[axis];
}

template class ContactGeometry<double>;
template class ContactGeometry<Jet>;
template class ContactGeometry<Var>;

}  // namespace saltus::inline geometry
