// A scene's plugins, instantiated for one scalar and built, with the vectors that hold their state.
#pragma once

#include <saltus/plugin/contact_model.hpp>
#include <saltus/plugin/integrator.hpp>

#include "scene/binder.hpp"
#include "scene/core_tables.hpp"
#include "scene/sampling.hpp"
#include "scene/topology.hpp"

namespace saltus::inline scene {

/// A part's contact results: its mean force over the last step, then the time and the impulse of its latest impact.
inline constexpr std::size_t tally_time = 3, tally_impulse = 4, tally_size = 5;

/// The state and the scratch vectors that Dynamics offers.
inline constexpr std::size_t position_handles = 4, rate_handles = 10;
/// The core has these of its own after them.
inline constexpr std::size_t own_positions = 1, own_rates = 2;

template <class T>
struct Part : PartInfo {
  std::unique_ptr<Model<T>> model;
  const Section* section = nullptr;

  /// Indexed by the integrator's handles; the state is q[0] and v[0].
  std::array<Vector<T>, position_handles + own_positions> q;
  std::array<Vector<T>, rate_handles + own_rates> v;
  Vector<T> held, force, drive;                     ///< Generalised forces; empty where none acts.
  Vector<T> drive_damping, damping, added_inertia;  ///< Likewise; see Motion.
  Vector<T> acceleration;                           ///< While constraint forces are added to it.
  Vector<T> tally;

  /// The contact model's slots, then the event search's, then the start of the step.
  struct Saved {
    Vector<T> q, v;
  };
  std::array<Saved, World<T>::slots + 2> saved;

  std::vector<Shape<T>> shapes;  ///< Each in its frame.
  std::vector<Join<T>> join_points;
  /// Grows whenever the state changes, so that what was derived from it can be reused until then.
  std::uint64_t stamp = 1;

  /// At the current state.
  const std::vector<Frame<T>>& frames() {
    if (frames_stamp_ != stamp) {
      frames_.resize(frame_infos.size());
      model->frames(q[0], v[0], frames_);
      frames_stamp_ = stamp;
    }
    return frames_;
  }

  /// `force`, ready to be added to.
  Vector<T>& stage_force() {
    if (force.empty()) force = held;
    if (force.empty()) force.reset(velocity_count);
    return force;
  }

  void save(std::size_t slot) {
    saved[slot].q = q[0];
    saved[slot].v = v[0];
  }
  void restore(std::size_t slot) {
    q[0] = saved[slot].q;
    v[0] = saved[slot].v;
    ++stamp;
  }

 private:
  std::vector<Frame<T>> frames_;
  std::uint64_t frames_stamp_ = 0;
};

template <class T>
struct LossPart {
  std::unique_ptr<Loss<T>> loss;
  const Section* section = nullptr;
  std::string label;
  T weight{};
  Tensor<T> weights;  ///< One for each square of an instant, if the scene lists them; `weight` is then 1.
  Schedule schedule;
  bool is_constraint = false;
};

template <class T>
struct Field {
  std::size_t part = 0, entry = 0;
  Vector<T> now;
};

/// A contact plugin as the law of some pairs.
template <class T>
struct Law {
  ContactModel<T>* plugin = nullptr;
  std::string label;  ///< Empty if it is the scene's contact model itself.
  ImpulseLaw<T>* hard = nullptr;
  ForceLaw<T>* soft = nullptr;  ///< Only where the engine applies it, under a model that locates events.
  bool remembers = false, is_anisotropic = false;
};

template <class T>
class Assembly {
 public:
  /// Reads and checks the whole scene. `source` must outlive it. Throws InputError.
  explicit Assembly(const SceneSource& source);
  Assembly(const Assembly&) = delete;
  Assembly& operator=(const Assembly&) = delete;

  /// Writes the scene's numbers into the plugins' members, as constants.
  void load(const Changes& changes);
  /// Lets the plugins derive from their members, and sets the initial state.
  void prepare();
  void prepare(Part<T>& part);

  const Schema& schema() const { return reading.schema; }
  std::size_t dimension() const { return reading.dimension; }
  double step_length() const { return reading.duration / static_cast<double>(reading.steps); }
  const Material<T>& material(std::size_t surface, std::size_t other) const {
    const int rule = topology.rule(surface, other);
    return rule == Topology::no_rule ? common.material : pairs[rule].material;
  }
  Material<T> material_between(std::size_t shape, std::size_t other) const {
    const ShapeInfo &a = topology.shapes[shape], &b = topology.shapes[other];
    if (a.properties == nullptr && b.properties == nullptr) return material(a.surface, b.surface);
    return material_over(topology.properties_between(shape, other), topology.rule(a.surface, b.surface));
  }
  const Law<T>& law_of(const ContactId& id) const { return laws.size() == 1 ? laws[0] : laws[pair_law(id)]; }
  /// m: the widest gap across which anything acts.
  double margin() const;

  Reading reading;
  std::vector<Binding<T>> bindings;
  Timeline timeline;
  Topology topology;

  Vec3<T> gravity;
  MaterialKeys<T> common;
  std::deque<Pair<T>> pairs;
  std::deque<Part<T>> parts;
  std::deque<LossPart<T>> losses;
  std::deque<Field<T>> fields;
  std::vector<Selection> probes;
  std::vector<std::size_t> stepping;  ///< The parts that step themselves, each after those that it reads.
  bool fixed_frame_time = false;

  std::unique_ptr<Integrator<T>> integrator;
  ContactModel<T>* contact = nullptr;
  std::vector<Law<T>> laws;  ///< The scene's, and then those of pairs.
  bool has_soft_laws = false;
  std::string integrator_label, contact_label;

  /// The integrator and the contact models in use, with their tables.
  std::vector<std::pair<Plugin<T>*, const Section*>> prepared;
  std::vector<std::unique_ptr<ContactModel<T>>> contact_models;
  std::vector<std::unique_ptr<BinderBase>> binders;

 private:
  std::size_t pair_law(const ContactId& id) const;
  /// What the scene sets, and for the rest what a model's file does.
  Material<T> material_over(const ContactProperties& own, int rule) const;
};

}  // namespace saltus::inline scene
