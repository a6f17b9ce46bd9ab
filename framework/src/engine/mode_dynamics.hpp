// The motion of an island in one mode, which is smooth:
//   M a = f + J^T force,     J a + dJ/dt v = 0 on held rows,     friction at its limit on sliding ones
#pragma once

#include "constraint/mode_solver.hpp"
#include "engine/mode.hpp"
#include "engine/sliding_joints.hpp"

namespace saltus::inline engine {

/// Turns a problem of the current state into that of its accelerations, under the parts' `acceleration`: each contact's
/// `velocity` becomes its free acceleration, and its friction the law's. `velocities` gets what they were.
template <class T>
void pose_accelerations(Island<T>& island, Problem<T>& problem, ImpulseLaw<T>& law, std::vector<Vec3<T>>& velocities);

template <class T>
class ModeDynamics final : public StageConstraint {
 public:
  explicit ModeDynamics(Island<T>& island) : island_(island), joints_(island) {}

  /// Below, a contact is known by its place in `held`.
  void enter(ImpulseLaw<T>& law, std::span<const HeldContact> held);
  /// Moves q and v onto the held rows. Each of these three returns false if the mode has no solution there.
  bool project();
  /// From the state of start_segment(): runs the integrator for `time`, and projects.
  bool advance(const T& time);
  /// Finds the forces and the parts' `acceleration` at the current state.
  bool evaluate();
  void start_segment();
  /// Goes back to that state, as an advance by no time would.
  void rewind();
  /// After evaluate(): moves the state along the mode's motion, for a time that has only a derivative.
  void shift(const T& time);

  /// In doubles: if set, it is called after each stage, where guard() is valid too.
  std::function<void()> after_stage;

  /// After evaluate(). Not for gaps, and one that is_kinematic() may lack its derivative.
  T guard(const Guard& guard) const;
  /// At the current state, with no evaluation: for a guard that is_kinematic().
  T measure_guard(const Guard& guard);
  /// The forces of the island's latest problem, if any contact needed one.
  const std::vector<T>* forces() const { return held_.empty() ? nullptr : &forces_; }
  /// Not for a sliding joint, and nor is peak_force().
  const ContactMode& mode(std::size_t contact) const { return solver_.plain.state[places_[contact]].mode; }

  /// The largest change of a velocity that the latest project() made, over the contact's resting speed.
  double correction() const { return correction_; }
  /// In doubles: StepControl::error() of the latest advance().
  double error() const { return error_; }
  /// In doubles: the greatest size of a held contact's normal force in the stages of that advance.
  double peak_force(std::size_t contact) const { return peak_forces_[places_[contact]]; }

 private:
  void constrain() override;
  void forget_stages() override { first_forces_.clear(); }
  StageConstraint* if_any() { return all_.empty() ? nullptr : this; }
  void reset_modes();
  double gap_drift(const std::vector<Contact<T>>& contacts) const;
  double speed_drift(const std::vector<Contact<T>>& contacts) const;
  enum class Projection { done, rough, failed };
  bool project_from_last_stage();
  bool correct_repeatedly(bool always);
  /// Leaves alone a drift of up to `slack` times the least that counts.
  Projection correct(Problem<T>& problem, bool always, double slack);
  Problem<T>& pose_correction();
  void measure_velocities(Problem<T>& problem);
  bool correct_positions(Problem<T>& problem, bool moves);
  bool correct_velocities(Problem<T>& problem, bool moves);
  bool solve_correction(Problem<T>& problem);

  Island<T>& island_;
  ImpulseLaw<T>* law_ = nullptr;
  std::vector<HeldContact> held_;  ///< Those that are solved for.
  SlidingJoints<T> joints_;
  std::vector<std::size_t> places_;  ///< Of each contact, in one of those two.
  std::vector<HeldContact> all_;
  std::vector<ContactId> ids_;
  Problem<T>* problem_ = nullptr;
  ModeSolver<T> solver_, projector_;
  ModeSolver<T>* factored_ = nullptr;  ///< The one that has the factors for a correction, if any has.
  bool solved_ = true;
  double correction_ = 0, error_ = 0;

  std::vector<Vec3<T>> velocities_, directions_, first_slips_;
  std::vector<Vec3<T>> first_forces_, last_forces_;  ///< In world axes, at the stages of an advance.
  std::vector<T> forces_, amounts_;
  std::vector<Contact<T>> measured_;
  std::vector<double> peak_forces_;
};

}  // namespace saltus::inline engine
