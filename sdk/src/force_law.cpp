#include <saltus/sdk/force_law.hpp>
#include <saltus/sdk/sharing.hpp>

namespace saltus {
namespace {

/// 1/kg: a contact that no force can move counts as this heavy.
constexpr double least_mobility = 1e-30;

/// The mass that each of a pair's contacts carries when all push alike: n / (1^T W 1), over their normals.
template <class T>
T carried_mass(ContactProblem<T>& problem, std::span<const Contact<T>> pair) {
  T sum{};
  double count = 0;
  for (std::size_t i = 0; i < pair.size(); ++i) {
    if (pair[i].bounded) continue;
    ++count;
    sum += problem.coupling(pair[i].first_row, pair[i].first_row);
    for (std::size_t j = 0; j < i; ++j) {
      if (!pair[j].bounded) sum += 2.0 * problem.coupling(pair[i].first_row, pair[j].first_row);
    }
  }
  return count / larger(sum, T(least_mobility));
}

/// Whether one step of `push` (N) moves the contact farther than its depth within `reach` plus its travel in the step.
/// For a spring k and a damper c, that takes k h^2 / m or c h / m above 1. It needs no second call of the law.
template <class T>
bool overshoots(const ForcePoint<T>& contact, double push, double reach) {
  const double h = contact.step;
  return push * h * h > value(contact.mass) * (reach - value(contact.gap) + h * std::abs(value(contact.velocity.x)));
}

}  // namespace

template <class T>
void ForceContact<T>::step(World<T>& world, double h) {
  world_ = &world;
  world.save(0);
  world.coast(T(0.5 * h));
  world.find_contacts(reach(), ids_);
  if (!ids_.empty()) {
    ContactProblem<T>& problem = world.problem(ids_);
    forces_.assign(problem.rows, T(0.0));
    world.hold(forces_);  // Only held contacts have state.
    find_forces(problem, h);
    if (std::ranges::any_of(problem.contacts, &Contact<T>::bounded)) add_dry_friction(problem, h);
    world.hold(forces_);
  }
  world.restore(0);
  world.advance(T(h));
}

template <class T>
void ForceContact<T>::find_forces(ContactProblem<T>& problem, double h) {
  const std::span<const Contact<T>> contacts = problem.contacts;
  for (std::size_t first = 0, end = 0; first < contacts.size(); first = end) {
    const ContactId id = contacts[first].id;
    end = first + 1;
    if (contacts[first].bounded) continue;
    while (id.second != ContactId::no_shape && end < contacts.size() && id.same_pair(contacts[end].id)) ++end;
    const std::span<const Contact<T>> pair = contacts.subspan(first, end - first);
    const T mass = carried_mass(problem, pair);
    for (const Contact<T>& contact : pair) {
      if (contact.bounded) continue;
      const T slip_mobility = sharing_count(problem, contact) * surface_mobility(problem, contact);
      const ForcePoint<T> point{contact, mass, slip_mobility, h, world_->contact_state(contact.id)};
      const Vec3<T> found = force(point);
      if (value(found.x) > 0.0 && overshoots(point, value(found.x), reach())) warn_of_long_step();
      for (std::size_t k = 0; k < contact.rows; ++k) forces_[contact.first_row + k] = found[k];
    }
  }
}

/// Adds the bounded rows' forces: those that would stop them at the step's end, under all other forces.
template <class T>
void ForceContact<T>::add_dry_friction(ContactProblem<T>& problem, double h) {
  world_->hold(forces_);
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
void ForceContact<T>::warn_of_long_step() {
  warn(
      "the step is too long for the contact's force law, which may add energy; raise world.steps, or lower the law's "
      "stiffness or damping");
}

template <class T>
Vec3<T> ForceContact<T>::smooth_friction(const ForcePoint<T>& contact, const T& limit, const T& creep_speed) {
  const Vec3<T> slip{T(0.0), contact.velocity.y, contact.velocity.z};
  const T width = creep_speed + limit * contact.slip_mobility * contact.step;
  const T square = dot(slip, slip) + width * width;
  return value(square) > 0.0 ? (-limit / sqrt(square)) * slip : Vec3<T>{};
}

template class ForceContact<double>;
template class ForceContact<Jet>;
template class ForceContact<Var>;

}  // namespace saltus
