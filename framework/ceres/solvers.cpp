// Ceres' solvers, set up for the problems of jobs/solve/ceres_driver.hpp.
#include <ceres/cost_function.h>
#include <ceres/evaluation_callback.h>
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"
#include "jobs/solve/ceres_driver.hpp"

namespace saltus::inline jobs {
namespace {

class Callback final : public ceres::IterationCallback {
 public:
  explicit Callback(const Referee& referee) : referee_(referee) {}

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
    // Ceres 2.2 leaves the norm at zero up to its first successful step.
    const bool measured = summary.step_is_valid && summary.step_norm > 0;
    const bool done = referee_({summary.iteration, summary.step_is_successful, measured ? summary.step_norm : HUGE_VAL,
                                summary.cost_change, 1 / summary.trust_region_radius});
    return done ? ceres::SOLVER_TERMINATE_SUCCESSFULLY : ceres::SOLVER_CONTINUE;
  }

 private:
  const Referee& referee_;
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
    for (const Sparsity::Term& term : problem.sparsity.terms) {
      values.push_back(
          {.residual = std::vector(term.rows, 0.0), .jacobian = std::vector(term.rows * columns_of(term), 0.0)});
    }
  }

  std::size_t columns_of(const Sparsity::Term& term) const {
    std::size_t columns = 0;
    for (const std::size_t block : term.blocks) columns += problem.sparsity.blocks[block].count;
    return columns;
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

/// One term's rows, and a last one for the part of its loss that no variable changes.
class Term final : public ceres::CostFunction {
 public:
  Term(const Terms& terms, std::size_t index) : terms_(terms), index_(index) {
    const Sparsity& sparsity = terms.problem.sparsity;
    for (const std::size_t block : sparsity.terms[index].blocks)
      mutable_parameter_block_sizes()->push_back(static_cast<int>(sparsity.blocks[block].count));
    n_ = sparsity.terms[index].rows;
    columns_ = terms.columns_of(sparsity.terms[index]);
    set_num_residuals(static_cast<int>(n_ + 1));
  }

  bool Evaluate(const double* const* /*steps*/, double* residuals, double** jacobians) const override {
    if (terms_.values.empty()) return false;
    const Linearization& term = terms_.values[index_];
    std::fill_n(residuals, n_, 0.0);
    std::ranges::copy(term.residual, residuals);
    residuals[n_] = std::sqrt(std::max(term.loss - dot_product(term.residual, term.residual), 0.0));

    std::size_t first = 0;
    for (std::size_t block = 0; jacobians != nullptr && block < parameter_block_sizes().size(); ++block) {
      const auto width = static_cast<std::size_t>(parameter_block_sizes()[block]);
      for (std::size_t row = 0; row < n_; ++row) {
        std::copy_n(&term.jacobian[row * columns_ + first], width, jacobians[block] + row * width);
      }
      std::fill_n(jacobians[block] + n_ * width, width, 0.0);
      first += width;
    }
    return true;
  }

 private:
  const Terms& terms_;
  std::size_t index_, n_ = 0, columns_ = 0;
};

/// A TrustRegionProblem as Ceres takes it.
struct LeastSquares {
  explicit LeastSquares(const TrustRegionProblem& of) : terms(of), problem(options_for(terms)) {
    for (const auto [first, count] : of.sparsity.blocks) blocks.push_back(terms.add_block(problem, first, count));
    for (std::size_t term = 0; term < of.sparsity.terms.size(); ++term) {
      std::vector<double*> used;
      for (const std::size_t block : of.sparsity.terms[term].blocks) used.push_back(blocks[block]);
      problem.AddResidualBlock(new Term(terms, term), nullptr, used);  // Takes ownership.
    }
  }

  static ceres::Problem::Options options_for(Terms& callback) {
    ceres::Problem::Options options;
    options.evaluation_callback = &callback;
    return options;
  }

  void solve(ceres::Solver::Options& options, const Patience& patience) {
    options.max_num_line_search_step_size_iterations = 0;
    options.max_num_consecutive_invalid_steps = patience.rejections + 1;  // The referee ends it first, quietly.
    options.function_tolerance = patience.gain;
    options.jacobi_scaling = false;
    options.initial_trust_region_radius = 1 / patience.damping;
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem, &summary);
  }

  Terms terms;
  ceres::Problem problem;
  std::vector<double*> blocks;
};

void line_search(const LineSearchProblem& problem, const Referee& referee) {
  Callback callback(referee);
  auto options = callback.options<ceres::GradientProblemSolver::Options>();
  options.use_approximate_eigenvalue_bfgs_scaling = true;
  options.max_num_line_search_step_size_iterations = 12;
  options.gradient_tolerance = 1e-7;  // Below this, Ceres takes the curvature for zero; the caller rescales.
  const ceres::GradientProblem owner(new ScalarCost(problem));
  std::vector<double> steps(problem.size, 0.0);
  ceres::GradientProblemSolver::Summary summary;
  ceres::Solve(options, owner, steps.data(), &summary);
}

void dense(const TrustRegionProblem& problem, bool has_shared, const Patience& patience, const Referee& referee) {
  LeastSquares squares(problem);
  Callback callback(referee);
  auto options = callback.options<ceres::Solver::Options>();
  options.linear_solver_type = ceres::DENSE_QR;
  // Eliminating each term's own numbers first keeps the cost linear in the number of terms.
  if (has_shared && squares.blocks.size() > 2) {
    options.linear_solver_type = ceres::DENSE_SCHUR;
    options.linear_solver_ordering = std::make_shared<ceres::ParameterBlockOrdering>();
    for (double* block : squares.blocks)
      options.linear_solver_ordering->AddElementToGroup(block, block == squares.blocks.front() ? 1 : 0);
  }
  // The first damping is by default max(loss, 1% of the diagonal). With the loss as its floor no step is longer than
  // 1/2, so that a number with little effect cannot leap to where the contacts are all different.
  options.max_trust_region_radius = 1e12;
  options.min_lm_diagonal = problem.first_loss / Patience{}.damping;
  options.max_lm_diagonal = std::numeric_limits<double>::max();
  squares.solve(options, patience);
}

void sparse(const TrustRegionProblem& problem, const Patience& patience, const Referee& referee) {
  LeastSquares squares(problem);
  Callback callback(referee);
  auto options = callback.options<ceres::Solver::Options>();
  // Eigen's factors, and not SuiteSparse's, so that the result is the same in a build without GPL code.
  options.sparse_linear_algebra_library_type = ceres::EIGEN_SPARSE;
  options.linear_solver_type = ceres::SPARSE_NORMAL_CHOLESKY;
  if (!ceres::IsSparseLinearAlgebraLibraryTypeAvailable(ceres::EIGEN_SPARSE))
    throw JobError("this Ceres has no sparse solver for optimize.segments; build it with -DEIGENSPARSE=ON");
  options.min_lm_diagonal = options.max_lm_diagonal = 1;
  options.min_trust_region_radius = 1e-30 / patience.damping;
  options.max_trust_region_radius = 1e16 / patience.damping;
  squares.solve(options, patience);
}

}  // namespace

extern "C" SALTUS_API const CeresSolvers saltus_ceres_solvers{line_search, dense, sparse};

}  // namespace saltus::inline jobs
