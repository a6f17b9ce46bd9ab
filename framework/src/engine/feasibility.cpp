#include "engine/feasibility.hpp"

#include <fmt/format.h>

#include "engine/event_work.hpp"
#include "engine/impacts.hpp"
#include "geometry/overlaps.hpp"

namespace saltus::inline engine {
namespace {

constexpr int most_iterations = 40;
/// Of a contact's size: the most that the last iteration may move it.
constexpr double settled_share = 1e-9;
/// The user is told of more than this, in m and in rad.
constexpr double notable_length = 1e-3, notable_angle = 1e-2;
constexpr std::size_t given_slot = 0;
/// With more likely_event_work() than this an island is a pile in motion, whose every step is approximate.
constexpr double pile_work = 1e4;
constexpr int pile_sweeps = 20;

/// A model's own row says so by having the size of a radian.
bool measures_angle(const Topology& topology, const ContactId& id) {
  const RowInfo& row = topology.parts[topology.rows[id.first].part]->rows[topology.rows[id.first].local];
  return row.join_axis ? *row.join_axis >= 3 : row.size == 1.0;
}

template <class T>
double violation(const Contact<T>& contact) {
  return contact.equality ? std::abs(value(contact.gap)) : -value(contact.gap);
}

}  // namespace

template <class T>
bool Feasibility<T>::counts(const Contact<T>& contact) const {
  if (contact.bounded) return contact.equality;
  return island_.assembly().contact->overlaps() != Overlaps::kept && !std::ranges::binary_search(parting_, contact.id);
}

template <class T>
void Feasibility<T>::report(const Contact<T>& contact) {
  if constexpr (!is_differentiated<T>) {
    const bool of_shapes = contact.id.second != ContactId::no_shape;
    if (of_shapes) refuse_deep_overlap(island_.assembly(), island_.shapes(), contact.id.first, contact.id.second);
    const bool is_angle = !of_shapes && measures_angle(island_.assembly().topology, contact.id);
    if (std::abs(contact.gap) <= (is_angle ? notable_angle : notable_length)) return;
    const auto [first, second] = names_of(island_.assembly().topology, contact.id);
    const std::string fault = of_shapes          ? fmt::format("{} and {} overlap", first, second)
                              : contact.equality ? fmt::format("{} is open", second)
                                                 : fmt::format("{} is past its limit", second);
    notes_.warn(fmt::format("{} by {:.3g} {} at the start, so the run starts from the nearest pose that is allowed",
                            fault, std::abs(contact.gap), is_angle ? "rad" : "m"));
  }
}

template <class T>
bool Feasibility<T>::find_violation(bool at_start) {
  island_.find_touching(found_);
  island_.measure(found_, measured_);
  parting_.clear();
  const bool spares_parting = island_.assembly().contact->overlaps() == Overlaps::removed_unless_parting;
  bool found = false;
  const Contact<T>* deepest = nullptr;  // Of the current pair.
  for (const Contact<T>& contact : measured_) {
    const double gap = value(contact.gap);
    if (spares_parting && !contact.bounded && gap < 0.0 &&
        value(contact.velocity.x) > contact.resting_speed(island_.step_length())) {
      parting_.push_back(contact.id);
    }
    if (!counts(contact)) continue;
    // An equality that is met may still have a derivative that is not.
    found = found || (contact.equality && at_start);
    if (violation(contact) <= contact.lasting_gap()) continue;
    found = true;
    const bool is_new = deepest == nullptr || !deepest->id.same_pair(contact.id);
    if (at_start && is_new && deepest != nullptr) report(*deepest);
    if (is_new || std::abs(gap) > std::abs(value(deepest->gap))) deepest = &contact;
  }
  if (at_start && deepest != nullptr) report(*deepest);
  return found;
}

/// Those that touch now, and those of the iteration before, which it may have left a little open.
template <class T>
void Feasibility<T>::list_constraints(std::vector<ContactId>& ids) {
  island_.find_touching(found_);
  found_.insert(found_.end(), ids.begin(), ids.end());
  std::ranges::sort(found_);
  found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
  island_.measure(found_, measured_);
  keep_constraints(ids);
}

template <class T>
void Feasibility<T>::keep_constraints(std::vector<ContactId>& ids) const {
  ids.clear();
  for (const Contact<T>& contact : measured_) {
    if (counts(contact) && value(contact.extent) > -contact.touching_gap()) ids.push_back(contact.id);
  }
}

/// The change from the given pose stands in the velocities, so a contact's `velocity` is what it has moved so far.
template <class T>
Problem<T>& Feasibility<T>::pose() {
  Problem<T>& problem = island_.pose(ids_, {.mass_slot = given_slot});
  gaps_before_.clear();
  for (Contact<T>& contact : problem.contacts) {
    gaps_before_.push_back(value(contact.gap));
    contact.velocity = {contact.gap - contact.velocity.x};
    contact.friction = contact.restitution = T(0.0);
  }
  amounts_.assign(problem.rows, T(0.0));
  return problem;
}

template <class T>
void Feasibility<T>::displace(Problem<T>& problem) {
  island_.restore(given_slot);
  for (Part<T>* part : island_.parts) part->v[0].reset(part->velocity_count);
  const std::vector<T>& change = problem.response(amounts_);
  for (const auto& mover : problem.movers()) {
    for (std::size_t i = 0; i < mover.block.count; ++i)
      mover.part->v[0].set(mover.block.first + i, change[mover.offset + i]);
  }
  island_.coast(T(1.0));
}

/// What these sweeps leave of the overlaps, the next step's go on with.
template <class T>
void Feasibility<T>::relax_pile() {
  island_.log().decide(ids_, [&](std::vector<ContactId>& ids) { keep_constraints(ids); });
  Problem<T>& problem = pose();
  if constexpr (!is_differentiated<T>) {
    problem.write_factors(sweeps_.factors);
    sweeps_.pose(problem);
    sweeps_.impulses.assign(ids_.size(), {});
    sweeps_.solve(pile_sweeps);
    problem.warn_approximate(CoulombSweeps::warning);
  }
  sweeps_.conclude<T>(problem, problem, pile_sweeps, amounts_);
  displace(problem);
}

template <class T>
bool Feasibility<T>::improve() {
  island_.log().decide(ids_, [&](std::vector<ContactId>& ids) { list_constraints(ids); });
  Problem<T>& problem = pose();
  const bool was_approximate = std::exchange(island_.record().approximate, false);
  solver_.solve(problem, amounts_);
  const bool solved = !island_.record().approximate;
  island_.record().approximate |= was_approximate;
  displace(problem);

  bool moved = false;
  island_.log().decide(moved, [&](bool& any) {
    island_.measure(ids_, measured_);
    // A model that strikes at the end of a step leaves overlaps in each, and is of first order anyway.
    const bool is_rough = island_.assembly().contact->overlaps() == Overlaps::removed_unless_parting;
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      const Contact<T>& contact = measured_[i];
      any = any || (is_rough ? violation(contact) > contact.lasting_gap()
                             : std::abs(value(contact.gap) - gaps_before_[i]) > settled_share * contact.size);
    }
    any = any && solved;
  });
  return moved;
}

template <class T>
void Feasibility<T>::stop_equalities() {
  island_.measure(ids_, measured_);
  ids_.clear();
  for (const Contact<T>& contact : measured_) {
    if (contact.equality) ids_.push_back(contact.id);
  }
  if (ids_.empty()) return;
  ContactProblem<T>& problem = island_.problem(ids_);
  amounts_.assign(problem.rows, T(0.0));
  solver_.solve(problem, amounts_);
  island_.apply_impulses(amounts_);
}

template <class T>
bool Feasibility<T>::restore(bool at_start) {
  bool violated = false;
  island_.log().decide(violated, [&](bool& found) { found = find_violation(at_start); });
  if (!violated) return false;

  bool is_pile = false;
  if constexpr (!is_differentiated<T>) is_pile = !at_start && likely_event_work(island_) > pile_work;
  is_pile = island_.log().agree(is_pile);

  island_.save(given_slot);
  for (Part<T>* part : island_.parts) {
    part->v[0].reset(part->velocity_count);
    ++part->stamp;
  }
  ids_.clear();
  int iterations = 1;
  if (is_pile) relax_pile();
  while (!is_pile && improve() && iterations < most_iterations) ++iterations;
  for (Part<T>* part : island_.parts) {
    part->v[0] = part->saved[given_slot].v;
    ++part->stamp;
  }
  if (at_start) stop_equalities();
  return iterations > 1;
}

template class Feasibility<double>;
template class Feasibility<Jet>;
template class Feasibility<Var>;

}  // namespace saltus::inline engine
