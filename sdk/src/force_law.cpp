#include <saltus/sdk/force_law.hpp>

namespace saltus {
namespace {

/// Whether one step of `push` (N) moves the contact farther than its depth within `reach` plus its travel in the step.
/// For a spring k and a damper c, that takes k h^2 / m or c h / m above 1. It needs no second call of the law.
template <class T>
bool overshoots(const ForcePoint<T>& contact, double push, double reach) {
  const double h = contact.step;
  return push * h * h > value(contact.mass) * (reach - value(contact.gap) + h * std::abs(value(contact.velocity.x)));
}

/// s: in which smoothed friction ends a slip. That is a step, unless segments follow a stiff contact: then it is a
/// tenth of a radian of that contact's swing, and at least a 64th of a step.
template <class T>
T sticking_time(const ForcePoint<T>& contact, const T& limit) {
  const double h = contact.step;
  if (!contact.is_located() || !(value(limit) * h > 0.0)) return T(h);
  const T swing = 100.0 * h * h * limit;
  return h / sqrt(1.0 + swing / (contact.mass * abs(contact.gap) + swing / 4096.0));
}

}  // namespace

template <class T>
void ForceContact<T>::step(World<T>& world, double h) {
  world_ = &world;
  world.save(0);
  world.coast(T(0.5 * h));
  world.find_contacts(this->reach(), ids_);
  if (!ids_.empty()) {
    ContactProblem<T>& problem = world.problem(ids_);
    forces_.assign(problem.rows, T(0.0));
    world.hold(forces_);  // Only held contacts have state.
    find_forces(problem, h);
    if (std::ranges::any_of(problem.contacts, &Contact<T>::bounded)) add_dry_friction(problem, h);
    hold();
  }
  world.restore(0);
  world.advance(T(h));
}

template <class T>
void ForceContact<T>::find_forces(ContactProblem<T>& problem, double h) {
  this->attach(problem);
  torques_.clear();
  for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
    if (problem.contacts[i].bounded) continue;
    ForcePoint<T> point = world_->force_point(i);
    point.step = h;
    point.state = world_->contact_state(point.id);
    const Vec3<T> found = this->force(point);
    has_remembered_ = has_remembered_ || std::ranges::any_of(point.state, [](const T& x) { return value(x) != 0.0; });
    if (value(found.x) > 0.0 && overshoots(point, value(found.x), this->reach())) warn_of_long_step();
    for (std::size_t k = 0; k < point.rows; ++k) forces_[point.first_row + k] = found[k];
    if (const Vec3<T> turning = this->torque(point, found); !is_nothing(turning)) torques_.emplace_back(i, turning);
  }
}

template <class T>
void ForceContact<T>::hold() {
  world_->hold(forces_);
  for (const auto& [contact, turning] : torques_) world_->hold_torque(contact, turning);
}

/// Adds the bounded rows' forces: those that would stop them at the step's end, under all other forces.
template <class T>
void ForceContact<T>::add_dry_friction(ContactProblem<T>& problem, double h) {
  hold();
  world_->kick(T(h));
  world_->measure(ids_, measured_);
  for (std::size_t i = 0; i < measured_.size(); ++i) {
    Contact<T>& contact = problem.contacts[i];
    contact.velocity = measured_[i].velocity;
    if (contact.carrier_offset > 0) {
      const std::size_t carrier_row = problem.contacts[i - std::exchange(contact.carrier_offset, 0)].first_row;
      contact.bound = contact.friction * forces_[carrier_row];
    }
    if (contact.bounded) continue;
    contact.bounded = true;  // With no bound, it takes no part.
    contact.bound = T(0.0);
    contact.last_force = {};
  }
  problem.duration = T(h);
  impulses_.assign(problem.rows, T(0.0));
  dry_friction_.solve(problem, impulses_);
  for (std::size_t i = 0; i < measured_.size(); ++i) {
    const std::size_t row = problem.contacts[i].first_row;
    problem.contacts[i].bounded = measured_[i].bounded;
    for (std::size_t k = 0; measured_[i].bounded && k < measured_[i].rows; ++k)
      forces_[row + k] = impulses_[row + k] / h;
  }
}

template <class T>
std::string ForceContact<T>::stepping_caveat() const {
  return has_remembered_ ? "its memory starts with a step, and the time of touchdown may not reach the gradient" : "";
}

template <class T>
void ForceContact<T>::warn_of_long_step() {
  if (world_ == nullptr) return;
  this->warn(
      "the step is too long for the contact's force law, which may add energy; raise world.steps, or lower the law's "
      "stiffness or damping");
}

template <class T>
Vec3<T> ForceContact<T>::smooth_friction(const ForcePoint<T>& contact, const T& limit, const T& creep_speed) {
  const Vec3<T> slip = contact.slip();
  const T width = creep_speed + limit * contact.slip_mobility * sticking_time(contact, limit);
  const T square = dot(slip, slip) + width * width;
  return value(square) > 0.0 ? (-limit / sqrt(square)) * slip : Vec3<T>{};
}

template class ForceContact<double>;
template class ForceContact<Jet>;
template class ForceContact<Var>;

}  // namespace saltus
