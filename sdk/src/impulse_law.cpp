// An impulse law at the end of each step: the textbook time-stepping scheme.
#include <algorithm>
#include <saltus/sdk/impulse_law.hpp>

namespace saltus {
namespace {

/// m/s: a slower contact neither approaches nor leaves.
constexpr double resting_speed = 1e-7;

template <class T, class Keep>
void keep_contacts(World<T>& world, std::vector<ContactId>& ids, std::vector<Contact<T>>& measured, double margin,
                   Keep keep) {
  world.find_contacts(margin, ids);
  world.measure(ids, measured);
  ids.clear();
  for (const Contact<T>& contact : measured) {
    if (keep(contact)) ids.push_back(contact.id);
  }
}

}  // namespace

template <class T>
void ImpulseContact<T>::step(World<T>& world, double h) {
  world.log().decide(ids_, [&](std::vector<ContactId>& resting) {
    keep_contacts(world, resting, measured_, touching_gap, [](const Contact<T>& contact) {
      return contact.bounded || contact.lasting || std::abs(value(contact.velocity.x)) <= resting_speed;
    });
  });
  resolver_.hold(world, *this, ids_, T(h));
  world.advance(T(h));
  resolver_.remove_drift(world);

  world.log().decide(ids_, [&](std::vector<ContactId>& struck) {
    bool any_approaches = false;
    keep_contacts(world, struck, measured_, touching_gap, [&](const Contact<T>& contact) {
      if (contact.bounded) return false;
      any_approaches = any_approaches || (!contact.lasting && value(contact.velocity.x) < -resting_speed);
      return true;
    });
    if (!any_approaches) struck.clear();
  });
  if (!ids_.empty()) resolver_.impact(world, *this, ids_, true);
}

template <class T>
std::string ImpulseContact<T>::gradient_caveat() const {
  return "it resolves impacts at the end of a step, so their times do not reach the gradient";
}

template class ImpulseContact<double>;
template class ImpulseContact<Jet>;
template class ImpulseContact<Var>;

}  // namespace saltus
