// The short cut for a force law: derive from ForceContact<T> and write force().
//
// The force is found at mid-step and held through the step, which is leapfrog. Joint limits reach the law as
// contacts of one row. Dry joint friction does not: it sticks, whatever the law.
//
// Gradients converge to the physics only if the force is continuous. If yours jumps, as a damper's does at
// touchdown, say so in gradient_caveat(). examples/hunt_crossley and examples/bristle are force laws.
//
// Common mistakes:
//  - Keeping an age by `state[0] += step`. That counts whole steps, so the derivative of the touchdown time is lost
//    at any step size. Start it at gap / velocity.x, the time since touchdown, or sum a rate that is zero at touchdown.
//  - Expecting `restitution` or `friction` to act by themselves. Only what force() returns acts.
#pragma once

#include <saltus/plugin/contact_model.hpp>
#include <saltus/plugin/coulomb.hpp>

namespace saltus {

/// A contact, with what a force law needs to know of the bodies behind it.
template <class T>
struct ForcePoint : Contact<T> {
  /// kg: what it carries along the normal. A box that lands flat gives each corner a quarter of its mass.
  T mass{};
  /// 1/kg: a bound on how fast a unit force changes its slip, if all contacts on the same bodies act alike.
  /// A viscous friction is stable while its slope (N s/m) times this times `step` stays below 2.
  T slip_mobility{};
  double step = 0;  ///< s
  /// World::contact_state_size differentiated numbers of the law's own, born zero and dropped at separation.
  /// Advance them by `step`.
  std::span<T> state;
};

template <class T>
class SALTUS_API ForceContact : public ContactModel<T> {
 public:
  /// N, in the contact's frame: x pushes the shapes apart. Called once in a step for each gap below reach().
  virtual Vec3<T> force(const ForcePoint<T>& contact) = 0;
  /// m: the widest gap across which the law acts. margin() follows from it.
  virtual double reach() const { return 0.0; }

  void step(World<T>& world, double h) final;
  double margin() const final { return reach(); }

 protected:
  /// Inside force(): tells the user, once for each message.
  void warn(std::string_view message) { world_->warn(message); }
  /// Inside force(): says that the step is too long. Every law gets this warning once one step of its force moves a
  /// contact farther than its depth plus its travel. A law that knows its own limit can give it sooner.
  void warn_of_long_step();
  /// Inside force(): -limit * slip / sqrt(slip^2 + s^2), where s is `creep_speed` plus what keeps the step stable.
  static Vec3<T> smooth_friction(const ForcePoint<T>& contact, const T& limit, const T& creep_speed);

 private:
  void find_forces(ContactProblem<T>& problem, double h);
  void add_dry_friction(ContactProblem<T>& problem, double h);

  World<T>* world_ = nullptr;
  std::vector<ContactId> ids_;
  std::vector<Contact<T>> measured_;
  std::vector<T> forces_, impulses_;
  CoulombSolver<T> dry_friction_;
};

extern template class ForceContact<double>;
extern template class ForceContact<Jet>;
extern template class SALTUS_API ForceContact<Var>;

}  // namespace saltus
