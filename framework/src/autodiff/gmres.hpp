// Eigen's GMRES, on a matrix that is known by its products alone.
#pragma once

#include <Eigen/SparseCore>
#include <functional>
#include <unsupported/Eigen/IterativeSolvers>

namespace saltus::inline autodiff {

using Product = std::function<Eigen::VectorXd(const Eigen::VectorXd&)>;
struct MatrixFree;

}  // namespace saltus::inline autodiff

template <>
struct Eigen::internal::traits<saltus::MatrixFree> : traits<SparseMatrix<double>> {};

namespace saltus::inline autodiff {

// NOLINTBEGIN(readability-identifier-naming): the names are Eigen's.
struct MatrixFree : Eigen::EigenBase<MatrixFree> {
  using Scalar = double;
  using RealScalar = double;
  using StorageIndex = int;
  enum { ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic, IsRowMajor = 0 };

  MatrixFree(const Product& multiply, Eigen::Index count) : product(multiply), order(count) {}
  Eigen::Index rows() const { return order; }
  Eigen::Index cols() const { return order; }
  Eigen::VectorXd operator*(const Eigen::VectorXd& x) const { return product(x); }

  const Product& product;
  Eigen::Index order;
};
// NOLINTEND(readability-identifier-naming)

/// Returns what is left of the right side, as a share of it.
inline double gmres(const Product& product, const Eigen::VectorXd& right_side, double tolerance, Eigen::VectorXd& x) {
  constexpr Eigen::Index longest_basis = 200, most_iterations = 5000;
  if (right_side.isZero(0.0)) {
    x = right_side;
    return 0.0;
  }
  const MatrixFree matrix(product, right_side.size());
  Eigen::GMRES<MatrixFree, Eigen::IdentityPreconditioner> solver(matrix);
  solver.set_restart(std::min(right_side.size(), longest_basis));
  solver.setMaxIterations(most_iterations).setTolerance(tolerance);
  x = solver.solve(right_side);
  return solver.error();
}

}  // namespace saltus::inline autodiff
