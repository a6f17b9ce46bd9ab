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
  world.log().decide(ids_, [&](std::vector<ContactId>& struck) { find_struck(world, struck); });
  if (!ids_.empty()) resolver_.impact(world, *this, ids_);
}

template <class T>
void ImpulseContact<T>::find_touching(World<T>& world, std::vector<ContactId>& ids) {
  world.find_contacts(lasting_gap, ids);
  world.measure(ids, measured_);
  std::erase_if(measured_, [](const Contact<T>& contact) {
    return !contact.bounded && contact.last_force.x <= 0.0 && value(contact.gap) > touching_gap;
  });
  ids.clear();
  for (const Contact<T>& contact : measured_) ids.push_back(contact.id);
}

/// A rebound that would turn back within the step rests too. Struck anew in each step, it would sink for ever.
template <class T>
void ImpulseContact<T>::find_resting(World<T>& world, double h, std::vector<ContactId>& ids) {
  find_touching(world, ids);
  const auto rests = [](const Contact<T>& contact) {
    return contact.bounded || contact.lasting || std::abs(value(contact.velocity.x)) <= resting_speed;
  };
  if (std::ranges::all_of(measured_, rests)) return;
  world.save(0);
  world.kick(T(h));
  world.measure(ids, ahead_);
  world.restore(0);
  // Stacked bodies fall together when left alone, so the contact that is pressed hardest stands for all.
  double pressing = 0;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (!measured_[i].bounded)
      pressing = std::max(pressing, value(measured_[i].velocity.x) - value(ahead_[i].velocity.x));
  }
  ids.clear();
  for (const Contact<T>& contact : measured_) {
    if (rests(contact) || std::abs(value(contact.velocity.x)) < pressing) ids.push_back(contact.id);
  }
}

template <class T>
void ImpulseContact<T>::find_struck(World<T>& world, std::vector<ContactId>& ids) {
  find_touching(world, ids);
  ids.clear();
  bool any_approaches = false;
  for (const Contact<T>& contact : measured_) {
    if (contact.bounded) continue;
    ids.push_back(contact.id);
    any_approaches = any_approaches || (!contact.lasting && value(contact.velocity.x) < -resting_speed);
  }
  if (!any_approaches) ids.clear();
}

template <class T>
double ImpulseContact<T>::margin() const {
  return lasting_gap;
}

template <class T>
std::string ImpulseContact<T>::gradient_caveat() const {
  return "it resolves impacts at the end of a step, so their times do not reach the gradient";
}

template class ImpulseContact<double>;
template class ImpulseContact<Jet>;
template class ImpulseContact<Var>;

}  // namespace saltus
