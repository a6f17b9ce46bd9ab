// How contacts share the bodies behind them, for laws that treat each contact by itself.
#pragma once

#include <algorithm>
#include <saltus/plugin/contact_problem.hpp>

namespace saltus {

/// How many contacts move a body that this one moves, itself included.
template <class T>
double sharing_count(ContactProblem<T>& problem, const Contact<T>& contact) {
  const SparseRows& matrix = problem.matrix();
  int count = 0;
  for (int at = matrix.starts[contact.first_row]; at < matrix.starts[contact.first_row + 1];) {
    const auto row = static_cast<std::size_t>(matrix.columns[at]);
    const Contact<T>& other = *std::ranges::lower_bound(problem.contacts, row, {}, &Contact<T>::first_row);
    at += static_cast<int>(other.rows);
    if (other.carrier_offset == 0 || other.friction > 0.0) ++count;  // Or the row is there for a derivative alone.
  }
  return std::max(count, 1);
}

/// 1/kg: the sum of the contact's entries on W's diagonal along the surface, which no choice of axes changes.
template <class T>
T surface_mobility(ContactProblem<T>& problem, const Contact<T>& contact) {
  T sum{};
  for (std::size_t k = 1; k < contact.rows; ++k) sum += problem.coupling(contact.first_row + k, contact.first_row + k);
  return sum;
}

}  // namespace saltus
