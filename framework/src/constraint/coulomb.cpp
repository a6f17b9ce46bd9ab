// The public Coulomb solver: it searches in doubles, logs the modes, and a replay differentiates them.
#include <saltus/plugin/coulomb.hpp>

#include "constraint/coulomb_sweeps.hpp"
#include "constraint/mode_solver.hpp"

namespace saltus {
namespace {

/// A problem with no more contacts or blocks of velocities than these is always left to Newton's method.
constexpr std::size_t few_contacts = 100, few_blocks = 8;

int sweep_count(int iterations) { return std::max(iterations / 10, 1); }

}  // namespace

template <class T>
struct CoulombSolver<T>::Work : ModeSolver<T> {
  CoulombSweeps sweeps;

  /// Whether sweeps have solved it, and Newton's method is not to be tried. That costs more than all the sweeps, and
  /// converges only from the right modes.
  bool solves_by_sweeps(ContactProblem<T>& problem, FactoredProblem& factored, int iterations, double carried) {
    factored.write_factors(sweeps.factors);
    const double share = CoulombNewton::affordable_share(sweeps.envelope());
    if (share == 1.0) return false;
    sweeps.pose(problem);
    for (const Contact<T>& contact : problem.contacts) sweeps.impulses.push_back(carried * contact.last_force);
    const bool has_settled = sweeps.solve(sweep_count(iterations));
    if (std::ranges::all_of(sweeps.impulses, [](const Vec3<double>& impulse) { return is_nothing(impulse); }))
      return true;
    if (has_settled && share * iterations >= 1.0) return false;
    problem.warn_approximate(CoulombSweeps::warning);
    return true;
  }

  Accuracy search(ContactProblem<T>& problem, int most_steps, double carried) {
    this->pose(problem);
    std::vector<SolvedContact>& state = this->plain.state;
    state.clear();
    for (const Contact<T>& contact : problem.contacts)
      state.push_back(
          {.impulse = sweeps.impulses.empty() ? carried * contact.last_force : sweeps.impulses[state.size()]});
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
  bool is_swept = false;
  work_->sweeps.impulses.clear();
  if (factored != nullptr && factored->block_count() > few_blocks) {
    problem.log().decide(
        is_swept, [&](bool& swept) { swept = work_->solves_by_sweeps(problem, *factored, iterations, carried); });
  }
  if (is_swept) return work_->sweeps.conclude(problem, *factored, sweep_count(iterations), impulses);

  Accuracy accuracy{};
  problem.log().decide(work_->plain.state,
                       [&](auto& /*state*/) { accuracy = work_->search(problem, iterations, carried); });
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
