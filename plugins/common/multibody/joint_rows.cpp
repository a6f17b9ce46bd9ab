#include "multibody/joint_rows.hpp"

#include <numbers>

namespace saltus::multibody {
namespace {

/// The longest offset or radius of gyration of any link that hangs from another; a metre if there is none.
double extent_of(const Robot& robot) {
  double extent = 0;
  for (const Link& link : robot.links) {
    if (link.parent != none && link.parent != 0) extent = std::max(extent, norm(link.origin.position));
    if (link.mass > 0.0)
      extent = std::max({extent, norm(link.center), std::sqrt(norm(link.inertia.diagonal) / link.mass)});
  }
  return extent > 0.0 ? extent : 1.0;
}

/// A polynomial's derivative of some order, by Horner's rule.
template <class T>
T derivative(const std::array<double, 5>& polynomial, std::size_t order, const T& x) {
  T sum(0.0);
  for (std::size_t power = polynomial.size(); power-- > order;) {
    double coefficient = polynomial[power];
    for (std::size_t k = 0; k < order; ++k) coefficient *= static_cast<double>(power - k);
    sum = sum * x + coefficient;
  }
  return sum;
}

/// The cone's gap is scale (w - cos(angle / 2)): smooth everywhere, and at the limit a gap in radians.
template <class T>
double cone_scale(const Quaternion<T>& turn, double angle) {
  return (value(turn.w) < 0.0 ? -2.0 : 2.0) / std::sin(0.5 * angle);
}

}  // namespace

template <class T>
void JointRows<T>::declare(Parameters<T>& p) {
  p.add(friction_.key, "joint_friction", {.unit = "N m or N", .range = non_negative, .help = "default: the file's"});
  p.option(limits_, "limits", "true: joint limits are contacts");
}

template <class T>
void JointRows<T>::add(ModelSetup<T>& setup, RowKind kind, Row row, const std::string& name, double size) {
  if (row.length.terms.empty()) return;
  const Block block = tree_->coordinates[tree_->coordinate_of_velocity[row.length.terms[0].velocity]].block;
  row.first = block.first;
  if (row.form != Form::cone && row.form != Form::geared) {
    for (const Length::Term& term : row.length.terms)
      row.entries.push_back({term.velocity - block.first, term.coefficient});
  }
  rows_.push_back(std::move(row));
  setup.row(kind, block, name, size);
}

/// A radian of each hinge, and of each slide its travel, but no more than the links' extent.
template <class T>
double JointRows<T>::size_of(const Length& length) const {
  double size = 0;
  for (const Length::Term& term : length.terms) {
    const Coordinate& joint = tree_->coordinates[tree_->coordinate_of_velocity[term.velocity]];
    const double travel = joint.limits.upper - joint.limits.lower;
    const bool slides = joint.kind == JointInfo::Kind::slide ||
                        (joint.kind == JointInfo::Kind::free && term.velocity < joint.velocity + 3);
    size = std::max(size, std::abs(term.coefficient) * (!slides        ? 1.0
                                                        : travel > 0.0 ? std::min(travel, extent_)
                                                                       : extent_));
  }
  return size > 0.0 ? size : 1.0;
}

template <class T>
void JointRows<T>::add_limits(ModelSetup<T>& setup, Length length, const Interval& limits, const std::string& name) {
  if (!limits_) return;
  const double size = size_of(length);
  if (limits.lower == limits.upper)
    return add(setup, RowKind::equality, {Form::linear, length, limits.lower}, name, size);
  if (limits.lower > -unbounded) add(setup, RowKind::one_sided, {Form::linear, length, limits.lower}, name, size);
  for (Length::Term& term : length.terms) term.coefficient = -term.coefficient;
  if (limits.upper < unbounded) add(setup, RowKind::one_sided, {Form::linear, length, -limits.upper}, name, size);
}

template <class T>
void JointRows<T>::build(ModelSetup<T>& setup, const Robot& robot, const Tree& tree) {
  tree_ = &tree;
  extent_ = extent_of(robot);
  friction_.build(setup, tree, [](const Coordinate& joint) { return joint.friction; });
  for (const Coordinate& joint : tree.coordinates) {
    const Length own{{{joint.position, joint.velocity}}};
    if (joint.position_count() == 1) {
      add_limits(setup, own, joint.limits, joint.name);
    } else if (limits_ && joint.limits.upper < std::numbers::pi) {
      add(setup, RowKind::one_sided, {Form::cone, own, joint.limits.upper}, joint.name);
    }
    for (std::size_t k = 0; k < joint.velocity_count(); ++k) {
      const Length axis{{{joint.position, joint.velocity + k}}};
      add(setup, RowKind::bounded, {Form::joint_friction, axis}, joint.name, size_of(axis));
    }
  }
  for (const Tendon& tendon : robot.tendons) {
    const Length length = tree.length_of(tendon.shares);
    add_limits(setup, length, tendon.limits, tendon.name);
    if (tendon.friction > 0.0)
      add(setup, RowKind::bounded, {Form::tendon_friction, length, tendon.friction}, tendon.name, size_of(length));
  }
  for (const Gearing& gearing : robot.gearings) {
    const Length length = tree.length_of(gearing.first);
    add(setup, RowKind::equality, {Form::geared, length, gearing.first_rest, &gearing, tree.length_of(gearing.second)},
        gearing.name, size_of(length));
  }
}

template <class T>
T JointRows<T>::row(std::size_t index, const Vector<T>& q, std::span<T> jacobian) const {
  const Row& own = rows_[index];
  const Length::Term& lead = own.length.terms[0];
  if (own.form == Form::cone) {  // dw/dt = -v . spin / 2
    const Quaternion<T> turn = quaternion_at(q, lead.position).normalized();
    const double scale = cone_scale(turn, own.number);
    for (std::size_t k = 0; k < 3; ++k) jacobian[lead.velocity - own.first + k] = (-0.5 * scale) * turn.v[k];
    return scale * turn.w - std::abs(scale) * std::cos(0.5 * own.number);
  }
  for (std::size_t i = 0; !jacobian.empty() && i < own.length.terms.size(); ++i)
    jacobian[own.length.terms[i].velocity - own.first] += T(own.length.terms[i].coefficient);
  if (own.form == Form::joint_friction) return friction_[lead.velocity];
  if (own.form == Form::tendon_friction) return T(own.number);
  const T gap = own.length.at(q) - own.number;
  if (own.form == Form::linear) return gap;

  const T other = own.other.at(q) - own.gearing->second_rest;
  const T ratio = derivative(own.gearing->polynomial, 1, other);
  for (const Length::Term& term : own.other.terms) jacobian[term.velocity - own.first] -= term.coefficient * ratio;
  return gap - derivative(own.gearing->polynomial, 0, other);
}

template <class T>
T JointRows<T>::bias(std::size_t index, const Vector<T>& q, const Vector<T>& v) const {
  const Row& own = rows_[index];
  if (own.form == Form::cone) {
    const Quaternion<T> turn = quaternion_at(q, own.length.terms[0].position).normalized();
    const Vec3<T> spin = vector_at(v, own.length.terms[0].velocity);
    return (-0.25 * cone_scale(turn, own.number)) * turn.w * dot(spin, spin);
  }
  if (own.form != Form::geared) return T(0.0);
  const T rate = own.other.rate(v);
  return -derivative<T>(own.gearing->polynomial, 2, own.other.at(q) - own.gearing->second_rest) * rate * rate;
}

template <class T>
bool JointRows<T>::acts(std::size_t index) const {
  return rows_[index].form != Form::joint_friction || friction_.acts(rows_[index].length.terms[0].velocity);
}

template class JointRows<double>;
template class JointRows<Jet>;
template class JointRows<Var>;

}  // namespace saltus::multibody
