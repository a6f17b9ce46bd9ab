#include "engine/soft_contacts.hpp"

namespace saltus::inline engine {
namespace {

/// Of a contact's size: a law is asked no nearer to its reach than this, where a root of the depth has a derivative.
constexpr double least_depth = 1e-13;
/// Of a contact's size: a point that comes or goes this deep, and this far from its edge, makes the force jump.
constexpr double least_jump = 1e-6;
/// A swing counts if its acceleration is this share of that by the contact's force.
constexpr double least_swing = 0.1;
/// rad in a step: the frequency of a contact that has no stiffness yet.
constexpr double least_frequency = 0.1;

}  // namespace

template <class T>
SoftContacts<T>::SoftContacts(Island<T>& island, Notes& notes)
    : island_(island), problem_(island.assembly(), island.geometry(), island.log(), notes) {}

template <class T>
void SoftContacts<T>::start_step() {
  active_.clear();
  arriving_.reset();
  landed_.reset();
  problem_.approximate = &island_.record().approximate;
}

template <class T>
void SoftContacts<T>::list_active() {
  before_.swap(active_);
  active_.clear();
  arriving_.reset();
  island_.find_soft(gap_noise, ids_);
  island_.measure(ids_, measured_);
  for (const Contact<T>& contact : measured_) {
    const double depth = value(depth_of(contact));
    const double approach = -value(contact.velocity.x), slowest = contact.resting_speed(island_.step_length());
    const bool is_due = approach > slowest && landed_ != contact.id && find_in(before_, contact.id) == nullptr;
    if (depth > gap_noise * contact.size || (approach >= -slowest && !is_due)) {
      active_.push_back({contact.id});
    } else if (is_due && !arriving_) {
      arriving_ = contact.id;
    }
  }
  landed_.reset();
}

/// Where two polyhedra overlap, the face that is taken for their contact may change, and all its points with it.
template <class T>
void SoftContacts<T>::check_features() {
  island_.find_soft(gap_noise, found_);
  ids_.clear();
  for (const ContactId& id : found_) {
    if (find_in(active_, id) == nullptr) ids_.push_back(id);
  }
  for (const SoftContact& contact : active_) {
    if (!std::ranges::binary_search(found_, contact.id)) ids_.push_back(contact.id);
  }
  island_.measure(ids_, measured_);
  const auto jumps = [&](const Contact<T>& contact) {
    const double depth = value(depth_of(contact));
    return std::min(depth, value(contact.extent)) > least_jump * contact.size;
  };
  if (std::ranges::none_of(measured_, jumps)) return;
  island_.warn_approximate(
      "two shapes with corners changed their points of contact while a force law pressed them, so the force jumped at "
      "a time that the gradient lacks; give their pair a hard law, or round one of them");
}

template <class T>
void SoftContacts<T>::choose() {
  island_.log().decide(active_, [&](auto& /*active*/) { list_active(); });
  if (active_.empty()) return;
  island_.record().touched = true;
  start_advance();
  give_birth();
  island_.log().decide(active_, [&](std::vector<SoftContact>& active) {
    evaluate();
    for (std::size_t i = 0; i < active.size(); ++i) {
      active[i].fixed = guards_[i].asked;
      for (std::size_t k = 0; k < guards_[i].values.size(); ++k)
        active[i].positive |= value(guards_[i].values[k]) > 0.0 ? 1U << k : 0U;
    }
  });
}

template <class T>
void SoftContacts<T>::pose(bool with_rates) {
  problem_.contacts.clear();
  for (const SoftContact& contact : active_) problem_.contacts.push_back({.id = contact.id});
  problem_.build({.with_rates = with_rates});
  points_.resize(active_.size());
  guards_.resize(active_.size());
  torques_.resize(active_.size());
}

template <class T>
Vec3<T> SoftContacts<T>::ask(std::size_t contact, double step, typename ContactMemory<T>::Numbers& state) {
  ForceLaw<T>& law = *island_.assembly().law_of(active_[contact].id).soft;
  ForcePoint<T>& point = points_[contact] = problem_.force_point(contact);
  point.gap = with_value(point.gap, std::min(value(point.gap), law.reach() - least_depth * point.size));
  point.step = step;
  point.state = state;
  point.guards = &(guards_[contact] = {.fixed = active_[contact].fixed, .positive = active_[contact].positive});
  law.attach(problem_);
  const Vec3<T> force = law.force(point);
  torques_[contact] = point.axes * law.torque(point, force);
  point.state = {};
  return force;
}

/// A law is asked once at the touchdown with a step of zero, so that it can note what it meets there.
template <class T>
void SoftContacts<T>::give_birth() {
  ContactMemory<T>& memory = island_.mechanics().memory;
  bool is_posed = false;
  for (std::size_t i = 0; i < active_.size(); ++i) {
    if (!island_.assembly().law_of(active_[i].id).remembers || memory.knows(active_[i].id)) continue;
    if (!std::exchange(is_posed, true)) pose(false);
    typename ContactMemory<T>::Numbers state{};
    ask(i, 0.0, state);
    memory.add(active_[i].id, state);
  }
}

template <class T>
void SoftContacts<T>::evaluate() {
  ContactMemory<T>& memory = island_.mechanics().memory;
  const double step = island_.assembly().step_length();
  pose(false);
  forces_.resize(problem_.rows);
  for (std::size_t i = 0; i < active_.size(); ++i) {
    typename ContactMemory<T>::Numbers state = memory.read(active_[i].id);
    const Vec3<T> force = ask(i, step, state);
    for (std::size_t k = 0; k < points_[i].rows; ++k) forces_[points_[i].first_row + k] = force[k];
    least_gaps_[i] = std::min(least_gaps_[i], value(points_[i].gap));
    memory.note(active_[i].id, state, step);
  }
}

template <class T>
void SoftContacts<T>::exert() {
  if (active_.empty()) return;
  evaluate();
  problem_.generalized(forces_);
  for (std::size_t i = 0; i < active_.size(); ++i) {
    if (!is_nothing(torques_[i])) problem_.add_torque(i, torques_[i]);
  }
  problem_.add_generalized([](Part<T>& part) -> Vector<T>& { return part.stage_force(); });
  for (std::size_t i = first_forces_.size(); island_.keeps_pushes && i < active_.size(); ++i)
    first_forces_.push_back(problem_.in_world(i, forces_));
}

template <class T>
T SoftContacts<T>::guard(const Guard& guard) const {
  const Contact<T>& contact = problem_.contacts[guard.contact];
  if (guard.kind == Guard::Kind::soft_extent) return contact.extent;
  if (guard.kind == Guard::Kind::depth) return depth_of(contact);
  const T& own = guards_[guard.contact].values[guard.index];
  return (active_[guard.contact].positive >> guard.index & 1U) != 0 ? own : -own;
}

template <class T>
T SoftContacts<T>::normal_force(const ContactId& id) const {
  const SoftContact* found = find_in(active_, id);
  return found == nullptr ? T(0.0) : larger(forces_[points_[found - active_.data()].first_row], T(0.0));
}

template <class T>
double SoftContacts<T>::frequency_squared(std::size_t contact) const {
  const ForcePoint<T>& point = points_[contact];
  const double depth = value(depth_of(point));
  return std::max(std::abs(value(forces_[point.first_row])) / (value(point.mass) * depth),
                  std::pow(least_frequency / island_.step_length(), 2));
}

template <class T>
bool SoftContacts<T>::oscillates() {
  pose(true);
  problem_.accelerations(accelerations_);
  double swing = 0, load = 0;
  for (std::size_t i = 0; i < active_.size(); ++i) {
    const ForcePoint<T>& point = points_[i];
    const double mass = value(point.mass), h = island_.step_length();
    swing +=
        mass * (frequency_squared(i) * std::pow(value(point.velocity.x), 2) + std::pow(value(accelerations_[i].x), 2));
    load += std::pow(least_swing * value(forces_[point.first_row]), 2) / mass +
            mass * std::pow(1e3 * point.resting_speed(h) / h, 2);
  }
  return swing > load;
}

/// The projection of (d gap, d velocity) on (velocity, acceleration), in the metric of the oscillators' energy.
template <class T>
T SoftContacts<T>::phase() const {
  T along(0.0);
  double length = 0;
  for (std::size_t i = 0; i < active_.size(); ++i) {
    const Contact<T>& contact = problem_.contacts[i];
    const double mass = value(points_[i].mass), speed = value(contact.velocity.x), rate = value(accelerations_[i].x);
    along += (mass * frequency_squared(i) * speed) * contact.gap + (mass * rate) * contact.velocity.x;
    length += mass * (frequency_squared(i) * speed * speed + rate * rate);
  }
  return with_value(along / length, 0.0);
}

template <class T>
void SoftContacts<T>::push(const T& time) {
  for (std::size_t i = 0; i < first_forces_.size(); ++i)
    island_.record().pushes.push_back(
        {active_[i].id, (0.5 * time) * (first_forces_[i] + problem_.in_world(i, forces_))});
}

template <class T>
void SoftContacts<T>::list_loaded() {
  if (active_.empty()) return;
  evaluate();
  island_.add_loaded(problem_, forces_);
}

template class SoftContacts<double>;
template class SoftContacts<Jet>;
template class SoftContacts<Var>;

}  // namespace saltus::inline engine
