#include "reach.hpp"

#include <algorithm>

namespace saltus::toi {
namespace {

/// Without friction only the normal counts.
std::size_t acting_rows(const Contact<double>& contact) { return contact.friction > 0.0 ? contact.rows : 1; }

/// The contacts are sorted, so those of one pair are neighbours.
bool pair_is_loaded(const std::vector<Contact<double>>& contacts, std::size_t index) {
  const ContactId id = contacts[index].id;
  while (index > 0 && contacts[index - 1].id.same_pair(id)) --index;
  for (; index < contacts.size() && contacts[index].id.same_pair(id); ++index) {
    if (contacts[index].last_force.x > 0.0) return true;
  }
  return false;
}

}  // namespace

bool Reach::keep_reached(ContactProblem<double>& problem, const ContactId& lead, std::vector<ContactId>& ids) {
  const std::vector<Contact<double>>& contacts = problem.contacts;
  const SparseRows& matrix = problem.matrix();
  owner_.assign(problem.rows, contacts.size());
  for (std::size_t i = 0; i < contacts.size(); ++i)
    std::fill_n(&owner_[contacts[i].first_row], acting_rows(contacts[i]), i);
  reached_.assign(contacts.size() + 1, 0);
  reached_.back() = 1;
  queue_.assign(1, std::lower_bound(ids.begin(), ids.end(), lead) - ids.begin());
  reached_[queue_.front()] = 1;

  bool order_matters = false;
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Contact<double>& contact = contacts[queue_[next]];
    order_matters |= !contact.id.same_pair(lead) && !contact.lasting && approaches(contact);
    const double weakest = 1e-9 * problem.coupling(contact.first_row, contact.first_row);
    const int* starts = &matrix.starts[contact.first_row];
    for (int entry = starts[0]; entry < starts[acting_rows(contact)]; ++entry) {
      const auto column = static_cast<std::size_t>(matrix.columns[entry]);
      const std::size_t other = owner_[column];
      if (reached_[other] != 0) continue;
      const bool same_pair = contacts[other].id.same_pair(contact.id);
      if (std::abs(matrix.values[entry]) <= weakest && !same_pair) continue;
      const bool pushed_shut = entry < starts[1] && column == contacts[other].first_row && matrix.values[entry] < 0.0;
      order_matters |= pushed_shut && !same_pair && !pair_is_loaded(contacts, other);
      reached_[other] = 1;
      queue_.push_back(other);
    }
  }
  ids.clear();
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    if (reached_[i] != 0) ids.push_back(contacts[i].id);
  }
  return order_matters;
}

}  // namespace saltus::toi
