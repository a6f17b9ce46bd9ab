// The forces that act in the joints: those of actuators and controllers, with their limits, and of springs and dampers.
#pragma once

#include "multibody/per_velocity.hpp"

namespace saltus::multibody {

template <class T>
class JointForces {
 public:
  void declare(Parameters<T>& p, bool with_control);
  /// Keeps references. `control` is that signal's default, or empty.
  void build(Setup<T>& setup, const Robot& robot, const Tree& tree, const std::vector<double>& control);
  void prepare();

  /// What drives apply, after all limits. `lift` is the force of gravity compensation, or empty.
  void applied(const Motion<T>& motion, const Vector<T>& lift, Vector<T>& out);
  /// That and all else, the motion's own force included.
  void total(const Motion<T>& motion, const Vector<T>& lift, Vector<T>& out);
  /// As EquationsOfMotion::damping(). A tendon couples velocities; each gets the sum of its row, which bounds that.
  bool damping(const Motion<T>& motion, const Vector<T>& lift, Vector<T>& out);
  T spring_energy(const Vector<T>& q) const;

  /// By velocity: bounds on the stiffness of springs and actuators, and on the damping that always goes with it.
  const std::vector<double>& stiffness() const { return stiffness_; }
  double least_damping(std::size_t k) const { return value(damping_[k]) + actuator_damping_[k]; }

 private:
  struct Motor {
    const Actuator* source = nullptr;
    Length length;
    bool is_limited = false;  ///< As applied() last found it.
  };
  struct Cable {
    const Tendon* source = nullptr;
    Length length;
  };

  const Joint& joint_of(std::size_t k) const {
    return robot_->joints[tree_->coordinates[tree_->coordinate_of_velocity[k]].joint];
  }
  T control_of(std::size_t index) const;
  void actuate(const Motion<T>& motion, const Vector<T>& lift, Vector<T>& out);
  /// Calls spring(velocity, stiffness, displacement) for each direction of each joint's spring.
  template <class Spring>
  void each_spring(const Vector<T>& q, Spring spring) const;

  const Robot* robot_ = nullptr;
  const Tree* tree_ = nullptr;
  Signal<T> torque_, control_;
  PerVelocity<T> damping_, torque_limit_, speed_limit_;

  std::vector<T> dampers_;  ///< By velocity.
  /// The velocities whose actuators have a limit or compensate gravity together, and those with a torque limit.
  std::vector<std::size_t> bounded_, limited_;
  std::vector<Motor> motors_;
  std::vector<Cable> cables_;
  std::vector<const Coordinate*> sprung_;
  std::vector<double> stiffness_, actuator_damping_;
  bool is_damped_ = false, has_damped_motors_ = false, has_damped_cables_ = false;
  /// By velocity, as applied() last found them: the actuators are at their joint's limit, or all drives at theirs.
  std::vector<char> actuators_limited_, drive_limited_;
  Vector<T> scratch_;
};

extern template class JointForces<double>;
extern template class JointForces<Jet>;
extern template class JointForces<Var>;

}  // namespace saltus::multibody
