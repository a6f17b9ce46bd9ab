#include "constraint/mode_solver.hpp"

#include "constraint/contact_terms.hpp"

namespace saltus::inline constraint {
namespace {

template <class T>
Vec3<T> rows_of(const Contact<T>& contact, std::span<const T> numbers) {
  Vec3<T> part;
  for (std::size_t k = 0; k < contact.rows; ++k) part[k] = numbers[contact.first_row + k];
  return part;
}

template <class T>
T along(const Vec3<double>& axis, const Vec3<T>& v) {
  T sum(0.0);
  for (std::size_t k = 0; k < 3; ++k) {
    if (axis[k] != 0.0) sum = axis[k] == 1.0 ? sum + v[k] : add_scaled(sum, T(axis[k]), v[k]);
  }
  return sum;
}

}  // namespace

template <class T>
void ModeSolver<T>::pose(ContactProblem<T>& problem, Directions directions) {
  plain.terms.clear();
  for (const Contact<T>& contact : problem.contacts) {
    const Vec3<double> direction = directions.empty() ? Vec3<double>{} : value(directions[plain.terms.size()]);
    plain.terms.push_back({.rows = static_cast<int>(contact.rows),
                           .bounded = contact.bounded,
                           .carrier_offset = contact.carrier_offset,
                           .friction = value(contact.friction),
                           .limit = limit_of(problem, contact),
                           .velocity = value(with_rebound(contact)),
                           .directed = dot(direction, direction) > 0.0,
                           .direction = direction});
  }
  plain.pose(problem.matrix());
}

template <class T>
void ModeSolver<T>::copy_values(const ContactProblem<T>& problem, std::span<T> impulses) const {
  for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
    const Contact<T>& contact = problem.contacts[i];
    for (std::size_t k = 0; k < contact.rows; ++k) impulses[contact.first_row + k] = T(plain.state[i].impulse[k]);
  }
}

template <class T>
bool ModeSolver<T>::solve_in_modes(ContactProblem<T>& problem, Directions directions, std::span<T> impulses) {
  pose(problem, directions);
  bool turns = false;
  for (std::size_t i = 0; i < plain.terms.size(); ++i) {
    if (plain.terms[i].directed) plain.state[i].mode.direction = plain.terms[i].direction;
    turns = turns || plain.state[i].mode.turns;
  }
  // A replay differs from the pass that settled by rounding alone.
  const ModeSystem::Outcome outcome = system.settle();
  if (is_differentiated<T> ? outcome == ModeSystem::Outcome::singular : outcome != ModeSystem::Outcome::settled)
    return false;
  if constexpr (is_differentiated<T>) {
    if (turns && !system.factor()) return false;  // At the directions and slips that it settled on.
    lift(problem, directions, impulses);
  } else {
    copy_values(problem, impulses);
  }
  return true;
}

template <class T>
void ModeSolver<T>::solve_again(ContactProblem<T>& problem, Directions directions, std::span<T> impulses) {
  for (std::size_t i = 0; i < plain.terms.size(); ++i) {
    plain.terms[i].velocity = value(with_rebound(problem.contacts[i]));
    plain.terms[i].limit = limit_of(problem, problem.contacts[i]);
  }
  system.solve();
  is_differentiated<T> ? lift(problem, directions, impulses) : copy_values(problem, impulses);
}

template <class T>
bool ModeSolver<T>::differentiate(ContactProblem<T>& problem, Accuracy accuracy, std::span<T> impulses) {
  if (accuracy == Accuracy::exact) {
    logged_ = plain.state;
    if (solve_in_modes(problem, {}, impulses)) return true;
    plain.state = logged_;
  }
  pose(problem);
  newton.regularise_for(accuracy == Accuracy::soft ? accuracy : Accuracy::failed);
  if (!system.factor()) return false;
  for (std::size_t i = 0; i < plain.terms.size(); ++i) {
    const ModeSystem::Basis& basis = system.basis(i);
    for (int k = 0; k < basis.unknowns; ++k)
      system.solution()[basis.first + k] = system.role(i, k) == ContactMode::turning ? 0.0 : plain.state[i].impulse[k];
  }
  lift(problem, {}, impulses);
  return true;
}

template <class T>
void ModeSolver<T>::lift(ContactProblem<T>& problem, Directions directions, std::span<T> impulses) {
  unknowns_.clear();
  for (const double x : system.solution()) unknowns_.push_back(T(x));
  expand(problem, directions, impulses);
  if (unknowns_.empty()) return;
  residual_.assign(unknowns_.size(), T(0.0));
  evaluate_equations(problem, impulses);
  if (system.has_redundancy() && !has_small_impulses) evaluate_least_norm(problem);
  if constexpr (is_differentiated<T>) system.factors().differentiate(system.solution(), residual_, unknowns_);
  expand(problem, directions, impulses);
}

/// The impulses that the unknowns stand for. Friction and bounds enter here, so their derivatives are right at zero.
template <class T>
void ModeSolver<T>::expand(const ContactProblem<T>& problem, Directions directions, std::span<T> impulses) const {
  for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
    const Contact<T>& contact = problem.contacts[i];
    const Term& term = plain.terms[i];
    const auto& [mode, solved] = plain.state[i];
    const T* x = unknowns_.data() + system.basis(i).first;
    Vec3<T> impulse;
    if (mode.kind == ContactMode::stuck) {
      for (std::size_t k = 0; k < contact.rows; ++k) impulse[k] = x[k];
    } else if (mode.kind == ContactMode::sliding) {
      const T radius = !contact.bounded ? contact.friction * x[0]
                       : contact.carrier_offset > 0
                           ? contact.friction * impulses[problem.contacts[i - contact.carrier_offset].first_row]
                           : contact.bound * problem.duration;
      impulse = radius * (term.directed ? directions[i] : Vec3<T>::constant(mode.direction));
      if (mode.turns)
        impulse += x[contact.bounded ? 0 : 1] * Vec3<T>::constant(mode.radius * term.across(mode.direction));
      if (!contact.bounded) impulse.x = x[0];
    }
    for (std::size_t k = 0; k < contact.rows; ++k) impulses[contact.first_row + k] = with_value(impulse[k], solved[k]);
  }
}

template <class T>
void ModeSolver<T>::evaluate_equations(ContactProblem<T>& problem, std::span<const T> impulses) {
  response_.assign(problem.rows, T(0.0));
  if (!has_small_impulses) problem.respond(impulses, response_);
  for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
    const Contact<T>& contact = problem.contacts[i];
    const ModeSystem::Basis& basis = system.basis(i);
    const ContactMode& mode = plain.state[i].mode;
    if (basis.unknowns == 0) continue;
    Vec3<T> y = with_rebound(contact) + rows_of<T>(contact, response_);
    if (plain.softness > 0.0) y += (plain.softness * plain.terms[i].weight) * rows_of(contact, impulses);
    for (int k = 0; k < basis.unknowns; ++k) {
      const ContactMode::Role role = system.role(i, k);
      if (role == ContactMode::redundant || role == ContactMode::idle) continue;
      const bool lifts = k == 0 && !contact.bounded && mode.kind == ContactMode::sliding && plain.cone == Cone::relaxed;
      residual_[basis.first + k] =
          lifts ? y.x + contact.friction * along(mode.direction, y) : along(basis.equation.column(k), y);
    }
  }
}

/// How the load is shared moves bodies only through sliding friction. Without that, its derivative is left out.
template <class T>
void ModeSolver<T>::evaluate_least_norm(ContactProblem<T>& problem) {
  bool slides = false, loaded = false;
  multipliers_.assign(problem.rows, T(0.0));
  for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
    const ModeSystem::Basis& basis = system.basis(i);
    slides = slides || (plain.state[i].mode.kind == ContactMode::sliding && plain.terms[i].friction > 0.0);
    for (int k = 0, z = basis.first + basis.unknowns; k < basis.unknowns; ++k) {
      if (system.role(i, k) != ContactMode::independent) continue;
      const Vec3<double> share = system.solution()[z++] * basis.equation.column(k);
      loaded = loaded || dot(share, share) > 0.0;
      for (std::size_t row = 0; row < problem.contacts[i].rows; ++row)
        multipliers_[problem.contacts[i].first_row + row] += share[row];
    }
  }
  if (!slides || !loaded) return;
  problem.respond(multipliers_, response_);
  for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
    const ModeSystem::Basis& basis = system.basis(i);
    for (int k = 0, z = basis.first + basis.unknowns; k < basis.unknowns; ++k) {
      const ContactMode::Role role = system.role(i, k);
      if (role != ContactMode::independent && role != ContactMode::redundant) continue;
      residual_[role == ContactMode::redundant ? basis.first + k : z++] =
          -along(basis.equation.column(k), rows_of<T>(problem.contacts[i], response_));
    }
  }
}

template class ModeSolver<double>;
template class ModeSolver<Jet>;
template class ModeSolver<Var>;

}  // namespace saltus::inline constraint
