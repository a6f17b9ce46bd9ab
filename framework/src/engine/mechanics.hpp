// Motion without contact, for any set of parts that forces do not tie to others.
#pragma once

#include "engine/blame.hpp"
#include "engine/contact_memory.hpp"

namespace saltus::inline engine {

template <class Handle, std::size_t count>
std::size_t checked_handle(Handle handle) {
  const auto index = static_cast<std::size_t>(handle);
  if (index >= count) throw JobError("it uses more scratch vectors than Dynamics has");
  return index;
}
inline constexpr auto position_index = checked_handle<Position, position_handles>;
inline constexpr auto rate_index = checked_handle<Rate, rate_handles>;

template <class T>
using Parts = std::vector<Part<T>*>;

/// Adds constraint forces to the parts' `acceleration`. The stage of the integrator is then their current state.
class StageConstraint {
 public:
  virtual ~StageConstraint() = default;
  virtual void constrain() = 0;
  /// The stages so far were trials of an implicit solve.
  virtual void forget_stages() = 0;
};

/// The same for forces, which it adds to the parts' `force` before they accelerate.
class StageForces {
 public:
  virtual ~StageForces() = default;
  virtual void exert() = 0;
  virtual void forget_stages() = 0;
};

template <class T>
class Mechanics final : public Dynamics<T>, public Coupling<T> {
 public:
  Mechanics(Assembly<T>& assembly, Blame& blame);

  /// An island's, while it steps.
  StageForces* stage_forces = nullptr;
  ContactMemory<T> memory;

  /// At the start of a rollout: sets the parts' `damping`, and learns which have any.
  void find_damping(const Parts<T>& parts);

  /// Runs the integrator on the parts. `friction` reads each stage through this Coupling.
  void advance(const Parts<T>& parts, const T& h, StageConstraint* constraint = nullptr,
               StageForces* friction = nullptr);
  void coast(const Parts<T>& parts, const T& h);
  void kick(const Parts<T>& parts, const T& h);
  /// Sets the parts' `acceleration` at the current state.
  void accelerate_now(const Parts<T>& parts, StageConstraint* constraint = nullptr, StageForces* friction = nullptr);
  /// After that: moves the state along its rate, for a time that has only a derivative.
  void shift(const Parts<T>& parts, const T& time);
  /// The current state as a Coupling, outside any step.
  Coupling<T>& at_current_state();

  /// What the integrator gave estimate_error() in the latest advance; h is zero if it gave nothing.
  struct ErrorEstimate {
    std::size_t first = 0, last = 0;
    double h = 0;
  };
  const ErrorEstimate& error_estimate() const { return estimate_; }
  /// In doubles: at the last stage of the latest advance, before its constraint; empty if it had none.
  std::span<const double> free_acceleration(const Part<T>& part) const {
    return was_constrained_ ? std::span<const double>(free_accelerations_[part.id]) : std::span<const double>();
  }

  /// Whether the latest advance has left the positions at its last stage, but for each part's damped_shift().
  bool ends_at_last_stage() const { return displacements_ <= 1; }
  /// As a velocity over unit time. Null if there was none.
  const Vector<T>* damped_shift(const Part<T>& part) const {
    return displacements_ == 1 && is_damped_[part.id] != 0 ? &damped_shifts_[part.id] : nullptr;
  }

  void accelerate(Rate out, Position at, Rate moving) override;
  void accelerate_implicitly(Rate out, Position at, Rate moving, const T& lead, const T& shift, Rate along) override;
  void multiply_jacobian(Rate out, Position at, Rate moving, const T& lead, Rate along) override;
  void solve(Rate x, Rate residual, const std::function<void()>& evaluate) override;
  void estimate_error(Rate first, Rate last, const T& h) override;
  void combine(Rate out, Rate x, const T& s, Rate y) override;
  void displace(Position out, Position from, const T& h, Rate velocity) override;
  void displace_damped(const T& s, Rate x, Rate y) override;

  const Vector<T>& position(std::size_t model) override { return assembly_.parts[model].q[at_]; }
  const Vector<T>& velocity(std::size_t model) override { return assembly_.parts[model].v[moving_]; }
  const Frame<T>& frame(Anchor anchor) override { return frames(assembly_.parts[anchor.model])[anchor.frame]; }
  void pull(Anchor anchor, const Vec3<T>& force) override;
  void drive(std::size_t model, std::size_t index, const T& force) override;
  void damp(std::size_t model, std::size_t index, const T& coefficient) override;
  void holding_force(std::size_t model, Vector<T>& out) override;
  void inverse_mass(std::size_t model, Block block, std::span<T> out) override;
  double mobility(Anchor anchor) override;

 private:
  struct StageFrames {
    std::uint64_t stage = 0;
    std::vector<Frame<T>> frames;
  };

  Motion<T> motion_of(const Part<T>& part) const {
    return {part.q[at_], part.v[moving_],    part.force.empty() ? part.held : part.force,
            part.drive,  part.drive_damping, part.added_inertia};
  }
  // These take checked handles, and the core's own.
  [[gnu::flatten]] void accelerate_at(std::size_t out, std::size_t at, std::size_t moving);
  [[gnu::flatten]] void combine_rates(std::size_t result, std::size_t first, const T& s, std::size_t second);
  void displace_from(std::size_t result, std::size_t start, const T& h, std::size_t rate);
  void accelerate_damped(std::size_t out, std::size_t at, std::size_t moving, const T& lead, const T& shift,
                         std::size_t along);
  void start_stage(std::size_t out, std::size_t at, std::size_t moving);
  /// Makes the stage the current state, or undoes that.
  [[gnu::noinline]] void exchange_states();
  /// Calls visit(vector) for each part's, and then for the memory's.
  template <class Visit>
  void for_rates(std::size_t handle, Visit visit) {
    for (Part<T>* part : *parts_) visit(part->v[handle]);
    if (!memory.empty()) visit(memory.v[handle]);
  }
  double largest_rate(std::size_t handle);
  double largest_position(std::size_t handle) const;
  void finish_stage(std::size_t result);
  [[gnu::noinline]] void constrain_stage(std::size_t result);
  void update_damping(Part<T>& part);
  [[gnu::noinline]] void exert_all();
  const std::vector<Frame<T>>& frames(Part<T>& part);

  Assembly<T>& assembly_;
  Blame& blame_;
  bool any_exerts_ = false, any_damped_ = false, was_constrained_ = false;
  std::vector<char> is_damped_;
  StageConstraint* constraint_ = nullptr;
  StageForces* friction_ = nullptr;
  ErrorEstimate estimate_;
  std::vector<std::vector<double>> free_accelerations_;
  Vector<T> difference_;
  std::vector<Vector<T>> damped_shifts_;
  int displacements_ = 0;  ///< Of q since the latest stage: one for a damped shift, and two for any other.
  const Parts<T>* parts_ = nullptr;
  std::size_t at_ = 0, moving_ = 0;
  std::uint64_t stage_ = 0;
  std::vector<StageFrames> stage_frames_;
  std::vector<T> generalized_, inverse_mass_;
};

}  // namespace saltus::inline engine
