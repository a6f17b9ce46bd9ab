#include "multibody/joint_forces.hpp"

namespace saltus::multibody {
namespace {

template <class T>
T within(const T& x, const Interval& range) {
  return clamped(x, T(range.lower), T(range.upper));
}

/// Calls add(velocity, weight) with the sum of the magnitudes in that velocity's row of c c^T.
template <class Add>
void each_row_sum(const Length& length, Add add) {
  double sum = 0;
  for (const Length::Term& term : length.terms) sum += std::abs(term.coefficient);
  for (const Length::Term& term : length.terms) add(term.velocity, sum * std::abs(term.coefficient));
}

template <class T>
void pull_along(const Length& length, const T& force, Vector<T>& out) {
  for (const Length::Term& term : length.terms)
    out.set(term.velocity, add_scaled<T>(out[term.velocity], T(term.coefficient), force));
}

template <class T>
T stretch_of(const Tendon& tendon, const T& length) {
  if (tendon.slack.lower == tendon.slack.upper) return length - tendon.slack.lower;
  return length - within(length, tendon.slack);
}

}  // namespace

template <class T>
void JointForces<T>::declare(Parameters<T>& p, bool with_control) {
  p.add(torque_, "torque", {.unit = "N m or N"});
  if (with_control) p.add(control_, "control", {.help = "one number for each actuator"});
  p.add(damping_.key, "damping", {.unit = "N m s or N s/m", .range = non_negative, .help = "default: the file's"});
  p.add(torque_limit_.key, "torque_limit",
        {.unit = "N m or N",
         .range = {.lower = 0.0, .allows_infinity = true},
         .help = "default: a URDF's effort; inf for none"});
  p.add(speed_limit_.key, "speed_limit",
        {.unit = "rad/s or m/s",
         .range = {.lower = 0.0, .allows_infinity = true},
         .help = "a faster run warns; default: a URDF's velocity; inf for none"});
}

template <class T>
void JointForces<T>::build(Setup<T>& setup, const Robot& robot, const Tree& tree, const std::vector<double>& control) {
  robot_ = &robot;
  tree_ = &tree;
  const std::size_t size = tree.velocity_count;
  setup.expect(torque_, {size});
  setup.set_labels(torque_.pieces, velocity_labels(tree));
  damping_.build(setup, tree, [](const Coordinate& joint) { return joint.damping; });
  torque_limit_.build(setup, tree, [&](const Coordinate& joint) { return robot.joints[joint.joint].effort; });
  speed_limit_.build(setup, tree, [&](const Coordinate& joint) { return robot.joints[joint.joint].speed; });
  actuators_limited_.resize(size);
  stiffness_.resize(size);
  actuator_damping_.resize(size);

  for (std::size_t k = 0; k < size; ++k) {
    if (joint_of(k).actuator_force.is_bounded() || joint_of(k).actuators_compensate_gravity) bounded_.push_back(k);
  }

  std::vector<std::string> names;
  for (const Actuator& actuator : robot.actuators) {
    names.push_back(actuator.name);
    const Length& length = motors_.emplace_back(Motor{&actuator, tree.length_of(actuator.shares)}).length;
    each_row_sum(length, [&](std::size_t k, double weight) {
      stiffness_[k] += weight * std::max(0.0, -actuator.bias.y);
      actuator_damping_[k] += weight * std::max(0.0, -actuator.bias.z);
    });
    has_damped_motors_ = has_damped_motors_ || actuator.bias.z < 0.0 || actuator.gain.z != 0.0;
  }
  if (!names.empty()) {
    if (!control_.pieces.given && !control.empty()) setup.assign(control_.pieces, control);
    setup.expect(control_, {names.size()});
    setup.set_labels(control_.pieces, names);
  } else if (robot.root_is_world) {
    setup.refuse(control_.pieces, "the robot's file has no actuators; drive its joints with `torque`, or with a servo");
  }
  for (const Tendon& tendon : robot.tendons) {
    if (tendon.stiffness == 0.0 && tendon.damping == 0.0) continue;
    const Length& length = cables_.emplace_back(Cable{&tendon, tree.length_of(tendon.shares)}).length;
    each_row_sum(length,
                 [&](std::size_t k, double weight) { stiffness_[k] += weight * std::max(0.0, tendon.stiffness); });
    has_damped_cables_ = has_damped_cables_ || tendon.damping > 0.0;
  }
  for (const Coordinate& coordinate : tree.coordinates) {
    const double stiffness = robot.joints[coordinate.joint].stiffness;
    if (stiffness == 0.0) continue;
    sprung_.push_back(&coordinate);
    for (std::size_t k = 0; k < coordinate.velocity_count(); ++k)
      stiffness_[coordinate.velocity + k] += std::max(0.0, stiffness);
  }
}

template <class T>
void JointForces<T>::prepare() {
  is_damped_ = false;
  drive_limited_.assign(tree_->velocity_count, 0);
  dampers_.clear();
  limited_.clear();
  for (std::size_t k = 0; k < tree_->velocity_count; ++k) {
    is_damped_ = is_damped_ || damping_.acts(k);
    dampers_.push_back(damping_[k]);
    if (value(torque_limit_[k]) < unbounded) limited_.push_back(k);
  }
}

template <class T>
T JointForces<T>::control_of(std::size_t index) const {
  return within(control_[index], motors_[index].source->control);
}

template <class T>
[[gnu::flatten]] void JointForces<T>::actuate(const Motion<T>& motion, const Vector<T>& lift, Vector<T>& out) {
  for (std::size_t index = 0; index < motors_.size(); ++index) {
    Motor& motor = motors_[index];
    const auto affine = [&](const Vec3<double>& by) {
      T sum(by.x);
      if (by.y != 0.0) sum = add_scaled(sum, T(by.y), motor.length.at(motion.q));
      if (by.z != 0.0) sum = add_scaled(sum, T(by.z), motor.length.rate(motion.v));
      return sum;
    };
    const T asked = add_scaled(affine(motor.source->bias), affine(motor.source->gain), control_of(index));
    const T force = within(asked, motor.source->force);
    motor.is_limited = value(force) != value(asked);
    pull_along(motor.length, force, out);
  }
  for (const std::size_t k : bounded_) {
    const Joint& joint = joint_of(k);
    const T asked = joint.actuators_compensate_gravity && !lift.empty() ? out[k] + lift[k] : out[k];
    out.set(k, within(asked, joint.actuator_force));
    actuators_limited_[k] = value(out[k]) != value(asked);
  }
}

template <class T>
void JointForces<T>::applied(const Motion<T>& motion, const Vector<T>& lift, Vector<T>& out) {
  out.reset(tree_->velocity_count);
  if (!motors_.empty() || !lift.empty()) actuate(motion, lift, out);
  for (std::size_t k = 0; torque_.acts() && k < out.size(); ++k) out.add(k, torque_[k]);
  for (std::size_t k = 0; k < motion.drive.size(); ++k) out.add(k, motion.drive[k]);
  for (const std::size_t k : limited_) {
    const T force = out[k], limit = torque_limit_[k];
    // At a limit of zero both ends meet, and the force must lose its derivative even where it is zero itself.
    drive_limited_[k] = std::abs(value(force)) > value(limit) || value(limit) == 0.0;
    if (drive_limited_[k]) out.set(k, value(force) == 0.0 ? T(0.0) : value(force) > 0.0 ? limit : -limit);
  }
}

template <class T>
template <class Spring>
void JointForces<T>::each_spring(const Vector<T>& q, Spring spring) const {
  for (const Coordinate* coordinate : sprung_) {
    const Joint& joint = robot_->joints[coordinate->joint];
    const std::size_t count = coordinate->position_count(), straight = count == 1 ? 1 : count - 4;
    for (std::size_t k = 0; k < straight; ++k)
      spring(coordinate->velocity + k, joint.stiffness, q[coordinate->position + k] - joint.spring_rest[k]);
    if (count == 1) continue;
    const Quaternion<double> rest = quaternion_at(joint.spring_rest, straight);
    const Quaternion<T> undo{T(rest.w), Vec3<T>::constant(-rest.v)};
    const Vec3<T> turn = (undo * quaternion_at(q, coordinate->position + straight)).normalized().rotation_vector();
    for (std::size_t k = 0; k < 3; ++k) spring(coordinate->velocity + straight + k, joint.stiffness, turn[k]);
  }
}

template <class T>
void JointForces<T>::total(const Motion<T>& motion, const Vector<T>& lift, Vector<T>& out) {
  applied(motion, lift, out);
  for (std::size_t k = 0; is_damped_ && k < out.size(); ++k)
    out.set(k, add_scaled<T>(out[k], -dampers_[k], motion.v[k]));
  for (std::size_t k = 0; k < motion.force.size(); ++k) out.add(k, motion.force[k]);
  for (std::size_t k = 0; k < lift.size(); ++k) {
    if (!joint_of(k).actuators_compensate_gravity) out.add(k, lift[k]);
  }
  each_spring(motion.q, [&](std::size_t k, double stiffness, const T& displacement) {
    out.set(k, add_scaled<T>(out[k], T(-stiffness), displacement));
  });
  for (const auto& [tendon, length] : cables_) {
    pull_along<T>(
        length, -tendon->stiffness * stretch_of(*tendon, length.at(motion.q)) - tendon->damping * length.rate(motion.v),
        out);
  }
}

template <class T>
bool JointForces<T>::damping(const Motion<T>& motion, const Vector<T>& lift, Vector<T>& out) {
  const bool is_driven = has_damped_motors_ || !motion.drive_damping.empty();
  if (!is_damped_ && !is_driven && !has_damped_cables_) return false;
  if (is_driven) applied(motion, lift, scratch_);
  out.resize(tree_->velocity_count);
  for (std::size_t k = 0; k < out.size(); ++k)
    out.set(k, motion.drive_damping.empty() || drive_limited_[k] ? dampers_[k] : dampers_[k] + motion.drive_damping[k]);
  for (std::size_t index = 0; index < motors_.size() && has_damped_motors_; ++index) {
    const Motor& motor = motors_[index];
    const T own = -motor.source->bias.z - motor.source->gain.z * control_of(index);
    if (motor.is_limited || value(own) < 0.0) continue;
    each_row_sum(motor.length, [&](std::size_t k, double weight) {
      if (!actuators_limited_[k] && !drive_limited_[k]) out.add(k, weight * own);
    });
  }
  for (const Cable& cable : cables_)
    each_row_sum(cable.length, [&](std::size_t k, double weight) { out.add(k, T(weight * cable.source->damping)); });
  return true;
}

template <class T>
T JointForces<T>::spring_energy(const Vector<T>& q) const {
  T energy(0.0);
  const auto add = [&](std::size_t /*velocity*/, double stiffness, const T& x) { energy += (0.5 * stiffness) * x * x; };
  each_spring(q, add);
  for (const auto& [tendon, length] : cables_) add(0, tendon->stiffness, stretch_of(*tendon, length.at(q)));
  return energy;
}

template class JointForces<double>;
template class JointForces<Jet>;
template class JointForces<Var>;

}  // namespace saltus::multibody
