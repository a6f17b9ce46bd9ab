// Lifts the solver in doubles to all scalars: the modes that it logs make a linear problem, which is differentiated.
#include <saltus/plugin/coulomb.hpp>

#include "constraint/coulomb_newton.hpp"

namespace saltus {
namespace {

template <class T>
Vec3<T> with_rebound(const Contact<T>& contact) {
  Vec3<T> velocity = contact.velocity;
  if (!contact.bounded && value(velocity.x) < 0.0) velocity.x += contact.restitution * velocity.x;
  return velocity;
}

bool slides(const ContactMode& mode) { return mode.kind == ContactMode::sliding || mode.kind == ContactMode::veering; }

}  // namespace

template <class T>
struct CoulombSolver<T>::Work {
  CoulombNewton newton;
  CoulombNewton::Accuracy accuracy{};
  std::vector<double> solution;
  std::vector<T> unknowns, response, residual;

  explicit Work(Cone cone) : newton(cone) {}

  void pose(ContactProblem<T>& problem) {
    newton.terms.clear();
    for (const Contact<T>& contact : problem.contacts) {
      newton.terms.push_back({.rows = static_cast<int>(contact.rows),
                              .bounded = contact.bounded,
                              .friction = value(contact.friction),
                              .limit = std::max(value(contact.bound) * value(problem.duration), 0.0),
                              .velocity = value(with_rebound(contact))});
    }
    newton.pose(problem.matrix());
  }

  void search(ContactProblem<T>& problem, int most_steps, bool warm) {
    pose(problem);
    newton.state.clear();
    for (const Contact<T>& contact : problem.contacts) {
      newton.state.push_back({.impulse = (warm ? value(problem.duration) : 0.0) * contact.last_force});
    }
    accuracy = newton.solve(most_steps);
    if (accuracy == CoulombNewton::Accuracy::failed) {
      problem.warn(
          "the contact solver did not converge, so impulses and gradients are approximate; raise `iterations` in the "
          "law's table, or lower the friction");
    }
    for (SolvedContact& solved : newton.state) {
      if (solved.mode.kind == ContactMode::open) solved.impulse = {};
    }
  }

  /// The impulses that `unknowns` stand for. Friction and bounds enter here, so their slopes are right at zero too.
  void expand(const ContactProblem<T>& problem, std::span<T> impulses) const {
    const T* x = unknowns.data();
    for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
      const Contact<T>& contact = problem.contacts[i];
      const auto& [mode, solved] = newton.state[i];
      Vec3<T> impulse;
      if (mode.kind == ContactMode::stuck) {
        for (int k = 0; k < mode.unknowns; ++k) impulse[k] = x[k];
      } else if (mode.kind == ContactMode::saturated) {
        impulse.x = mode.direction.x * (contact.bound * problem.duration);
      } else if (slides(mode)) {
        const T drag = contact.friction * x[0];
        const T veer = mode.kind == ContactMode::veering ? x[1] : T(0.0);
        impulse = {x[0], mode.direction.y * drag - mode.direction.z * veer,
                   mode.direction.z * drag + mode.direction.y * veer};
      }
      for (std::size_t k = 0; k < contact.rows; ++k)
        impulses[contact.first_row + k] = with_value(impulse[k], solved[k]);
      x += mode.unknowns;
    }
  }

  /// The modes' equations, in the order of their unknowns.
  void evaluate(ContactProblem<T>& problem, std::span<const T> impulses) {
    response.resize(problem.rows);
    problem.respond(impulses, response);
    residual.clear();
    for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
      const Contact<T>& contact = problem.contacts[i];
      const ContactMode& mode = newton.state[i].mode;
      if (mode.unknowns == 0) continue;
      Vec3<T> y = with_rebound(contact);
      for (std::size_t k = 0; k < contact.rows; ++k) {
        y[k] +=
            add_scaled(response[contact.first_row + k], T(newton.terms[i].softness), impulses[contact.first_row + k]);
      }
      if (slides(mode) && newton.cone() == Cone::relaxed) {
        y.x += contact.friction * (mode.direction.y * y.y + mode.direction.z * y.z);
      }
      if (mode.kind == ContactMode::veering) y.y = mode.direction.y * y.z - mode.direction.z * y.y;
      for (int k = 0; k < mode.unknowns; ++k) residual.push_back(y[k]);
    }
  }

  void differentiate(ContactProblem<T>& problem, std::span<T> impulses) {
    solution.clear();
    for (const auto& [mode, impulse] : newton.state) {
      for (int k = 0; k < mode.unknowns; ++k) solution.push_back(k > 0 && slides(mode) ? 0.0 : impulse[k]);
    }
    unknowns.clear();
    for (const double x : solution) unknowns.push_back(T(x));
    expand(problem, impulses);
    if (solution.empty()) return;
    pose(problem);
    const LinearSystem* system = newton.linearize(accuracy);
    if (system == nullptr) throw JobError("friction jams the contacts here, so their impulses have no derivative");
    evaluate(problem, impulses);
    if constexpr (is_differentiated<T>) system->differentiate(solution, residual, unknowns);
    expand(problem, impulses);
  }
};

template <class T>
CoulombSolver<T>::CoulombSolver(Cone cone) : work_(std::make_unique<Work>(cone)) {}

template <class T>
CoulombSolver<T>::~CoulombSolver() = default;

template <class T>
void CoulombSolver<T>::declare(Parameters<T>& parameters) {
  parameters.option(iterations, "iterations", {.range = positive, .help = "the most Newton steps in one solve"});
  parameters.option(warm_start, "warm_start", "start from the forces of the step before");
}

template <class T>
void CoulombSolver<T>::solve(ContactProblem<T>& problem, std::span<T> impulses) {
  if (problem.contacts.empty()) return;
  problem.log().decide(work_->newton.state, [&](auto& /*state*/) { work_->search(problem, iterations, warm_start); });
  work_->accuracy = problem.log().agree(work_->accuracy);
  if constexpr (is_differentiated<T>) {
    work_->differentiate(problem, impulses);
  } else {
    for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
      const Contact<T>& contact = problem.contacts[i];
      for (std::size_t k = 0; k < contact.rows; ++k)
        impulses[contact.first_row + k] = work_->newton.state[i].impulse[k];
    }
  }
}

template class CoulombSolver<double>;
template class CoulombSolver<Jet>;
template class CoulombSolver<Var>;

}  // namespace saltus
