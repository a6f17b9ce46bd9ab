// A Model owns part of the state. Each [body.NAME] and [model.NAME] is one instance. It may do any of:
//
//   move     It has positions q and velocities v, and gives accelerations; the integrator does the rest.
//   touch    It has frames with shapes, or rows without (joint limits); the contact model does the rest.
//   pull     It exerts forces on other models, as a spring or a servo does.
//   step     It changes state once after each whole step, as a fluid or a network does.
//
// Override only what the model does. Keep nothing between calls but scratch space: the core retries steps,
// and replays them out of order. plugins/model/rigid is an example.
#pragma once

#include <limits>
#include <saltus/plugin/kernel.hpp>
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

enum class RowKind {
  one_sided,  ///< Keeps a gap from going negative, as a joint limit does.
  bounded,    ///< Keeps a rate at zero with a force up to some bound, as dry friction does.
};

/// Another model, as seen by one that drives or corrects it.
struct ModelInfo {
  std::size_t id = 0;
  std::string name;
  std::size_t position_count = 0, velocity_count = 0;
  std::vector<StateId> states;
  std::vector<Probe> state_probes;  ///< In the order of `states`.
  std::vector<Probe> signal_probes;
};

template <class T>
class ModelSetup : public Setup<T> {
 public:
  virtual std::size_t id() const = 0;
  /// In the world frame. The reference stays valid, and holds each rollout's value.
  virtual const Vec3<T>& gravity() const = 0;

  /// Appends parameters, whose shapes are settled, to q and to v, starting at their values.
  /// A quaternion is normalised first.
  virtual void coordinates(Tensor<T>& position, Tensor<T>& velocity) = 0;
  /// A state that only step() changes, starting at the parameter's value.
  virtual StateId field(Tensor<T>& initial, bool conserved = false) = 0;
  /// Has step() called after each whole step. `fixed_frame_time` says that the model has no limit as the step
  /// shrinks. Steps are then never split for a loss's instants.
  virtual void steps_itself(bool fixed_frame_time) = 0;

  /// Adds a frame and returns its index. A named one can be an anchor (`arm.hand`), can be named in a pair, and
  /// has the results `position` and `velocity`. The name "." is the model itself as an anchor.
  virtual std::size_t frame(Block block, std::string_view name = {}) = 0;
  /// Adds a shape; shapes() gives them in this order.
  virtual void shape(std::size_t frame) = 0;
  /// Lets the shapes on two of its own frames collide. By default none do.
  virtual void collide(std::size_t frame, std::size_t other_frame) = 0;
  /// Adds a contact row; row() gives them in this order. `name` appears in impacts, as in "elbow".
  virtual void row(RowKind kind, Block block, std::string_view name) = 0;
  /// Adds a result; observe() gives them in this order.
  virtual void result(std::string_view key, const Extents& shape, const Spec& spec) = 0;
  /// A line to draw in pictures, such as a spring.
  virtual void line(Anchor from, Anchor to) = 0;

  /// Resolves the body, point or link that `name` holds, and has exert() called.
  virtual Anchor anchor(const Node& name) = 0;
  /// Where an anchor is in the scene as read.
  virtual Vec3<double> initial_position(Anchor anchor) = 0;
  /// Resolves the model that the key (such as `of`) names, and has exert() called.
  virtual ModelInfo other(std::string_view key) = 0;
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

  /// The generalised force that holds a model still against gravity.
  virtual void holding_force(std::size_t model, Vector<T>& out) = 0;
  /// The inverse mass matrix of a block, row by row.
  virtual void inverse_mass(std::size_t model, Block block, std::span<T> out) = 0;
  /// The trace of the anchor's inverse mass (1/kg), which bounds its acceleration under a unit force.
  virtual double mobility(Anchor anchor) = 0;
};

/// What accelerate() is given. `force` and `drive` have one number for each velocity, or none if nothing acts.
template <class T>
struct Motion {
  const Vector<T>& q;
  const Vector<T>& v;
  const Vector<T>& force;  ///< Generalised, from contacts and from other models' pulls.
  const Vector<T>& drive;  ///< From controllers; a model may limit it.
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

template <class T>
class Model : public Plugin<T> {
 public:
  using Frames = std::span<const Frame<T>>;

  virtual void build(ModelSetup<T>& setup) = 0;

  // Moving.
  /// May adjust or refuse the initial state.
  virtual void start(const Section& /*section*/, Vector<T>& /*q*/, Vector<T>& /*v*/) {}
  /// Sets `a`, which has its size. Gravity and the model's own forces belong here.
  virtual void accelerate(const Motion<T>& /*motion*/, Vector<T>& /*a*/) {}
  /// out = q moved for h at the velocity v. `out` has its size, and may be q.
  virtual void displace(Vector<T>& out, const Vector<T>& q, const T& h, const Vector<T>& v) { combine(out, q, h, v); }
  virtual void holding_force(const Vector<T>& /*q*/, Vector<T>& /*out*/) {}
  /// J, kinetic and potential.
  virtual T energy(const Vector<T>& /*q*/, const Vector<T>& /*v*/, Coupling<T>& /*others*/) { return T(0.0); }
  /// The longest stable step (s) at the initial state. The core tells the user how many steps would do.
  virtual double longest_step(Coupling<T>& /*state*/) { return std::numeric_limits<double>::infinity(); }
  virtual void observe(std::size_t /*result*/, const Vector<T>& /*q*/, const Vector<T>& /*v*/, Vector<T>& /*out*/) {}

  // Touching.
  virtual void frames(const Vector<T>& /*q*/, const Vector<T>& /*v*/, std::span<Frame<T>> /*out*/) {}
  /// Each in its own frame. Called after prepare().
  virtual void shapes(std::span<Shape<T>> /*out*/) {}
  /// Sets `out`, one number for each velocity of the frame's block, to J^T times a force at the frame's origin and
  /// a torque, both in world axes.
  virtual void generalize(std::size_t /*frame*/, Frames /*frames*/, const Vec3<T>& /*force*/, const Vec3<T>& /*torque*/,
                          std::span<T> /*out*/) {}
  /// The inverse of the block's mass matrix, row by row.
  virtual void inverse_mass(Block /*block*/, const Vector<T>& /*q*/, Frames /*frames*/, std::span<T> /*out*/) {}
  /// Returns a one-sided row's gap or a bounded row's bound, and sets `jacobian`, which starts as zeros, so that
  /// the row's rate is jacobian . (the block's velocities).
  virtual T row(std::size_t /*row*/, const Vector<T>& /*q*/, std::span<T> /*jacobian*/) { return T(0.0); }
  /// Asked after prepare(): false skips the row in this rollout. Mind Tensor::varied.
  virtual bool row_acts(std::size_t /*row*/) const { return true; }

  // Pulling. All models exert before any accelerates.
  virtual void exert(Coupling<T>& /*coupling*/) {}

  // Stepping.
  virtual void step(Step<T>& /*step*/) {}
  /// What `train` drives, if this model learns. Asked of the instance for doubles.
  virtual Learner* learner() { return nullptr; }
};

}  // namespace saltus
