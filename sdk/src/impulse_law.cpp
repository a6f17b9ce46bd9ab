// An impulse law at the end of each step: the textbook time-stepping scheme.
#include <algorithm>
#include <saltus/sdk/impulse_law.hpp>

namespace saltus {

template <class T>
void ImpulseContact<T>::step(World<T>& world, double h) {
  world.log().decide(ids_, [&](std::vector<ContactId>& resting) { find_resting(world, h, resting); });
  resolver_.hold(world, *this, ids_, T(h));
  world.advance(T(h));
  resolver_.remove_drift(world);
  world.log().decide(ids_, [&](std::vector<ContactId>& struck) { find_struck(world, h, struck); });
  if (!ids_.empty()) resolver_.impact(world, *this, ids_);
}

/// A rebound that would turn back within the step rests too. Struck anew in each step, it would sink for ever.
template <class T>
void ImpulseContact<T>::find_resting(World<T>& world, double h, std::vector<ContactId>& ids) {
  world.find_touching(ids);
  world.measure(ids, measured_);
  const auto rests = [&](const Contact<T>& contact) {
    return contact.bounded || std::abs(value(contact.velocity.x)) <= contact.resting_speed(h);
  };
  if (std::ranges::all_of(measured_, rests)) return;
  world.save(0);
  world.kick(T(h));
  world.measure(ids, ahead_);
  world.restore(0);
  mark_resting(measured_, ahead_, h);
  ids.clear();
  for (const Contact<T>& contact : measured_) {
    if (contact.lasting) ids.push_back(contact.id);
  }
}

template <class T>
void ImpulseContact<T>::find_struck(World<T>& world, double h, std::vector<ContactId>& ids) {
  world.find_touching(ids);
  world.measure(ids, measured_);
  ids.clear();
  bool any_approaches = false, kept = false;
  for (const Contact<T>& contact : measured_) {
    const bool touches =
        !contact.bounded && (contact.last_force.x > 0.0 || value(contact.gap) <= contact.touching_gap());
    if (contact.carrier_offset == 0) kept = touches || contact.equality;
    if (kept) ids.push_back(contact.id);
    any_approaches =
        any_approaches || (touches && !contact.lasting && value(contact.velocity.x) < -contact.resting_speed(h));
  }
  if (!any_approaches) ids.clear();
}

template <class T>
std::string ImpulseContact<T>::stepping_caveat() const {
  return "it resolves impacts at the end of a step, so their times do not reach the gradient, and in lasting contact "
         "it is of first order";
}

template class ImpulseContact<double>;
template class ImpulseContact<Jet>;
template class ImpulseContact<Var>;

}  // namespace saltus
