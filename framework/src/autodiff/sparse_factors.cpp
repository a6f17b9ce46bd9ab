#include "autodiff/sparse_factors.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseLU>

namespace saltus::inline autodiff {
namespace {

using Matrix = Eigen::SparseMatrix<double>;

/// Minimum degree suits the symmetric pattern of contacts. SparseLU wants the inverse of what AMDOrdering gives.
struct SymmetricOrdering {
  using PermutationType = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;
  void operator()(const Matrix& matrix, PermutationType& order) const {
    PermutationType inverse;
    Eigen::AMDOrdering<int>()(matrix, inverse);
    order = inverse.inverse();
  }
};

class Supernodal final : public SparseFactors {
 public:
  bool factor(const SparseRows& rows) {
    // Read by columns, the rows are the transposed matrix.
    const auto size = static_cast<Eigen::Index>(rows.starts.size() - 1);
    const Matrix transposed = Eigen::Map<const Matrix>(size, size, rows.starts.back(), rows.starts.data(),
                                                       rows.columns.data(), rows.values.data());
    of_transposed_.isSymmetric(true);
    of_transposed_.setPivotThreshold(1e-3);  // Leaving the diagonal costs fill.
    of_transposed_.compute(transposed);
    return of_transposed_.info() == Eigen::Success;
  }

  void solve(std::span<double> x) const override {
    const Eigen::VectorXd given = view(x);
    const Eigen::VectorXd found = of_transposed_.transpose().solve(given);
    view(x) = found;
  }

  void solve_transposed(std::span<double> x) const override {
    const Eigen::VectorXd given = view(x);
    const Eigen::VectorXd found = of_transposed_.solve(given);
    view(x) = found;
  }

  std::size_t bytes() const override {
    // Eigen reserves about twice what it fills.
    return 2 * sizeof(double) * static_cast<std::size_t>(of_transposed_.nnzL() + of_transposed_.nnzU());
  }

 private:
  static Eigen::Map<Eigen::VectorXd> view(std::span<double> x) {
    return {x.data(), static_cast<Eigen::Index>(x.size())};
  }

  mutable Eigen::SparseLU<Matrix, SymmetricOrdering> of_transposed_;  // Its transpose() is not const.
};

}  // namespace

std::shared_ptr<const SparseFactors> factor_sparse(const SparseRows& matrix) {
  auto factors = std::make_shared<Supernodal>();
  return factors->factor(matrix) ? factors : nullptr;
}

}  // namespace saltus::inline autodiff
