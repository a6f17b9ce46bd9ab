#include <saltus/sdk/resolver.hpp>

namespace saltus {
namespace {

/// The share of an impact's work by which rounding and a solver's tolerance may seem to add energy.
constexpr double energy_noise = 1e-9;
/// Added to W's diagonal, relative to it, so that redundant contacts share the correction of drift.
constexpr double drift_regularity = 1e-8;
/// Of a contact's size.
constexpr double negligible_gap = 1e-13;
/// With more contacts than this, closing their gaps exactly costs far more than an inexact solve of their forces.
constexpr std::size_t many_contacts = 32;
/// Of the velocities that the impulses give: an exact solve leaves less than this.
constexpr double unsolved_share = 1e-8;

/// The work of `impulses` over the velocities u + share * response.
template <class T>
T work(const ContactProblem<T>& problem, const std::vector<T>& impulses, double share, const std::vector<T>& response) {
  T sum(0.0);
  for (const Contact<T>& contact : problem.contacts) {
    for (std::size_t axis = 0; axis < contact.rows; ++axis) {
      const std::size_t row = contact.first_row + axis;
      sum += impulses[row] * (contact.velocity[axis] + share * response[row]);
    }
  }
  return sum;
}

template <class T>
void solve(ImpulseLaw<T>& law, ContactProblem<T>& problem, std::vector<T>& impulses) {
  impulses.assign(problem.rows, T(0.0));
  law.solve(problem, impulses);
}

/// Whether the impulses leave some contact closing, as those of a solver that stopped early do.
template <class T>
bool leaves_approach(ContactProblem<T>& problem, const std::vector<T>& impulses, std::vector<T>& response) {
  response.resize(problem.rows);
  problem.respond(impulses, response);
  double largest = 0, approach = 0;
  for (const Contact<T>& contact : problem.contacts) {
    if (contact.bounded) continue;
    largest = std::max(largest, std::abs(value(response[contact.first_row])));
    approach = std::max(approach, -value(contact.velocity.x + response[contact.first_row]));
  }
  return approach > unsolved_share * largest;
}

template <class T>
void make_plastic(ContactProblem<T>& problem) {
  for (Contact<T>& contact : problem.contacts) contact.restitution = T(0.0);
}

}  // namespace

template <class T>
void Resolver<T>::impact(World<T>& world, ImpulseLaw<T>& law, std::span<const ContactId> ids, ImpactTraits traits) {
  ContactProblem<T>& problem = world.problem(ids);
  problem_ = nullptr;
  solve(law, problem, impulses_);
  response_.resize(problem.rows);

  bool adds_energy = false;
  world.log().decide(adds_energy, [&](bool& adds) {
    problem.respond(impulses_, response_);
    adds = value(work(problem, impulses_, 0.5, response_)) >
               energy_noise * std::abs(value(work(problem, impulses_, 0.0, response_))) &&
           std::any_of(problem.contacts.begin(), problem.contacts.end(),
                       [](const Contact<T>& c) { return value(c.restitution) > 0.0; });
  });
  if (adds_energy) {
    // Along p = plastic + s d the energy changes by c + b s + a s^2, where c <= 0.
    make_plastic(problem);
    solve(law, problem, plastic_);
    for (std::size_t row = 0; row < problem.rows; ++row) impulses_[row] -= plastic_[row];
    problem.respond(plastic_, response_);
    const T c = work(problem, plastic_, 0.5, response_);
    const T b = work(problem, impulses_, 1.0, response_);
    problem.respond(impulses_, response_);
    const T a = work(problem, impulses_, 0.5, response_) - work(problem, impulses_, 0.0, response_);
    const T s = world.log().agree(value(c) < 0.0 && value(b) + std::abs(value(a)) > 0.0)
                    ? -2.0 * c / (b + sqrt(b * b - 4.0 * a * c))
                    : T(0.0);
    for (std::size_t row = 0; row < problem.rows; ++row) impulses_[row] = plastic_[row] + s * impulses_[row];
  }
  world.report_impact(impulses_, traits);
  world.apply_impulses(impulses_);
}

template <class T>
void Resolver<T>::hold(World<T>& world, ImpulseLaw<T>& law, std::span<const ContactId> ids, const T& duration,
                       bool across_gaps) {
  problem_ = nullptr;
  if (ids.empty()) return world.release();
  ids_.assign(ids.begin(), ids.end());

  // The Jacobians of mid-interval, and the velocities that the contacts would end with if left alone.
  constexpr std::size_t slot = World<T>::slots - 1;
  const T half = 0.5 * duration;
  world.save(slot);
  world.coast(half);
  ContactProblem<T>& problem = world.problem(ids_);
  world.coast(half);
  world.release();
  world.kick(duration);
  world.measure(ids_, measured_);
  world.restore(slot);

  problem.duration = duration;
  for (std::size_t i = 0; i < ids_.size(); ++i) {
    Contact<T>& contact = problem.contacts[i];
    const T gap_at_start = contact.gap - half * contact.velocity.x;
    contact.velocity = measured_[i].velocity;
    contact.restitution = T(0.0);
    if (across_gaps && !contact.bounded && value(gap_at_start) > contact.touching_gap())
      contact.velocity.x += gap_at_start / duration;
  }
  solve(law, problem, impulses_);

  // The overlaps that an inexact solve leaves are removed at the start of the next step.
  bool is_inexact = false;
  if (ids_.size() > many_contacts)
    world.log().decide(is_inexact, [&](bool& inexact) { inexact = leaves_approach(problem, impulses_, response_); });

  loads_.clear();
  for (const Contact<T>& contact : problem.contacts) loads_.push_back(value(impulses_[contact.first_row]));
  const T rate = 1.0 / duration;
  for (T& impulse : impulses_) impulse *= rate;
  world.hold(impulses_);
  if (!is_inexact) problem_ = &problem;
}

template <class T>
void Resolver<T>::list_closed(std::vector<int>& closed) {
  closed.clear();
  for (std::size_t i = 0; i < measured_.size(); ++i) {
    const Contact<T>& contact = measured_[i];
    const bool overlaps = value(contact.gap) < -0.1 * contact.touching_gap();
    // An equality that nothing can move, as across the plane of a planar loop, never drifts.
    const bool is_open = contact.equality && std::abs(value(contact.gap)) > negligible_gap * contact.size;
    if (is_open || (!contact.bounded && (loads_[i] > 0.0 || overlaps))) closed.push_back(static_cast<int>(i));
  }
}

template <class T>
void Resolver<T>::remove_drift(World<T>& world) {
  if (problem_ == nullptr) return;
  ContactProblem<T>& problem = *problem_;
  world.measure(ids_, measured_);
  world.log().decide(closed_, [&](std::vector<int>& closed) { list_closed(closed); });
  const bool drifted = std::any_of(closed_.begin(), closed_.end(), [&](int i) {
    return std::abs(value(measured_[i].gap)) > negligible_gap * measured_[i].size;
  });
  if (closed_.empty() || (!drifted && !is_differentiated<T>)) return;

  // W between the normals of the closed contacts, times the amounts, cancels their gaps.
  const SparseRows& matrix = problem.matrix();
  place_.assign(problem.rows, -1);
  for (std::size_t k = 0; k < closed_.size(); ++k) place_[measured_[closed_[k]].first_row] = static_cast<int>(k);
  normal_matrix_.starts.assign(1, 0);
  normal_matrix_.columns.clear();
  normal_matrix_.values.clear();
  solution_.clear();
  for (const int i : closed_) {
    const auto row = static_cast<int>(measured_[i].first_row);
    for (int entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      if (place_[matrix.columns[entry]] < 0) continue;
      normal_matrix_.columns.push_back(place_[matrix.columns[entry]]);
      normal_matrix_.values.push_back(matrix.values[entry] *
                                      (matrix.columns[entry] == row ? 1.0 + drift_regularity : 1.0));
    }
    normal_matrix_.starts.push_back(static_cast<int>(normal_matrix_.columns.size()));
    solution_.push_back(drifted ? -value(measured_[i].gap) : 0.0);
  }
  if (!system_.factor(normal_matrix_)) return;
  system_.solve(solution_);

  impulses_.assign(problem.rows, T(0.0));
  for (std::size_t k = 0; k < closed_.size(); ++k) impulses_[measured_[closed_[k]].first_row] = T(solution_[k]);
  if constexpr (is_differentiated<T>) {
    response_.assign(problem.rows, T(0.0));
    if (drifted) problem.respond(impulses_, response_);
    residual_.clear();
    for (const int i : closed_) residual_.push_back(measured_[i].gap + response_[measured_[i].first_row]);
    correction_.resize(closed_.size());
    system_.differentiate(solution_, residual_, correction_);
    for (std::size_t k = 0; k < closed_.size(); ++k) impulses_[measured_[closed_[k]].first_row] = correction_[k];
  }
  world.apply_displacement(impulses_);
}

template class Resolver<double>;
template class Resolver<Jet>;
template class Resolver<Var>;

}  // namespace saltus
