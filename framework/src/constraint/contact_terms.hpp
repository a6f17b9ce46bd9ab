// What the solvers read from a contact.
#pragma once

#include <algorithm>
#include <limits>
#include <saltus/plugin/contact_problem.hpp>

namespace saltus::inline constraint {

/// u, with the rebound that the contact must leave with.
template <class T>
Vec3<T> with_rebound(const Contact<T>& contact) {
  Vec3<T> velocity = contact.velocity;
  if (!contact.bounded && value(velocity.x) < 0.0) velocity.x += contact.restitution * velocity.x;
  return velocity;
}

/// The largest impulse of a bounded row.
template <class T>
double limit_of(const ContactProblem<T>& problem, const Contact<T>& contact) {
  return contact.equality ? std::numeric_limits<double>::infinity()
                          : std::max(value(contact.bound) * value(problem.duration), 0.0);
}

}  // namespace saltus::inline constraint
