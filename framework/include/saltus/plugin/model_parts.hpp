// The parts of a Model, each with one job. A model overrides only what it does; see model.hpp.
#pragma once

#include <limits>
#include <optional>
#include <saltus/plugin/loss.hpp>

namespace saltus {

class Learner;

/// A run of a model's velocities that its mass matrix couples: a body, a particle, a whole arm.
/// Two blocks are the same or do not overlap. A frame with an empty one is fixed.
struct Block {
  std::size_t first = 0, count = 0;
};

/// A frame of any model.
struct Anchor {
  std::size_t model = 0, frame = 0;
};

/// A state of any model.
struct StateId {
  std::size_t id = 0;
};

/// The state at one stage of the integrator, and the forces that all models share.
template <class T>
class Coupling {
 public:
  virtual ~Coupling() = default;
  virtual const Vector<T>& position(std::size_t model) = 0;
  virtual const Vector<T>& velocity(std::size_t model) = 0;
  virtual const Frame<T>& frame(Anchor anchor) = 0;

  /// Adds a force in world axes at the anchor's origin.
  virtual void pull(Anchor anchor, const Vec3<T>& force) = 0;
  /// Adds to a model's drive: the generalised force that its actuators are asked for.
  virtual void drive(std::size_t model, std::size_t index, const T& force) = 0;
  /// Says that the drive on one velocity falls by `coefficient` for each unit of it, so that the default integrator
  /// can take that damping implicitly. The force itself still goes through drive().
  virtual void damp(std::size_t model, std::size_t index, const T& coefficient) = 0;

  /// The generalised force that holds a model still against gravity.
  virtual void holding_force(std::size_t model, Vector<T>& out) = 0;
  /// The inverse mass matrix of a block, row by row.
  virtual void inverse_mass(std::size_t model, Block block, std::span<T> out) = 0;
  /// The trace of the anchor's inverse mass (1/kg), which bounds its acceleration under a unit force.
  virtual double mobility(Anchor anchor) = 0;
};

/// What accelerate() is given. The vectors after q have one number for each velocity, or none if nothing acts.
template <class T>
struct Motion {
  const Vector<T>& q;
  const Vector<T>& v;
  const Vector<T>& force;          ///< Generalised, from contacts and from other models' pulls.
  const Vector<T>& drive;          ///< From controllers; a model may limit it.
  const Vector<T>& drive_damping;  ///< What controllers declared by Coupling::damp().
  const Vector<T>& added_inertia;  ///< On the mass matrix's diagonal. Empty unless the model has damping().
};

/// The state at the end of a whole step, after the integrator and the contact model.
template <class T>
class Step {
 public:
  virtual ~Step() = default;
  virtual double length() const = 0;  ///< s
  /// As it was at the start of the step. For its own fields a model can use now(), which costs no copy.
  virtual const Vector<T>& before(StateId state) = 0;
  virtual const Vector<T>& now(StateId state) = 0;
  /// Replaces a state. `numbers` is left with unspecified contents.
  virtual void replace(StateId state, Vector<T>& numbers) = 0;
  virtual const Vector<T>& read(const Probe& probe) = 0;
};

/// How the state changes between events.
template <class T>
class EquationsOfMotion {
 public:
  virtual ~EquationsOfMotion() = default;

  /// May adjust or refuse the initial state.
  virtual void start(const Section& /*section*/, Vector<T>& /*q*/, Vector<T>& /*v*/) {}
  /// Sets `a`, which has its size. Gravity and the model's own forces belong here, damping too.
  virtual void accelerate(const Motion<T>& /*motion*/, Vector<T>& /*a*/) {}
  /// out = q moved for h at the velocity v. `out` has its size, and may be q.
  virtual void displace(Vector<T>& out, const Vector<T>& q, const T& h, const Vector<T>& v) { combine(out, q, h, v); }
  /// Sets `out` to minus the derivative of each velocity's force by that velocity: its own viscous damping, plus
  /// `drive_damping` where the drive is not limited. A model that returns true must heed `added_inertia` in
  /// accelerate(), and have solve_mass(). Without `drive_damping`, the answer is the same throughout a rollout.
  virtual bool damping(const Motion<T>& /*motion*/, Vector<T>& /*out*/) { return false; }
  /// The longest stable step (s) at this state, leaving out what damping() declares.
  virtual double longest_step(Coupling<T>& /*state*/) { return std::numeric_limits<double>::infinity(); }
  /// rad/s: the natural frequency of its fastest underdamped oscillation, whose phase a long step would lose.
  virtual double underdamped_frequency(Coupling<T>& /*state*/) { return 0.0; }
};

/// How a block of velocities answers a force. Override one of the two.
template <class T>
class MassMatrix {
 public:
  virtual ~MassMatrix() = default;

  /// For a small block: its inverse mass matrix, row by row.
  virtual void inverse_mass(Block /*block*/, const Vector<T>& /*q*/, std::span<const Frame<T>> /*frames*/,
                            std::span<T> /*out*/) {}
  /// For a large one: replaces each of the vectors in `x`, which may be none, by (M + diag(added_inertia))^-1 times
  /// it, and returns true. `added_inertia` is empty, or has one number for each velocity of the model.
  virtual bool solve_mass(Block /*block*/, const Vector<T>& /*q*/, const Vector<T>& /*added_inertia*/,
                          std::span<T> /*x*/) {
    return false;
  }
  /// The same for values alone, where a model can do that faster. `x` has the vectors eight at a time.
  virtual bool solve_mass_plainly(Block /*block*/, const Vector<T>& /*q*/, const Vector<T>& /*added_inertia*/,
                                  std::span<Lanes> /*x*/) {
    return false;
  }
};

/// The acceleration of a frame's origin and its angular acceleration, in world axes.
template <class T>
struct FrameAcceleration {
  Vec3<T> linear, angular;
};

/// How one velocity of a block moves a frame at unit rate: its origin, and its axes. Both in world axes.
template <class T>
struct JacobianColumn {
  std::size_t velocity = 0;  ///< Within the block.
  Vec3<T> linear, angular;
};

/// Where a model's frames and shapes are, and how its velocities move them.
template <class T>
class Kinematics {
 public:
  using Frames = std::span<const Frame<T>>;

  virtual ~Kinematics() = default;

  virtual void frames(const Vector<T>& /*q*/, const Vector<T>& /*v*/, std::span<Frame<T>> /*out*/) {}
  /// Each in its own frame. Called after prepare().
  virtual void shapes(std::span<Shape<T>> /*out*/) {}
  /// Sets `out`, one number for each velocity of the frame's block, to J^T times a force at the frame's origin and
  /// a torque, both in world axes.
  virtual void generalize(std::size_t /*frame*/, Frames /*frames*/, const Vec3<T>& /*force*/, const Vec3<T>& /*torque*/,
                          std::span<T> /*out*/) {}
  /// Where few velocities of a large block move a frame: appends their columns of J, and returns true.
  virtual bool jacobian(std::size_t /*frame*/, Frames /*frames*/, std::vector<JacobianColumn<T>>& /*out*/) {
    return false;
  }
  /// Sets each frame's acceleration while v is constant, dJ/dt v. Returns false, and sets nothing, if all are zero.
  virtual bool bias_accelerations(const Vector<T>& q, const Vector<T>& v, Frames frames,
                                  std::span<FrameAcceleration<T>> out) = 0;
};

/// A wrench on the body that carries a frame, and that body's spatial acceleration. Both are taken at the point of
/// space where the frame's origin is, which counts as a constant.
template <class T>
struct FrameLoad {
  std::size_t frame = 0;
  Vec3<T> force, torque;
  FrameAcceleration<T> acceleration;
};

/// What a tree of bodies has found in its latest accelerate(), for the constraints of that stage. With it, the
/// constrained acceleration is one block node.
template <class T>
class Articulation {
 public:
  virtual ~Articulation() = default;

  /// The values of Kinematics::jacobian().
  virtual void jacobian(std::size_t frame, std::vector<JacobianColumn<double>>& out) = 0;
  /// The value of a FrameLoad's acceleration while v is constant.
  virtual FrameAcceleration<double> bias(std::size_t frame) = 0;
  /// In reverse mode: accelerates again, under the loads and a generalised force besides, and sets their accelerations.
  /// The motion's q, v and added inertia are that call's.
  virtual void accelerate(const Motion<T>& motion, std::span<FrameLoad<T>> loads, Vector<T>& a) = 0;
};

/// What ModelSetup::join() holds together: a point in each of two frames.
template <class T>
struct Join {
  Vec3<T> first, second;
  /// Of a weld: the second frame's axes, in the first's. Default: as the scene starts.
  std::optional<Mat3<T>> rotation;
};

/// An entry of a row's Jacobian.
struct RowEntry {
  std::size_t velocity = 0;  ///< Within the block.
  double coefficient = 0;
};

/// Constraints that are not between shapes.
template <class T>
class ConstraintRows {
 public:
  virtual ~ConstraintRows() = default;

  /// Returns a row's gap, or a bounded row's bound, and sets `jacobian`, which starts as zeros, so that the row's
  /// rate is jacobian . (the block's velocities).
  virtual T row(std::size_t /*row*/, const Vector<T>& /*q*/, std::span<T> /*jacobian*/) { return T(0.0); }
  /// Where a row's Jacobian is constant: its entries that are not zero. row() may then get an empty `jacobian`.
  virtual std::span<const RowEntry> row_entries(std::size_t /*row*/) const { return {}; }
  /// The derivative of that rate by time while v is constant; zero if `jacobian` is constant.
  virtual T row_bias(std::size_t /*row*/, const Vector<T>& /*q*/, const Vector<T>& /*v*/) { return T(0.0); }
  /// Asked after prepare(): false skips the row in this rollout. Mind Tensor::varied.
  virtual bool row_acts(std::size_t /*row*/) const { return true; }
  /// One for each call of ModelSetup::join(). Called after prepare().
  virtual void joins(std::span<Join<T>> /*out*/) {}
};

/// What a model does beside its own motion.
template <class T>
class Influence {
 public:
  virtual ~Influence() = default;

  /// Pulls on or drives other models. All models exert before any accelerates.
  virtual void exert(Coupling<T>& /*coupling*/) {}
  /// Changes state after each whole step.
  virtual void step(Step<T>& /*step*/) {}
  /// What `train` drives, if this model learns. Asked of the instance for doubles.
  virtual Learner* learner() { return nullptr; }
};

/// What can be read of a model at any state.
template <class T>
class Observables {
 public:
  virtual ~Observables() = default;

  /// J, kinetic and potential.
  virtual T energy(const Vector<T>& /*q*/, const Vector<T>& /*v*/, Coupling<T>& /*others*/) { return T(0.0); }
  /// The generalised force that holds it still against gravity.
  virtual void holding_force(const Vector<T>& /*q*/, Vector<T>& /*out*/) {}
  /// For a model with joints: the torque of its actuators and controllers, after all limits. `out` has its size.
  virtual void applied_torque(const Motion<T>& /*motion*/, Vector<T>& /*out*/) {}
  virtual void observe(std::size_t /*result*/, const Vector<T>& /*q*/, const Vector<T>& /*v*/, Vector<T>& /*out*/) {}
};

}  // namespace saltus
