// The public Coulomb solver: it searches in doubles, logs the modes, and a replay differentiates them.
#include <optional>
#include <saltus/plugin/coulomb.hpp>

#include "constraint/coulomb_sweeps.hpp"
#include "constraint/mode_solver.hpp"

namespace saltus {
namespace {

/// A problem with no more contacts or blocks of velocities than these is always left to Newton's method.
constexpr std::size_t few_contacts = 32, few_blocks = 12;
/// Newton's method solves a stack or a row within so many steps. A heap of bodies takes hundreds.
constexpr int quick_steps = 8;

int sweep_count(int iterations) { return std::max(iterations / 10, 1); }

}  // namespace

template <class T>
struct CoulombSolver<T>::Work : ModeSolver<T> {
  CoulombSweeps sweeps;

  /// Of a problem among many bodies: the accuracy of Newton's method, or nothing if the sweeps' result stands.
  std::optional<Accuracy> search_among_many(ContactProblem<T>& problem, FactoredProblem& factored, int most_steps,
                                            double carried) {
    factored.write_factors(sweeps.factors);
    const double share = CoulombNewton::affordable_share(problem.contacts.size(), sweeps.envelope());
    if (share == 1.0) {
      if (!factored.is_approximate) return search(problem, most_steps, carried);
      const Accuracy accuracy = try_newton(problem, std::min(most_steps, quick_steps), carried);
      if (accuracy != Accuracy::failed) return accuracy;
    }
    sweeps.pose(problem);
    for (const Contact<T>& contact : problem.contacts) sweeps.impulses.push_back(carried * contact.last_force);
    const bool has_settled = sweeps.solve(sweep_count(most_steps));
    if (std::ranges::all_of(sweeps.impulses, [](const Vec3<double>& impulse) { return is_nothing(impulse); }))
      return std::nullopt;
    // A Newton step costs more than all the sweeps, and converges only from the right modes.
    if (has_settled && share < 1.0 && share * most_steps >= 1.0) {
      const double allowed = factored.is_approximate ? std::min<double>(most_steps, quick_steps / share) : most_steps;
      const Accuracy accuracy = try_newton(problem, static_cast<int>(allowed), carried);
      if (accuracy != Accuracy::failed) return accuracy;
    }
    problem.warn_approximate(CoulombSweeps::warning);
    return std::nullopt;
  }

  Accuracy search(ContactProblem<T>& problem, int most_steps, double carried) {
    const Accuracy accuracy = try_newton(problem, most_steps, carried);
    if (accuracy == Accuracy::failed) {
      problem.warn_approximate(
          "the contact solver did not converge, so impulses and gradients are approximate; raise `iterations` in the "
          "law's table, or lower the friction");
    }
    return accuracy;
  }

  /// From the sweeps' impulses if there are any, or else from the last forces times `carried`.
  Accuracy try_newton(ContactProblem<T>& problem, int most_steps, double carried) {
    this->pose(problem);
    std::vector<SolvedContact>& state = this->plain.state;
    state.clear();
    for (const Contact<T>& contact : problem.contacts) {
      state.push_back(
          {.impulse = sweeps.impulses.empty() ? carried * contact.last_force : sweeps.impulses[state.size()]});
    }
    const Accuracy accuracy = this->newton.solve(most_steps);
    for (SolvedContact& solved : state) {
      if (solved.mode.kind == ContactMode::open) solved.impulse = {};
    }
    return accuracy;
  }
};

template <class T>
CoulombSolver<T>::CoulombSolver(Cone cone) : work_(std::make_unique<Work>()) {
  work_->plain.cone = work_->sweeps.cone = cone;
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
  const double carried = warm_start ? value(problem.duration) : 0.0;
  auto* factored = problem.contacts.size() > few_contacts ? dynamic_cast<FactoredProblem*>(&problem) : nullptr;
  work_->sweeps.impulses.clear();
  std::optional<Accuracy> accuracy;
  problem.log().decide(accuracy, [&](std::optional<Accuracy>& found) {
    found = factored != nullptr && factored->block_count() > few_blocks
                ? work_->search_among_many(problem, *factored, iterations, carried)
                : work_->search(problem, iterations, carried);
  });
  if (!accuracy) return work_->sweeps.conclude(problem, *factored, sweep_count(iterations), impulses);
  problem.log().decide(work_->plain.state, [](auto& /*found*/) {});
  if constexpr (is_differentiated<T>) {
    if (!work_->differentiate(problem, *accuracy, impulses))
      throw JobError("friction jams the contacts here, so their impulses have no derivative");
  } else {
    work_->copy_values(problem, impulses);
  }
}

template class CoulombSolver<double>;
template class CoulombSolver<Jet>;
template class CoulombSolver<Var>;

}  // namespace saltus
