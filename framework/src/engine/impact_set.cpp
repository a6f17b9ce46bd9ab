#include "engine/impact_set.hpp"

namespace saltus::inline engine {
namespace {

/// With more unconnected impacts than this at one instant, as when a cloth lands flat, all are solved at once.
constexpr std::size_t most_in_turn = 32;
/// A second approach below this share of the first is too slow for their order to matter.
constexpr double negligible_share = 1e-3;

bool contains(const std::vector<ContactId>& sorted, const ContactId& id) {
  return std::ranges::binary_search(sorted, id);
}

bool pair_is_held(const std::vector<HeldContact>& held, const ContactId& id) {
  const auto found = std::ranges::lower_bound(held, ContactId{id.first, id.second}, {}, &HeldContact::id);
  return found != held.end() && found->id.same_pair(id);
}

/// Contacts under other laws have their own impacts next. Those without friction suit any.
bool share_a_law(const Assembly<double>& assembly, const ContactId& lead, const ContactId& id) {
  const ImpulseLaw<double>*first = assembly.law_of(lead).hard, *second = assembly.law_of(id).hard;
  if (first == second || id.second == ContactId::no_shape) return true;
  return first != nullptr && second != nullptr && first->keeps_pair_friction() && typeid(*first) == typeid(*second);
}

void add_sorted(std::vector<ContactId>& sorted, const ContactId& id) {
  const auto place = std::ranges::lower_bound(sorted, id);
  if (place == sorted.end() || *place != id) sorted.insert(place, id);
}

}  // namespace

void ImpactSet::forget() {
  struck_.clear();
  idle_.clear();
  impacts_ = 0;
}

bool ImpactSet::approaches(const Contact<double>& contact) const {
  return !contact.bounded && contact.velocity.x < -contact.resting_speed(island_.step_length());
}

void ImpactSet::keep_involved(const ContactId& lead, const std::vector<HeldContact>& held) {
  island_.find_touching(ids_);
  add_sorted(ids_, lead);
  island_.measure(ids_, measured_);
  // A chain of inelastic impacts can pass to and fro for ever. Its limit is one impact over all.
  const bool collapses = impacts_ > 16 + 4 * measured_.size();
  ids_.clear();
  bool kept = false;
  for (const Contact<double>& contact : measured_) {
    if (contact.id == lead) lead_velocity_ = contact.velocity;
    if (contact.carrier_offset == 0) {
      const bool touches = !contact.bounded && contact.gap <= contact.touching_gap();
      const bool rests = contact.velocity.x <= contact.resting_speed(island_.step_length());
      const bool is_loaded = pair_is_held(held, contact.id) || (rests && contains(struck_, contact.id));
      const bool joins = (approaches(contact) || contact.id.same_pair(lead) || is_loaded) &&
                         share_a_law(island_.assembly(), lead, contact.id);
      kept = contact.equality || contact.id == lead || (touches && (joins || collapses));
      if (touches && rests && !kept) add_sorted(idle_, contact.id);
    }
    if (kept) ids_.push_back(contact.id);
  }
}

/// Joins the contacts that the Delassus operator couples, and those of one pair.
void ImpactSet::group(Problem<double>& problem) {
  const std::vector<Contact<double>>& contacts = problem.contacts;
  groups_.resize(contacts.size());
  std::iota(groups_.begin(), groups_.end(), 0);
  if (contacts.size() == 1) return;
  const auto acting_rows = [](const Contact<double>& contact) { return contact.friction > 0.0 ? contact.rows : 1; };
  owner_.assign(problem.rows, contacts.size());
  for (std::size_t i = 0; i < contacts.size(); ++i)
    std::fill_n(&owner_[contacts[i].first_row], acting_rows(contacts[i]), i);

  const SparseRows& matrix = problem.matrix();
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    if (i > 0 && contacts[i].id.same_pair(contacts[i - 1].id)) unite(groups_, i, i - 1);
    const int* starts = &matrix.starts[contacts[i].first_row];
    double strongest = 0;
    for (int entry = starts[0]; entry < starts[1]; ++entry)
      strongest = std::max(strongest, std::abs(matrix.values[entry]));
    for (int entry = starts[0]; entry < starts[acting_rows(contacts[i])]; ++entry) {
      const std::size_t other = owner_[matrix.columns[entry]];
      if (other < contacts.size() && std::abs(matrix.values[entry]) > 1e-9 * strongest) unite(groups_, i, other);
    }
  }
  for (std::size_t i = 0; i < contacts.size(); ++i) groups_[i] = find_root(groups_, i);
}

ImpactTraits ImpactSet::find(const ContactId& lead, SegmentContacts& lists) {
  const bool was_idle = contains(idle_, lead);
  keep_involved(lead, lists.held);
  const double speed = -lead_velocity_.x;
  if (impacts_++ == 0) first_speed_ = speed;
  Problem<double>& problem = island_.pose(ids_, {});
  group(problem);

  const std::size_t own = groups_[std::ranges::lower_bound(ids_, lead) - ids_.begin()];
  ImpactTraits traits{.simultaneous = was_idle && speed > negligible_share * first_speed_};
  strikes_.assign(ids_.size(), 0);
  strikes_[own] = 1;
  lists.closing.assign(1, lead);
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    const Contact<double>& contact = problem.contacts[i];
    if (!approaches(contact) || contact.id == lead) continue;
    if (groups_[i] != own) {
      if (std::exchange(strikes_[groups_[i]], 1) == 0) lists.concurrent.push_back(contact.id);
    } else if (-contact.velocity.x > negligible_share * speed) {
      if (contact.id.same_pair(lead)) lists.closing.push_back(contact.id);
      traits.simultaneous = traits.simultaneous || (!contact.id.same_pair(lead) && impacts_ == 1);
    }
  }
  // A box that pivots on an edge lands its far corners together however it is tilted.
  traits.flat = lists.closing.size() > 1 && !pair_is_held(lists.held, lead);
  if (lists.concurrent.size() <= most_in_turn) lists.concurrent.clear();
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    if (groups_[i] != own && (lists.concurrent.empty() || strikes_[groups_[i]] == 0)) continue;
    lists.struck.push_back(ids_[i]);
    add_sorted(struck_, ids_[i]);
  }
  return traits;
}

}  // namespace saltus::inline engine
