// The minimisers. Each continues a Search from its best point and stays inside the Space. A function that throws a
// saltus::Error at some point only rejects that point.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "jobs/solve/search.hpp"

namespace saltus::inline jobs {

/// Gives f(x), and fills `gradient`.
using Differentiable = std::function<double(std::span<const double> x, std::span<double> gradient)>;

/// Ceres' L-BFGS, restarted from a little way along the gradient whenever a kink stalls its line search.
/// It begins no further iteration once it has used `budget` evaluations.
void minimize_lbfgs(const Differentiable& function, const Space& space, Search& search,
                    long budget = std::numeric_limits<long>::max());

/// The textbook methods, on the variables as they are, so that a published rate means what it did.
void minimize_gradient_descent(const Differentiable& function, const Space& space, double rate, Search& search);
void minimize_adam(const Differentiable& function, const Space& space, double rate, Search& search);

/// A loss can be flat next to a bound: a restitution near zero gives no bounce at all. This tries finite steps off
/// the bound for each of the first `count` numbers that is on one, and returns whether any lowered the loss.
bool step_off_bounds(const std::function<double(const Point&)>& loss, const Space& space, std::size_t count,
                     Search& search);

/// A sum of squares near a point. In a SumOfSquares it is reduced by QR to one row for each of the n variables.
///   loss(x + d) ~ |residual + jacobian d|^2 + (loss - |residual|^2)
struct Linearization {
  double loss = 0;
  std::vector<double> residual;  ///< Empty without derivatives.
  std::vector<double> jacobian;  ///< Row-major.
};

inline double total_loss(const std::vector<Linearization>& terms) {
  double loss = 0;
  for (const Linearization& term : terms) loss += term.loss;
  return loss;
}

/// A sum of terms. x starts with `shared` numbers that all terms depend on; then come the own numbers of each in turn.
struct SumOfSquares {
  std::size_t shared = 0;
  std::vector<std::size_t> own;  ///< One count for each term.
  /// Every term, as a function of the shared numbers followed by its own.
  std::function<std::vector<Linearization>(const Point& x, bool derivatives)> evaluate;
};

struct Patience {
  double gain = 1e-12;    ///< Stop when a step changes the loss by less than this share.
  int rejections = 12;    ///< Or after so many rejected steps in a row.
  double damping = 1e-2;  ///< Of the first step, as a share of the diagonal. Less suits a start near the minimum.
};

/// Ceres' Levenberg-Marquardt. Returns whether it ended where the gradient vanishes, and not at a kink or a wall.
bool minimize_levenberg_marquardt(const SumOfSquares& function, const Space& space, const Patience& patience,
                                  Search& search);

/// Which numbers each term of a sum depends on.
struct Sparsity {
  struct Block {
    std::size_t first = 0, count = 0;
  };
  struct Term {
    std::vector<std::size_t> blocks;  ///< In the order of its Jacobian's columns.
    std::size_t rows = 0;
  };
  std::vector<Block> blocks;
  std::vector<Term> terms;
};

struct SparseSquares {
  Sparsity sparsity;
  std::function<std::vector<Linearization>(const Point& x, bool derivatives)> evaluate;
  /// Optional. Given the latest point, which was rejected, one near it that may do better.
  std::function<std::optional<Point>(const Point& x)> repair;
};

/// The same by sparse Cholesky factors. `damping`, in the unit of the loss, weighs the squares of the first step's
/// numbers, all alike. It is left at that of the last steps that succeeded.
///
/// Ever shorter steps would end on the first kink or jump, such as an impact that crosses the end of the run. So there
/// it takes a rejected step anyway and goes on from the far side, preferring one that loses a small share of `slack`.
/// It needs a search that stops when the loss is level. Returns whether it took such a step.
bool minimize_sparse(const SparseSquares& function, const Space& space, double slack, double& damping, Search& search);

}  // namespace saltus::inline jobs
