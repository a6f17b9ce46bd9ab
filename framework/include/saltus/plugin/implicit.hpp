// Differentiates a converged solve at its solution, not through its iterations.
//
// If r(x, inputs) = 0 then dx = -A^-1 dr, where A = dr/dx and dr is the change of r with x held still. So solve in
// doubles, evaluate r once in T at that solution, and hand both here. Eigen's solvers must never see a Jet: they
// skip entries that equal zero, and their derivatives with them.
#pragma once

#include <memory>
#include <saltus/plugin/contact_problem.hpp>
#include <span>

namespace saltus {

/// A square matrix, factored: dense when small, sparse when large. Reuse one, and small solves allocate nothing.
class SALTUS_API LinearSystem {
 public:
  LinearSystem();
  ~LinearSystem();

  /// False if the matrix is singular. It need not be symmetric.
  bool factor(const SparseRows& matrix);
  /// For a small dense matrix: gives room for its entries, as zeros, in rows that start stride(size) apart. Fill them,
  /// and call factor().
  double* entries(std::size_t size);
  static constexpr std::size_t stride(std::size_t size) { return (size + 3) / 4 * 4; }
  bool factor();

  /// x = A^-1 x
  void solve(std::span<double> x) const;

  /// Gives x the values of `solution` and the derivative -A^-1 d(residual). The residual's values are ignored.
  void differentiate(std::span<const double> solution, std::span<const Jet> residual, std::span<Jet> x) const;
  /// The same as one block node, which keeps its own copy of the factors.
  void differentiate(std::span<const double> solution, std::span<const Var> residual, std::span<Var> x) const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace saltus
