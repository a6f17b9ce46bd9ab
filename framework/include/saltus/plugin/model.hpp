// A Model owns part of the state. Each [body.NAME] and [model.NAME] is one instance. It may do any of:
//
//   move     It has positions q and velocities v, and gives accelerations; the integrator does the rest.
//   touch    It has frames with shapes, or rows without (joint limits); the contact model does the rest.
//   pull     It exerts forces on other models, as a spring or a servo does.
//   step     It changes state once after each whole step, as a fluid or a network does.
//
// model_parts.hpp has the members for each. Keep nothing between calls but scratch space: the core retries steps,
// and replays them out of order. plugins/model/rigid is an example.
#pragma once

#include <saltus/plugin/kernel.hpp>
#include <saltus/plugin/model_parts.hpp>

namespace saltus {

enum class RowKind {
  one_sided,  ///< Keeps a gap from going negative, as a joint limit does.
  bounded,    ///< Keeps a rate at zero with a force up to some bound, as dry friction does.
  equality,   ///< Keeps a gap at zero.
};

/// A joint of a model, and where its numbers start in q and in v.
struct JointInfo {
  enum class Kind { hinge, slide, ball, free };

  std::string name;
  Kind kind = Kind::hinge;
  std::size_t position = 0, velocity = 0;
  Block block;

  std::size_t position_count() const { return kind == Kind::free ? 7 : kind == Kind::ball ? 4 : 1; }
  std::size_t velocity_count() const { return kind == Kind::free ? 6 : kind == Kind::ball ? 3 : 1; }
};

/// A shape's collision filter and friction, as in MuJoCo, by whose rules those of two shapes are mixed.
/// What the scene sets overrides the friction. The default is that of a shape without any.
struct ContactProperties {
  std::uint32_t type = ~0U, affinity = ~0U;  ///< Two shapes collide if the type of one meets the affinity of the other.
  int priority = 0;
  int dimensions = 3;  ///< 1: no friction acts; 3: sliding friction; 4: and spinning; 6: and rolling.
  double friction = 0, spinning_friction = 0, rolling_friction = 0;
};

/// What a model's file gives to a scene that does not set it.
struct WorldDefaults {
  std::optional<Vec3<double>> gravity;
  std::optional<double> step;
};

/// Another model, as seen by one that drives or corrects it.
struct ModelInfo {
  std::size_t id = 0;
  std::string name;
  std::size_t position_count = 0, velocity_count = 0;
  std::vector<StateId> states;
  std::vector<Probe> state_probes;  ///< In the order of `states`.
  std::vector<Probe> signal_probes;
  std::vector<JointInfo> joints;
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
  /// Declares a joint, after coordinates(). Its name then indexes q and v, and servos can drive it.
  virtual void joint(const JointInfo& joint) = 0;
  /// A state that only step() changes, starting at the parameter's value.
  virtual StateId field(Tensor<T>& initial, bool conserved = false) = 0;
  /// Has step() called after each whole step. `fixed_frame_time` says that the model has no limit as the step
  /// shrinks. Steps are then never split for a loss's instants.
  virtual void steps_itself(bool fixed_frame_time) = 0;

  /// Adds a frame and returns its index. A named one can be an anchor (`arm.hand`), can be named in a pair, and
  /// has the results `position` and `velocity`. The name "." is the model itself as an anchor.
  virtual std::size_t frame(Block block, std::string_view name = {}) = 0;
  /// Says that the model's coordinates move a frame whose block is empty, as they do a conveyor belt's.
  virtual void drive_frame(std::size_t frame) = 0;
  /// Adds a shape; shapes() gives them in this order.
  virtual void shape(std::size_t frame) = 0;
  /// Gives the shape that was added last a filter and a friction of its own.
  virtual void contact_properties(const ContactProperties& properties) = 0;
  /// Lets two of its own shapes, by the order of adding, collide with this friction, whatever their filters say.
  virtual void pair(std::size_t shape, std::size_t other_shape, const ContactProperties& properties) = 0;
  /// Says that shapes are missing: an error at the key if the scene has anything for them to touch, else a warning.
  virtual void lack_shapes(std::string_view key, std::string_view message) = 0;
  /// Gives a named frame the result `contact_force`.
  virtual void report_contact_force(std::size_t frame) = 0;
  /// Lets the shapes on two of its own frames collide. By default none do.
  virtual void collide(std::size_t frame, std::size_t other_frame) = 0;
  /// Adds a contact row; row() gives them in this order. `name` appears in impacts, as in "elbow".
  /// `size` is the scale of its gap, in the gap's unit; tolerances follow it.
  virtual void row(RowKind kind, Block block, std::string_view name, double size = 1.0) = 0;
  /// Holds a point of each frame together, and for a weld their axes too; joins() gives the points in this order.
  /// Without a second frame it is the world. `size` (m) is the scale of the mechanism.
  virtual void join(Anchor first, std::optional<Anchor> second, bool weld, std::string_view name, double size) = 0;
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

template <class T>
class Model : public Plugin<T>,
              public EquationsOfMotion<T>,
              public MassMatrix<T>,
              public Kinematics<T>,
              public ConstraintRows<T>,
              public Influence<T>,
              public Observables<T> {
 public:
  /// Asked between declare() and build(), when the options have their values, but step and dimension are unknown.
  virtual WorldDefaults world_defaults(Setup<T>& /*setup*/) { return {}; }
  virtual void build(ModelSetup<T>& setup) = 0;

  /// Null if it has none. Asked after prepare().
  virtual Articulation<T>* articulation() { return nullptr; }

  /// By a central difference of frames(). A model that knows them is faster and exact.
  bool bias_accelerations(const Vector<T>& q, const Vector<T>& v, std::span<const Frame<T>> frames,
                          std::span<FrameAcceleration<T>> out) override {
    double fastest = 0;
    for (std::size_t i = 0; i < v.size(); ++i) fastest = std::max(fastest, std::abs(value(v[i])));
    if (fastest == 0.0) return false;
    const double spacing = 1e-5 / fastest;
    std::fill(out.begin(), out.end(), FrameAcceleration<T>{});
    displaced_.resize(q.size());
    displaced_frames_.resize(frames.size());
    for (const double time : {-spacing, spacing}) {
      this->displace(displaced_, q, T(time), v);
      this->frames(displaced_, v, displaced_frames_);
      for (std::size_t i = 0; i < out.size(); ++i) {
        out[i].linear += (displaced_frames_[i].velocity - frames[i].velocity) / (2.0 * time);
        out[i].angular += (displaced_frames_[i].spin - frames[i].spin) / (2.0 * time);
      }
    }
    return true;
  }

 private:
  Vector<T> displaced_;
  std::vector<Frame<T>> displaced_frames_;
};

}  // namespace saltus
