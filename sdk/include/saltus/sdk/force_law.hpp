// The short cut for a force law: derive from ForceContact<T> and write force().
//
// As `contact.toi.law`, or as a pair's `law`, it is asked at each stage of the integrator. Its touchdown, its lift-off
// and its guards are located, and its gradients converge to the physics. As `contact.type` the force is found at
// mid-step and held through the step, which is leapfrog; say in gradient_caveat() if it jumps.
//
// Joint limits reach the law as contacts of one row. Dry joint friction does not: it sticks, whatever the law.
// saltus/plugin/law.hpp has what a law sees and gives. plugins/contact/hertz and lugre are force laws.
//
// Common mistakes:
//  - Keeping an age by `state[0] += step`. As `contact.type` that counts whole steps, so the derivative of the
//    touchdown time is lost. Start it at gap / velocity.x, the time since touchdown.
//  - Branching on a value where the force has a kink. Ask ForcePoint::guard(), so that its time is located.
//  - Expecting `restitution` or `friction` to act by themselves. Only what the law returns acts.
#pragma once

#include <saltus/plugin/contact_model.hpp>
#include <saltus/plugin/coulomb.hpp>

namespace saltus {

template <class T>
class SALTUS_API ForceContact : public ContactModel<T>, public ForceLaw<T> {
 public:
  void step(World<T>& world, double h) final;
  double margin() const final { return this->reach(); }
  ForceLaw<T>* force_law() final { return this; }
  std::string stepping_caveat() const override;

 protected:
  /// Inside force(): says that the step is too long. Every law gets this warning once one step of its force moves a
  /// contact farther than its depth plus its travel. A law that knows its own limit can give it sooner.
  /// It does nothing under `toi`, which follows the law's stiffness.
  void warn_of_long_step();
  /// Inside force(): -limit * slip / sqrt(slip^2 + s^2), where s is `creep_speed` plus what keeps the step stable.
  static Vec3<T> smooth_friction(const ForcePoint<T>& contact, const T& limit, const T& creep_speed);

 private:
  void find_forces(ContactProblem<T>& problem, double h);
  void hold();
  void add_dry_friction(ContactProblem<T>& problem, double h);

  World<T>* world_ = nullptr;
  bool has_remembered_ = false;
  std::vector<ContactId> ids_;
  std::vector<Contact<T>> measured_;
  std::vector<T> forces_, impulses_;
  std::vector<std::pair<std::size_t, Vec3<T>>> torques_;
  CoulombSolver<T> dry_friction_;
};

extern template class ForceContact<double>;
extern template class ForceContact<Jet>;
extern template class SALTUS_API ForceContact<Var>;

}  // namespace saltus
