#include "jobs/solve/ceres_driver.hpp"

#include <ceres/cost_function.h>
#include <ceres/evaluation_callback.h>
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace saltus::inline jobs {
namespace {

class Callback final : public ceres::IterationCallback {
 public:
  Callback(const Referee& referee, Search& search) : referee_(referee), search_(search) {}

  /// What both solvers share: only this callback counts iterations, and no tolerance depends on units.
  template <class Options>
  Options options() {
    Options options;
    options.logging_type = ceres::SILENT;
    options.max_num_iterations = std::numeric_limits<int>::max();
    options.function_tolerance = options.gradient_tolerance = options.parameter_tolerance = 0;
    options.callbacks = {this};
    return options;
  }

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& summary) override {
    if (summary.iteration == 0) return ceres::SOLVER_CONTINUE;
    search_.end_iteration();
    // Ceres 2.2 leaves the norm at zero up to its first successful step.
    const bool measured = summary.step_is_valid && summary.step_norm > 0;
    const bool done = referee_(
        {summary.iteration, summary.step_is_successful, measured ? summary.step_norm : HUGE_VAL, summary.cost_change});
    return done || !search_.running() ? ceres::SOLVER_TERMINATE_SUCCESSFULLY : ceres::SOLVER_CONTINUE;
  }

 private:
  const Referee& referee_;
  Search& search_;
};

class ScalarCost final : public ceres::FirstOrderFunction {
 public:
  explicit ScalarCost(const LineSearchProblem& problem) : problem_(problem) {}

  int NumParameters() const override { return static_cast<int>(problem_.size); }
  bool Evaluate(const double* steps, double* cost, double* gradient) const override {
    return problem_.evaluate({steps, problem_.size}, *cost, {gradient, gradient != nullptr ? problem_.size : 0});
  }

 private:
  const LineSearchProblem& problem_;
};

/// Evaluates all terms before Ceres asks for each.
struct Terms final : ceres::EvaluationCallback {
  explicit Terms(const TrustRegionProblem& of) : problem(of), steps(of.lowest.size(), 0.0) {}

  void PrepareForEvaluation(bool derivatives, bool /*new_point*/) override {
    values = problem.evaluate(steps, derivatives);
    if (!derivatives || !values.empty()) return;
    // Ceres logs an error if it is denied a Jacobian, whereas a zero one ends it quietly.
    for (const std::size_t own : problem.own) {
      const std::size_t n = problem.shared + own;
      values.push_back({.residual = std::vector(n, 0.0), .jacobian = std::vector(n * n, 0.0)});
    }
  }

  /// Ceres refuses bounds that meet; such a number is held by its zero column.
  double* add_block(ceres::Problem& blocks, std::size_t first, std::size_t count) {
    double* block = &steps[first];
    blocks.AddParameterBlock(block, static_cast<int>(count));
    for (std::size_t i = 0; i < count; ++i) {
      const double lowest = problem.lowest[first + i], highest = problem.highest[first + i];
      if (lowest >= highest) continue;
      if (std::isfinite(lowest)) blocks.SetParameterLowerBound(block, static_cast<int>(i), lowest);
      if (std::isfinite(highest)) blocks.SetParameterUpperBound(block, static_cast<int>(i), highest);
    }
    return block;
  }

  const TrustRegionProblem& problem;
  std::vector<double> steps;
  std::vector<Linearization> values;
};

/// One term's n rows, and a last one for the part of its loss that no variable changes.
class Term final : public ceres::CostFunction {
 public:
  Term(const Terms& terms, std::size_t index) : terms_(terms), index_(index) {
    for (const std::size_t size : {terms.problem.shared, terms.problem.own[index]}) {
      if (size > 0) mutable_parameter_block_sizes()->push_back(static_cast<int>(size));
      n_ += size;
    }
    set_num_residuals(static_cast<int>(n_ + 1));
  }

  bool Evaluate(const double* const* /*steps*/, double* residuals, double** jacobians) const override {
    if (terms_.values.empty()) return false;
    const Linearization& term = terms_.values[index_];
    std::fill_n(residuals, n_, 0.0);
    std::ranges::copy(term.residual, residuals);
    residuals[n_] = std::sqrt(std::max(term.loss - std::inner_product(residuals, residuals + n_, residuals, 0.0), 0.0));

    std::size_t first = 0;
    for (std::size_t block = 0; jacobians != nullptr && block < parameter_block_sizes().size(); ++block) {
      const auto width = static_cast<std::size_t>(parameter_block_sizes()[block]);
      for (std::size_t row = 0; row < n_; ++row) {
        std::copy_n(&term.jacobian[row * n_ + first], width, jacobians[block] + row * width);
      }
      std::fill_n(jacobians[block] + n_ * width, width, 0.0);
      first += width;
    }
    return true;
  }

 private:
  const Terms& terms_;
  std::size_t index_, n_ = 0;
};

}  // namespace

void solve(const LineSearchProblem& problem, const Referee& referee, Search& search) {
  Callback callback(referee, search);
  auto options = callback.options<ceres::GradientProblemSolver::Options>();
  options.use_approximate_eigenvalue_bfgs_scaling = true;
  options.max_num_line_search_step_size_iterations = 12;
  options.gradient_tolerance = 1e-7;  // Below this, Ceres takes the curvature for zero; the caller rescales.
  const ceres::GradientProblem owner(new ScalarCost(problem));
  std::vector<double> steps(problem.size, 0.0);
  ceres::GradientProblemSolver::Summary summary;
  ceres::Solve(options, owner, steps.data(), &summary);
}

void solve(const TrustRegionProblem& problem, const Patience& patience, const Referee& referee, Search& search) {
  Terms terms(problem);
  ceres::Problem::Options problem_options;
  problem_options.evaluation_callback = &terms;
  ceres::Problem blocks(problem_options);
  const auto ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  std::vector<double*> shared;
  if (problem.shared > 0)
    ordering->AddElementToGroup(shared.emplace_back(terms.add_block(blocks, 0, problem.shared)), 1);
  std::size_t first = problem.shared;
  for (std::size_t term = 0; term < problem.own.size(); first += problem.own[term++]) {
    std::vector<double*> used = shared;
    if (problem.own[term] > 0) {
      ordering->AddElementToGroup(used.emplace_back(terms.add_block(blocks, first, problem.own[term])), 0);
    }
    blocks.AddResidualBlock(new Term(terms, term), nullptr, used);  // Takes ownership.
  }

  Callback callback(referee, search);
  auto options = callback.options<ceres::Solver::Options>();
  options.linear_solver_type = ceres::DENSE_QR;
  // Eliminating each term's own numbers first keeps the cost linear in the number of terms.
  if (problem.shared > 0 && ordering->GroupSize(0) > 1) {
    options.linear_solver_type = ceres::DENSE_SCHUR;
    options.linear_solver_ordering = ordering;
  }
  options.max_num_line_search_step_size_iterations = 0;
  options.max_num_consecutive_invalid_steps = patience.rejections + 1;  // The referee ends it first, quietly.
  options.function_tolerance = patience.gain;
  // The first damping is by default max(loss, 1% of the diagonal). With the loss as its floor no step is longer than
  // 1/2, so that a number with little effect cannot leap to where the contacts are all different.
  options.jacobi_scaling = false;
  options.initial_trust_region_radius = 1 / patience.damping;
  options.max_trust_region_radius = 1e12;
  options.min_lm_diagonal = problem.first_loss / Patience{}.damping;
  options.max_lm_diagonal = std::numeric_limits<double>::max();
  ceres::Solver::Summary summary;
  ceres::Solve(options, &blocks, &summary);
}

}  // namespace saltus::inline jobs
