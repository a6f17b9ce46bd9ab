// A Problem's contacts as laws see them.
#include "engine/problem.hpp"

namespace saltus::inline engine {
namespace {

/// 1/kg: a contact that no force can move counts as this heavy.
constexpr double least_mobility = 1e-30;

}  // namespace

template <class T>
ContactPoint<T> Problem<T>::point(std::size_t contact) {
  const Contact<T>& posed = this->contacts.at(contact);
  ContactPoint<T> point;
  geometry_.describe(posed.id, point);
  point.first_row = posed.first_row;
  point.carrier_offset = posed.carrier_offset;
  point.last_force = posed.last_force;
  point.lasting = posed.lasting;
  point.step = value(this->duration);
  if (state_of) point.state = state_of(posed.id);
  return point;
}

/// The mass that each of a pair's contacts carries when all push alike: n / (1^T W 1), over their normals.
template <class T>
T Problem<T>::carried_mass(std::size_t contact) {
  const std::vector<Contact<T>>& all = this->contacts;
  const ContactId id = all[contact].id;
  if (weighed_ && weighed_->first.same_pair(id)) return weighed_->second;
  std::size_t first = contact;
  while (first > 0 && all[first - 1].id.same_pair(id)) --first;
  T sum{};
  double count = 0;
  for (std::size_t i = first; i < all.size() && all[i].id.same_pair(id); ++i) {
    if (all[i].bounded) continue;
    ++count;
    for (std::size_t j = first; j <= i; ++j) {
      if (!all[j].bounded) sum += (j == i ? 1.0 : 2.0) * coupling(all[i].first_row, all[j].first_row);
    }
  }
  return weighed_.emplace(id, count / larger(sum, T(least_mobility))).second;
}

template <class T>
ForcePoint<T> Problem<T>::force_point(std::size_t contact) {
  ForcePoint<T> found{point(contact), carried_mass(contact)};
  for (std::size_t row = found.first_row + 1; row < found.first_row + found.rows; ++row)
    found.slip_mobility += coupling(row, row);
  lay_out_delassus();
  // A row of rolling or spinning friction without any is there for a derivative alone.
  const auto acts = [&](std::size_t i) {
    return this->contacts[i].carrier_offset == 0 || this->contacts[i].friction > 0.0;
  };
  found.slip_mobility *= std::max(static_cast<double>(std::ranges::count_if(delassus_.neighbours(contact), acts)), 1.0);
  return found;
}

template ContactPoint<double> Problem<double>::point(std::size_t);
template ContactPoint<Jet> Problem<Jet>::point(std::size_t);
template ContactPoint<Var> Problem<Var>::point(std::size_t);
template ForcePoint<double> Problem<double>::force_point(std::size_t);
template ForcePoint<Jet> Problem<Jet>::force_point(std::size_t);
template ForcePoint<Var> Problem<Var>::force_point(std::size_t);

}  // namespace saltus::inline engine
