// Levenberg-Marquardt by Ceres, on terms that are evaluated together, and so in parallel, before Ceres asks for each.
#include <ceres/cost_function.h>
#include <ceres/evaluation_callback.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <algorithm>
#include <cmath>

#include "jobs/solve/minimize.hpp"

namespace saltus::inline jobs {
namespace {

/// The function in steps from the search's best point.
class Evaluator final : public ceres::EvaluationCallback {
 public:
  Evaluator(const SumOfSquares& function, const Space& space, Search& search)
      : function_(function), space_(space), search_(search), origin_(search.best()), steps_(space.size(), 0.0) {
    std::size_t first = function.shared;
    for (const std::size_t count : function.own) {
      first_own_.push_back(first);
      first += count;
    }
    for (std::size_t i = 0; i < space.size(); ++i) {
      lowest_.push_back(space[i].step_to(origin_[i], space[i].lower));
      highest_.push_back(space[i].step_to(origin_[i], space[i].upper));
    }
  }

  void PrepareForEvaluation(bool derivatives, bool /*new_point*/) override {
    terms_.clear();
    if (search_.running()) evaluate(derivatives);
    if (!derivatives || !terms_.empty()) return;
    // Ceres logs an error if it is denied a Jacobian, whereas a zero one ends it quietly.
    search_.fail("the loss is not finite");
    stationary_ = false;
    for (const std::size_t own : function_.own) {
      const std::size_t n = function_.shared + own;
      terms_.push_back({.residual = std::vector(n, 0.0), .jacobian = std::vector(n * n, 0.0)});
    }
  }

  /// Adds the parameter blocks. Ceres refuses bounds that meet; such a number is held by its zero column.
  void declare(ceres::Problem& problem, std::size_t first, std::size_t count) {
    problem.AddParameterBlock(&steps_[first], static_cast<int>(count));
    for (std::size_t i = first; i < first + count; ++i) {
      if (lowest_[i] >= highest_[i]) continue;
      const int index = static_cast<int>(i - first);
      if (std::isfinite(lowest_[i])) problem.SetParameterLowerBound(&steps_[first], index, lowest_[i]);
      if (std::isfinite(highest_[i])) problem.SetParameterUpperBound(&steps_[first], index, highest_[i]);
    }
  }

  double* block(std::size_t first) { return &steps_[first]; }
  std::size_t first_own(std::size_t term) const { return first_own_[term]; }
  /// Null where the point was rejected.
  const Linearization* term(std::size_t index) const { return terms_.empty() ? nullptr : &terms_[index]; }
  /// At the latest accepted point, the residuals are orthogonal to every free column.
  bool stationary() const { return stationary_; }

 private:
  void evaluate(bool derivatives) {
    Point x = moved(space_, origin_, steps_);
    for (std::size_t i = 0; i < x.size(); ++i) {  // Exactly on the bound, whatever the rounding.
      if (steps_[i] <= lowest_[i]) x[i] = space_[i].lower;
      if (steps_[i] >= highest_[i]) x[i] = space_[i].upper;
    }
    try {
      terms_ = function_.evaluate(x, derivatives);
    } catch (const Error& error) {
      if (derivatives) search_.fail(error.what());
    }
    double loss = terms_.empty() ? HUGE_VAL : 0.0;
    for (const Linearization& term : terms_) loss += term.loss;
    search_.record(x, loss);
    if (!std::isfinite(loss)) terms_.clear();
    if (derivatives && !terms_.empty()) adapt_columns(x, loss);
  }

  template <class Visit>
  void for_each_entry(Visit visit) {
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      const std::size_t n = terms_[t].residual.size();
      for (std::size_t row = 0; row < n; ++row) {
        for (std::size_t column = 0; column < n; ++column) {
          const std::size_t i = column < function_.shared ? column : first_own_[t] + column - function_.shared;
          visit(i, terms_[t].jacobian[row * n + column], terms_[t].residual[row]);
        }
      }
    }
  }

  /// Ceres only cuts a step off at a bound, and then crawls along it. Zeroing the column of a number that presses on
  /// its bound lets the others take the step that is best for them.
  void adapt_columns(const Point& x, double loss) {
    std::vector<double> slope(x.size(), 0.0), squares(x.size(), 0.0);
    for_each_entry([&](std::size_t i, double entry, double residual) {
      slope[i] += entry * residual;
      squares[i] += entry * entry;
    });
    std::vector<double> factor(x.size(), 0.0);
    stationary_ = true;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (space_[i].blocks(x[i], slope[i])) continue;
      factor[i] = space_[i].stretch(x[i]);
      stationary_ = stationary_ && slope[i] * slope[i] <= 1e-8 * squares[i] * loss;
    }
    for_each_entry([&](std::size_t i, double& entry, double /*residual*/) { entry *= factor[i]; });
  }

  const SumOfSquares& function_;
  const Space& space_;
  Search& search_;
  Point origin_;
  std::vector<double> steps_, lowest_, highest_;
  std::vector<std::size_t> first_own_;
  std::vector<Linearization> terms_;
  bool stationary_ = false;
};

/// One term's n rows, and a last one for the part of its loss that no variable changes.
class Term final : public ceres::CostFunction {
 public:
  Term(const Evaluator& evaluator, std::size_t index, const std::vector<std::size_t>& block_sizes)
      : evaluator_(evaluator), index_(index) {
    for (const std::size_t size : block_sizes) {
      mutable_parameter_block_sizes()->push_back(static_cast<int>(size));
      n_ += size;
    }
    set_num_residuals(static_cast<int>(n_ + 1));
  }

  bool Evaluate(const double* const* /*steps*/, double* residuals, double** jacobians) const override {
    const Linearization* term = evaluator_.term(index_);
    if (term == nullptr) return false;
    std::fill_n(residuals, n_, 0.0);
    std::ranges::copy(term->residual, residuals);
    double rest = term->loss;
    for (const double residual : term->residual) rest -= residual * residual;
    residuals[n_] = std::sqrt(std::max(rest, 0.0));

    std::size_t first = 0;
    for (std::size_t block = 0; jacobians != nullptr && block < parameter_block_sizes().size(); ++block) {
      const auto width = static_cast<std::size_t>(parameter_block_sizes()[block]);
      for (std::size_t row = 0; row < n_; ++row) {
        std::copy_n(&term->jacobian[row * n_ + first], width, jacobians[block] + row * width);
      }
      std::fill_n(jacobians[block] + n_ * width, width, 0.0);
      first += width;
    }
    return true;
  }

 private:
  const Evaluator& evaluator_;
  std::size_t index_, n_ = 0;
};

class Referee final : public ceres::IterationCallback {
 public:
  Referee(Search& search, int most_rejections) : search_(search), most_rejections_(most_rejections) {}

  ceres::CallbackReturnType operator()(const ceres::IterationSummary& summary) override {
    if (summary.iteration == 0) return ceres::SOLVER_CONTINUE;
    search_.end_iteration();
    rejections_ = summary.step_is_successful ? 0 : rejections_ + 1;
    const bool vanishing = summary.step_is_valid && summary.step_norm < 1e-12;
    const bool done = rejections_ >= most_rejections_ || vanishing || creeping(summary);
    return done || !search_.running() ? ceres::SOLVER_TERMINATE_SUCCESSFULLY : ceres::SOLVER_CONTINUE;
  }

 private:
  /// Against a jump in the loss, short steps succeed and longer ones fail, and both get ever shorter.
  bool creeping(const ceres::IterationSummary& summary) {
    constexpr int most_fruitless = 10;
    if (search_.best_loss() < (1 - 1e-5) * last_gain_at_) {
      last_gain_at_ = search_.best_loss();
      fruitless_ = 0;
    }
    fruitless_ += summary.step_is_successful ? 0 : 1;
    return fruitless_ >= most_fruitless && summary.step_is_successful;
  }

  Search& search_;
  int most_rejections_, rejections_ = 0, fruitless_ = 0;
  double last_gain_at_ = HUGE_VAL;
};

/// The first damping is max(loss, 1% of the diagonal). With the loss as its floor no step is longer than 1/2, so
/// that a number with little effect cannot leap to where the contacts are all different.
ceres::Solver::Options options_for(double loss, const Patience& patience) {
  ceres::Solver::Options options;
  options.logging_type = ceres::SILENT;
  options.linear_solver_type = ceres::DENSE_QR;
  options.max_num_iterations = std::numeric_limits<int>::max();
  options.max_num_line_search_step_size_iterations = 0;
  options.max_num_consecutive_invalid_steps = patience.rejections + 1;  // The Referee ends it first, quietly.
  options.jacobi_scaling = false;
  options.initial_trust_region_radius = 100;
  options.max_trust_region_radius = 1e12;
  options.min_lm_diagonal = options.initial_trust_region_radius * loss;
  options.max_lm_diagonal = std::numeric_limits<double>::max();
  options.function_tolerance = patience.gain;
  options.gradient_tolerance = options.parameter_tolerance = 0;
  return options;
}

}  // namespace

bool minimize_levenberg_marquardt(const SumOfSquares& function, const Space& space, const Patience& patience,
                                  Search& search) {
  const double first_loss = search.best_loss();
  if (first_loss == 0) return true;
  if (!(first_loss < 1e300)) search.fail("the loss is too large to work with");
  if (!search.running()) return false;

  Evaluator evaluator(function, space, search);
  ceres::Problem::Options problem_options;
  problem_options.evaluation_callback = &evaluator;
  ceres::Problem problem(problem_options);
  const auto ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  if (function.shared > 0) {
    evaluator.declare(problem, 0, function.shared);
    ordering->AddElementToGroup(evaluator.block(0), 1);
  }
  for (std::size_t term = 0; term < function.own.size(); ++term) {
    std::vector<double*> blocks;
    std::vector<std::size_t> sizes;
    if (function.shared > 0) {
      blocks.push_back(evaluator.block(0));
      sizes.push_back(function.shared);
    }
    if (function.own[term] > 0) {
      evaluator.declare(problem, evaluator.first_own(term), function.own[term]);
      blocks.push_back(evaluator.block(evaluator.first_own(term)));
      sizes.push_back(function.own[term]);
      ordering->AddElementToGroup(blocks.back(), 0);
    }
    problem.AddResidualBlock(new Term(evaluator, term, sizes), nullptr, blocks);  // Takes ownership.
  }

  ceres::Solver::Options options = options_for(first_loss, patience);
  // Eliminating each term's own numbers first keeps the cost linear in the number of terms.
  if (function.shared > 0 && ordering->GroupSize(0) > 1) {
    options.linear_solver_type = ceres::DENSE_SCHUR;
    options.linear_solver_ordering = ordering;
  }
  Referee referee(search, patience.rejections);
  options.callbacks = {&referee};
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  return evaluator.stationary() || search.best_loss() < 1e-18 * first_loss;
}

}  // namespace saltus::inline jobs
