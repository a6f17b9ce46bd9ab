// The public Coulomb solver: it searches in doubles, logs the modes, and a replay differentiates them.
#include <saltus/plugin/coulomb.hpp>

#include "constraint/mode_solver.hpp"

namespace saltus {

template <class T>
struct CoulombSolver<T>::Work : ModeSolver<T> {
  Accuracy search(ContactProblem<T>& problem, int most_steps, bool warm) {
    this->pose(problem);
    const double carried = warm ? value(problem.duration) : 0.0;
    std::vector<SolvedContact>& state = this->plain.state;
    state.clear();
    for (const Contact<T>& contact : problem.contacts) state.push_back({.impulse = carried * contact.last_force});
    const Accuracy accuracy = this->newton.solve(most_steps);
    if (accuracy == Accuracy::failed) {
      problem.warn_approximate(
          "the contact solver did not converge, so impulses and gradients are approximate; raise `iterations` in the "
          "law's table, or lower the friction");
    }
    for (SolvedContact& solved : state) {
      if (solved.mode.kind == ContactMode::open) solved.impulse = {};
    }
    return accuracy;
  }
};

template <class T>
CoulombSolver<T>::CoulombSolver(Cone cone) : work_(std::make_unique<Work>()) {
  work_->plain.cone = cone;
}

template <class T>
CoulombSolver<T>::~CoulombSolver() = default;

template <class T>
void CoulombSolver<T>::declare(Parameters<T>& parameters) {
  parameters.option(iterations, "iterations", {.range = positive, .help = "the most Newton steps in one solve"});
  parameters.option(warm_start, "warm_start", "start a large solve from the forces of the step before");
}

template <class T>
void CoulombSolver<T>::solve(ContactProblem<T>& problem, std::span<T> impulses) {
  if (problem.contacts.empty()) return;
  Accuracy accuracy{};
  problem.log().decide(work_->plain.state,
                       [&](auto& /*state*/) { accuracy = work_->search(problem, iterations, warm_start); });
  accuracy = problem.log().agree(accuracy);
  if constexpr (is_differentiated<T>) {
    if (!work_->differentiate(problem, accuracy, impulses))
      throw JobError("friction jams the contacts here, so their impulses have no derivative");
  } else {
    work_->copy_values(problem, impulses);
  }
}

template class CoulombSolver<double>;
template class CoulombSolver<Jet>;
template class CoulombSolver<Var>;

}  // namespace saltus
