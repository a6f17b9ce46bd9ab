#include "multibody/multibody.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stable_step.hpp>

#include "multibody/joint_state.hpp"

namespace saltus::multibody {

template <class T>
void Multibody<T>::declare_keys(Parameters<T>& p, bool with_control) {
  links_.declare(p);
  p.option(order_, "joints", "the moving joints' names; default: the file's order");
  p.option(locked_, "locked", "joints held still, as { finger = 0.02 }");
  p.add(position_, "position", {.unit = "rad or m", .help = "default: the file's, or the allowed value nearest zero"});
  p.add(velocity_, "velocity", {.initial = 0, .unit = "rad/s or m/s"});
  forces_.declare(p, with_control);
  rows_.declare(p);
  p.add(armature_.key, "armature", {.unit = "kg m^2 or kg", .range = non_negative, .help = "rotor inertia"});
  p.option(equations_.mechanism.simplified, "simplified", "true: a diagonal mass matrix and no Coriolis terms");
  shapes_.declare(p);
}

template <class T>
void Multibody<T>::build_from(ModelSetup<T>& setup, std::shared_ptr<const Robot> robot, std::string file_key,
                              const Keyframe* keyframe) {
  robot_ = std::move(robot);
  file_key_ = std::move(file_key);
  tree_ = grow_tree(*robot_, order_, locked_, !robot_->collision_rules || equations_.mechanism.simplified);
  for (const std::string& warning : robot_->warnings) setup.warn(warning);
  for (const std::string& warning : tree_.warnings) setup.warn(warning);
  id_ = setup.id();
  gravity_ = &setup.gravity();
  is_lifted_ = std::ranges::any_of(robot_->links, [](const Link& link) { return link.gravity_compensation != 0.0; });

  links_.build(setup, *robot_, tree_, locked_);
  build_state(setup, keyframe);
  forces_.build(setup, *robot_, tree_, keyframe != nullptr ? keyframe->control : std::vector<double>{});
  armature_.build(setup, tree_, [&](const Coordinate& joint) { return robot_->joints[joint.joint].armature; });
  link_frames_.build(setup, *robot_, tree_, links_, frames_);
  shapes_.build(setup, *robot_, tree_, links_, link_frames_, file_key_);
  rows_.build(setup, *robot_, tree_);
  build_closures(setup);
  build_results(setup);
}

template <class T>
void Multibody<T>::build_state(ModelSetup<T>& setup, const Keyframe* keyframe) {
  const Pose<double> base{value(links_.rest(0).rotation), value(links_.rest(0).position)};
  const auto settle = [&](const char* key, Tensor<T>& member, const Array& of_file, auto count) {
    if (!member.given) return setup.assign(member, of_file);
    if (member.shape == of_file.shape) return;
    std::vector<std::string> names;
    for (const Coordinate& joint : tree_.coordinates)
      names.push_back((joint.*count)() == 1 ? joint.name
                                            : fmt::format("{} ({} numbers)", joint.name, (joint.*count)()));
    setup.fail(key, fmt::format("needs a list of {} numbers, for the moving joints: {}", of_file.size(),
                                fmt::join(names, ", ")));
  };
  settle("position", position_, default_position(*robot_, tree_, keyframe, base, rows_.has_limits()),
         &JointInfo::position_count);
  settle("velocity", velocity_, default_velocity(tree_, keyframe, base), &JointInfo::velocity_count);
  setup.coordinates(position_, velocity_);
  for (const Coordinate& joint : tree_.coordinates) {
    setup.joint(joint);
    if (joint.kind == JointInfo::Kind::hinge && !joint.limits.is_bounded())
      setup.set_periodic(position_, joint.position);
  }
}

template <class T>
void Multibody<T>::build_closures(ModelSetup<T>& setup) {
  for (const Closure& closure : robot_->closures) {
    if (tree_.body_of_link[closure.first] == tree_.body_of_link[closure.second]) continue;
    closures_.push_back(&closure);
    const double lever = std::max(norm(closure.join.first), closure.second == 0 ? 0.0 : norm(closure.join.second));
    setup.join({id_, closure.first}, Anchor{id_, closure.second}, closure.join.rotation.has_value(), closure.name,
               lever > 0.0 ? lever : 1.0);
  }
}

/// The centre of mass, and then the orientation and the angular velocity of each link and site.
template <class T>
void Multibody<T>::build_results(ModelSetup<T>& setup) {
  const bool planar = setup.dimension() == 2;
  setup.result("center_of_mass", {setup.dimension()}, {.unit = "m", .layout = Layout::spatial});
  for (const auto& [name, frame] : link_frames_.oriented()) {
    setup.result(name + ".orientation", planar ? Extents{} : Extents{4},
                 {.layout = planar ? Layout::angle : Layout::quaternion});
    setup.result(name + ".angular_velocity", planar ? Extents{} : Extents{3},
                 {.unit = "rad/s", .layout = planar ? Layout::plain : Layout::spatial});
  }
}

template <class T>
void Multibody<T>::prepare(const Section& section) {
  using Masses = typename Links<T>::Masses;
  links_.prepare(section);
  const auto prepare_equations = [&](Equations<T>& equations, Masses masses) {
    Mechanism<T>& mechanism = equations.mechanism;
    mechanism.tree = &tree_;
    links_.make_segments(masses, mechanism.segments);
    mechanism.gravity = *gravity_;
    mechanism.armature.resize(tree_.velocity_count);
    for (std::size_t k = 0; k < tree_.velocity_count; ++k) mechanism.armature[k] = armature_[k];
    equations.prepare();
  };
  prepare_equations(equations_, Masses::scene);
  if (is_lifted_) prepare_equations(lifted_, Masses::lifted);
  has_nominal_masses_ = links_.has_nominal_masses();
  if (!has_nominal_masses_) prepare_equations(nominal_, Masses::nominal);
  link_frames_.prepare(frames_);
  frames_.prepare(equations_.mechanism, equations_.plain_mechanism());
  articulation_.prepare();
  shapes_.prepare(section);
  forces_.prepare();

  step_ = section.step();
  safe_step_ = unbounded;
  for (std::size_t k = 0; k < tree_.velocity_count; ++k) {
    const double stiffness = forces_.stiffness()[k];
    if (stiffness == 0.0) continue;
    safe_step_ = std::min(safe_step_, std::max(step_of_damped_spring(stiffness, forces_.least_damping(k)),
                                               2.0 * std::sqrt(value(armature_[k]) / stiffness)));
  }
}

template <class T>
void Multibody<T>::start(const Section& section, Vector<T>& q, Vector<T>& /*v*/) {
  normalize_quaternions(section, tree_, q);
  if constexpr (!is_differentiated<T>) {
    // Published robots start far outside their limits, and the engine moves them in.
    if (rows_.has_limits() && !robot_->root_is_world) check_limits(section, tree_, q);
    check_mass(section, q);
  }
}

/// The mass matrix is positive definite if all its pivots are above rounding.
template <class T>
void Multibody<T>::check_mass(const Section& section, const Vector<T>& q) {
  const Factors<T>& factors = equations_.at(q).factor();
  std::size_t culprit = none;
  for (const Group& group : tree_.groups) {
    double rounding = 0;
    for (std::size_t i = group.first_body; i < group.end_body; ++i)
      rounding += 1e-15 * norm(value(factors.inertias[i].rotational.diagonal));
    for (std::size_t k = group.block.first; k < group.block.first + group.block.count; ++k) {
      const double pivot = 1.0 / value(factors.inverse_pivots[k]);
      if (pivot <= rounding || (std::isnan(pivot) && culprit == none)) culprit = k;  // NaN only follows from another.
    }
  }
  if (culprit == none) return;
  section.fail(file_key_, fmt::format("the joint '{}' moves no inertia of its own; give the links beyond it a positive "
                                      "mass and inertia, or set `armature`, or lock the joint",
                                      tree_.coordinates[tree_.coordinate_of_velocity[culprit]].name));
}

template <class T>
const Vector<T>& Multibody<T>::lift(const Vector<T>& q) {
  if (is_lifted_) lifted_.holding_force(q, lift_);
  return lift_;
}

template <class T>
void Multibody<T>::accelerate(const Motion<T>& motion, Vector<T>& a) {
  forces_.total(motion, lift(motion.q), force_);
  equations_.accelerate(motion.q, motion.v, force_, motion.added_inertia, a);
}

template <class T>
void Multibody<T>::displace(Vector<T>& out, const Vector<T>& q, const T& h, const Vector<T>& v) {
  displace_joints(tree_, out, q, h, v);
}

template <class T>
bool Multibody<T>::damping(const Motion<T>& motion, Vector<T>& out) {
  return forces_.damping(motion, lift(motion.q), out);
}

template <class T>
double Multibody<T>::longest_step(Coupling<T>& state) {
  if (safe_step_ >= step_) return safe_step_;
  double longest = unbounded;
  for (const Group& group : tree_.groups) {
    const std::span stiffness = std::span(forces_.stiffness()).subspan(group.block.first, group.block.count);
    longest = std::min(longest, longest_stable_step(state, id_, group.block, stiffness));
  }
  return std::max(longest, safe_step_);
}

/// Each joint by itself, with those beyond it free.
template <class T>
double Multibody<T>::underdamped_frequency(Coupling<T>& state) {
  double fastest = 0;
  for (std::size_t k = 0; k < tree_.velocity_count; ++k) {
    if (forces_.stiffness()[k] == 0.0) continue;
    const double mobility = value(equations_.at(state.position(id_)).factor().inverse_pivots[k]);
    const double frequency = std::sqrt(forces_.stiffness()[k] * mobility);
    if (forces_.least_damping(k) * mobility < 2.0 * frequency) fastest = std::max(fastest, frequency);
  }
  return fastest;
}

template <class T>
bool Multibody<T>::solve_mass(Block block, const Vector<T>& q, const Vector<T>& added_inertia, std::span<T> x) {
  if (x.empty()) return true;
  if (const Group& group = tree_.group_of(block); group.block.count == block.count) {
    equations_.solve(group, q, added_inertia, x);
    return true;
  }
  for (std::size_t done = 0; done < x.size();) {  // It was asked about several blocks at once.
    const Group& group = tree_.group_of({block.first + done % block.count});
    equations_.solve(group, q, added_inertia, x.subspan(done, group.block.count));
    done += group.block.count;
  }
  return true;
}

template <class T>
bool Multibody<T>::solve_mass_plainly([[maybe_unused]] Block block, [[maybe_unused]] const Vector<T>& q,
                                      [[maybe_unused]] const Vector<T>& added_inertia,
                                      [[maybe_unused]] std::span<Lanes> x) {
  Dynamics<double>* const dynamics = equations_.plain();
  if (dynamics == nullptr) return false;
  if constexpr (!std::is_same_v<T, Jet>) {
    dynamics->place(q.values(), added_inertia.values());
    dynamics->solve(tree_.group_of(block), x);
  }
  return true;
}

template <class T>
void Multibody<T>::joins(std::span<Join<T>> out) {
  for (std::size_t index = 0; index < closures_.size(); ++index) {
    const Join<double>& join = closures_[index]->join;
    out[index] = {Vec3<T>::constant(join.first), Vec3<T>::constant(join.second)};
    if (join.rotation) out[index].rotation = Mat3<T>::constant(*join.rotation);
  }
}

template <class T>
Inertia<T> Multibody<T>::total_inertia(const Vector<T>& q, std::size_t first) {
  const std::vector<Frame<T>>& bodies = frames_.move_bodies(in_a_row(q, q_), {});
  Inertia<T> total;
  for (std::size_t i = first; i < bodies.size(); ++i) {
    const Inertia<T>& own = equations_.mechanism.segments[i].inertia;
    total += {own.mass, own.mass * bodies[i].position + bodies[i].rotation * own.moment};
  }
  return total;
}

template <class T>
T Multibody<T>::energy(const Vector<T>& q, const Vector<T>& v, Coupling<T>& /*others*/) {
  return equations_.kinetic_energy(q, v) - dot(*gravity_, total_inertia(q, 1).moment) + forces_.spring_energy(q);
}

template <class T>
void Multibody<T>::holding_force(const Vector<T>& q, Vector<T>& out) {
  (has_nominal_masses_ ? equations_ : nominal_).holding_force(q, out);
}

template <class T>
void Multibody<T>::observe(std::size_t result, const Vector<T>& q, const Vector<T>& v, Vector<T>& out) {
  if (result == 0) {
    const Inertia<T> total = total_inertia(q, 0);
    const Vec3<T> center = value(total.mass) > 0.0 ? total.moment / total.mass : links_.rest(0).position;
    for (std::size_t axis = 0; axis < out.size(); ++axis) out.set(axis, center[axis]);
    return;
  }
  const std::size_t frame = link_frames_.oriented()[(result - 1) / 2].second;
  const bool planar = out.size() == 1;
  if (result % 2 == 1)
    return planar ? out.set(0, frames_.angle(frame, q)) : set_quaternion(out, 0, frames_.orientation(frame, q));
  const Vec3<T> spin = frames_.move_bodies(in_a_row(q, q_), in_a_row(v, v_))[frames_.mounts[frame].body].spin;
  for (std::size_t axis = 0; axis < out.size(); ++axis) out.set(axis, spin[planar ? 2 : axis]);
}

template class Multibody<double>;
template class Multibody<Jet>;
template class Multibody<Var>;

}  // namespace saltus::multibody
