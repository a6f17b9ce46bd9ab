#include "geometry/contact_geometry.hpp"

#include "geometry/curvature.hpp"

namespace saltus::inline geometry {

template <class T>
void ContactGeometry<T>::start() {
  limits_.clear();
  for (const RowRef& ref : assembly_.topology.rows) {
    Part<T>& part = assembly_.parts[ref.part];
    const RowInfo& row = part.rows[ref.local];
    limits_.push_back({{.is_one_sided = row.kind == RowKind::one_sided, .size = row.size}, &part, &row});
  }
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
    const bool is_point = contact.id.part == ContactId::Part::point;
    if (contact.carrier_offset == 0)
      find_closest(contact.id, with_rates, is_point && !law.is_anisotropic ? nearby : nullptr);
    measure_shapes(contact, frame, with_rates);
    if (law.is_anisotropic && is_point) stretch(*law.hard, contact, frame.axes);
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
  find_closest(id, false, nullptr);
  measure_shapes(out, frame, false);
  if (!frame.is_torque) add_place(out);
}

template <class T>
void ContactGeometry<T>::add_place(ContactPoint<T>& out) {
  out.point = near_.point;
  out.axes = {axes_.x, axes_.y, cross(axes_.x, axes_.y)};
  out.spin = out.axes.transposed_times(shapes_.placed(out.id.second).spin - shapes_.placed(out.id.first).spin);
  for (std::size_t end = 0; end < 2; ++end) {
    const std::size_t index = end == 0 ? out.id.first : out.id.second;
    const Shape<T>& shape = shapes_.placed(index).shape;
    out.thicknesses[end] = shapes_.thickness(index);
    out.curvatures[end] = curvature_of(shape, shapes_.placed(end == 0 ? out.id.second : out.id.first).shape.kind,
                                       near_.point + ((end == 0 ? -0.5 : 0.5) * near_.gap) * near_.normal, out.axes);
    if (shape.kind != ShapeKind::plane) out.rotations[end] = shape.rotation;
  }
}

/// With S = 1 + (ratio - 1) axis axis^T, the rows measure S u and an amount p of them is the force S p.
template <class T>
void ContactGeometry<T>::stretch(ImpulseLaw<T>& law, Contact<T>& contact, Mat3<T>& axes) {
  ContactPoint<T> point{contact};
  add_place(point);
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
void ContactGeometry<T>::find_closest(const ContactId& id, bool with_rates, const Mat3<T>* nearby) {
  const Placed<T>& a = shapes_.placed(id.first);
  const Placed<T>& b = shapes_.placed(id.second);
  near_ = with_rates ? moving_proximity<T>(a.shape, {a.velocity, a.spin}, b.shape, {b.velocity, b.spin},
                                           shapes_.planar(), id.feature)
                     : MovingProximity<T>{proximity(a.shape, b.shape, shapes_.planar(), id.feature)};
  const bool is_carried = nearby == nullptr && !shapes_.planar() && assembly_.law_of(id).remembers;
  axes_ = is_carried ? carried_axes(id, near_.normal) : axes_of(near_.normal, nearby);
  material_ = assembly_.material_between(id.first, id.second);
}

template <class T>
void ContactGeometry<T>::measure_shapes(Contact<T>& contact, ContactFrame<T>& frame, bool with_rates) {
  const ContactId& id = contact.id;
  for (std::size_t end = 0; end < 2; ++end) {
    const ShapeInfo& info = assembly_.topology.shapes[end == 0 ? id.first : id.second];
    frame.ends[end] = {info.still ? nullptr : &assembly_.parts[info.part], info.frame, near_.point, near_.point_rate};
  }
  frame.is_torque = id.part != ContactId::Part::point;
  if (frame.is_torque) return measure_turning(contact, frame);

  Vec3<T> relative;
  if (frame.ends[0].part != nullptr) relative = -shapes_.placed(id.first).velocity_at(near_.point);
  if (frame.ends[1].part != nullptr) relative += shapes_.placed(id.second).velocity_at(near_.point);
  frame.axes = axes_;
  contact.rows = shapes_.planar() ? 2 : 3;
  contact.size = shapes_.size(id.first, id.second);
  contact.gap = near_.gap;
  contact.velocity = axes_.transposed_times(relative);
  contact.extent = near_.extent;
  contact.friction = material_.friction;
  contact.restitution = material_.restitution;
  // The tangents' own turning brings in only the normal velocity, which is zero in lasting contact.
  if (with_rates) frame.axes_bias = {dot(near_.normal_rate, relative)};
}

/// Rolling and spinning friction.
template <class T>
void ContactGeometry<T>::measure_turning(Contact<T>& contact, ContactFrame<T>& frame) {
  const Vec3<T> spin = shapes_.placed(contact.id.second).spin - shapes_.placed(contact.id.first).spin;
  contact.bounded = true;
  contact.extent = T(boundless);
  contact.rows = 1;
  if (contact.id.part == ContactId::Part::spinning) {
    contact.friction = material_.spinning_friction;
    frame.axes = {axes_.x, {}, {}};
    frame.axes_bias = {dot(near_.normal_rate, spin)};
  } else {
    contact.friction = material_.rolling_friction;
    contact.rows = shapes_.planar() ? 1 : 2;
    frame.axes = shapes_.planar() ? Mat3<T>{Vec3<T>::constant({0.0, 0.0, 1.0}), {}, {}} : Mat3<T>{axes_.y, axes_.z, {}};
    frame.axes_bias = -dot(axes_.x, spin) * frame.axes.transposed_times(near_.normal_rate);
  }
  contact.velocity = frame.axes.transposed_times(spin);
}

template <class T>
void ContactGeometry<T>::measure_own_row(Contact<T>& contact, Part<T>& part, const RowInfo& row) {
  entries_ = part.model->row_entries(row.index);
  jacobian_.assign(entries_.empty() ? row.block.count : 0, T(0.0));
  (row.kind == RowKind::bounded ? contact.bound : contact.gap) = part.model->row(row.index, part.q[0], jacobian_);
  T rate(0.0);
  for (const auto& [velocity, coefficient] : entries_)
    rate = add_scaled<T>(rate, T(coefficient), part.v[0][row.block.first + velocity]);
  for (std::size_t i = 0; i < jacobian_.size(); ++i) {
    if (!is_nothing(jacobian_[i])) rate = add_scaled<T>(rate, jacobian_[i], part.v[0][row.block.first + i]);
  }
  contact.velocity.x += rate;
}

template <class T>
void ContactGeometry<T>::measure_limit(KnownLimit& known) {
  Part<T>& part = *known.part;
  known.stamp = part.stamp;
  if (known.row->kind == RowKind::equality) return;
  const std::span<const RowEntry> entries = part.model->row_entries(known.row->index);
  if (entries.empty() && known.is_one_sided) {
    Contact<T> contact;
    measure_own_row(contact, part, *known.row);
    known.gap = value(contact.gap);
    known.rate = value(contact.velocity.x);
    return;
  }
  if (known.is_one_sided) known.gap = value(part.model->row(known.row->index, part.q[0], {}));
  known.rate = 0;
  for (const auto& [velocity, coefficient] : entries)
    known.rate += coefficient * value(part.v[0][known.row->block.first + velocity]);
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
