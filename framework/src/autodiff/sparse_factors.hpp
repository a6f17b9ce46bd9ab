// The LU factors of a large sparse matrix. In a file of its own, since Eigen's solver is slow to compile.
#pragma once

#include <memory>
#include <saltus/plugin/contact_problem.hpp>

namespace saltus::inline autodiff {

class SparseFactors {
 public:
  virtual ~SparseFactors() = default;
  virtual void solve(std::span<double> x) const = 0;
  virtual void solve_transposed(std::span<double> x) const = 0;
  virtual std::size_t bytes() const = 0;
};

/// Null if the matrix is singular.
std::shared_ptr<const SparseFactors> factor_sparse(const SparseRows& matrix);

}  // namespace saltus::inline autodiff
