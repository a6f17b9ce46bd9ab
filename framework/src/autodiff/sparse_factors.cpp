#include "autodiff/sparse_factors.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseLU>
#include <algorithm>
#include <limits>
#include <saltus/plugin/vectorised.hpp>
#include <utility>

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

/// Up to so many diagonals, a band costs less than finding an ordering does.
constexpr int widest_band = 128;

SALTUS_VECTORISED void subtract_multiple(double* __restrict row, const double* __restrict other, double multiple,
                                         int count) {
  int j = 0;
  for (; j + 4 <= count; j += 4) {
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; ++lane) row[j + lane] -= multiple * other[j + lane];
  }
  for (; j < count; ++j) row[j] -= multiple * other[j];
}

/// The rows breadth first, from the end of each coupled set (Cuthill and McKee), which makes the band narrow.
std::vector<int> band_order(const SparseRows& matrix) {
  const std::size_t size = matrix.starts.size() - 1;
  std::vector<int> order;
  std::vector<char> reached(size);
  const auto search_from = [&](int start) {
    std::size_t next = order.size();
    order.push_back(start);
    reached[start] = 1;
    for (; next < order.size(); ++next) {
      for (int at = matrix.starts[order[next]]; at < matrix.starts[order[next] + 1]; ++at) {
        if (std::exchange(reached[matrix.columns[at]], 1) == 0) order.push_back(matrix.columns[at]);
      }
    }
  };
  for (std::size_t row = 0; row < size; ++row) {
    if (reached[row] != 0) continue;
    const std::size_t first = order.size();
    search_from(static_cast<int>(row));
    const int farthest = order.back();
    for (; order.size() > first; order.pop_back()) reached[order.back()] = 0;
    search_from(farthest);
    if (reached[row] == 0) search_from(static_cast<int>(row));  // The pattern need not be symmetric.
  }
  return order;
}

/// LU with threshold pivoting within a band, which a stack or a chain has. As in LAPACK, a swap leaves the
/// multipliers of earlier columns where they are.
class Banded final : public SparseFactors {
 public:
  explicit Banded(const SparseRows& matrix) : size_(static_cast<int>(matrix.starts.size()) - 1), places_(size_) {
    for (int place = 0; const int i : band_order(matrix)) places_[i] = place++;
    for (int i = 0; i < size_; ++i) {
      for (int at = matrix.starts[i]; at < matrix.starts[i + 1]; ++at) {
        below_ = std::max(below_, places_[i] - places_[matrix.columns[at]]);
        above_ = std::max(above_, places_[matrix.columns[at]] - places_[i]);
      }
    }
  }

  bool is_narrow() const { return below_ + above_ < widest_band; }

  bool factor(const SparseRows& matrix) {
    entries_.resize(static_cast<std::size_t>(size_) * (2 * below_ + above_ + 1));
    swaps_.resize(size_);
    ends_.resize(size_);
    std::vector<double> column_scale(size_);
    for (int given = 0; given < size_; ++given) {
      for (int at = matrix.starts[given]; at < matrix.starts[given + 1]; ++at) {
        const int i = places_[given], j = places_[matrix.columns[at]];
        row(i)[j] += matrix.values[at];
        ends_[i] = std::max(ends_[i], j + 1);
        column_scale[j] = std::max(column_scale[j], std::abs(matrix.values[at]));
      }
    }
    for (int k = 0; k < size_; ++k) {
      int pivot = k;
      double largest = std::abs(row(k)[k]);
      for (int i = k + 1; i < end_below(k); ++i) {
        if (std::abs(row(i)[k]) > 4.0 * largest) [[unlikely]] {  // A swap widens the band.
          pivot = i;
          largest = std::abs(row(i)[k]);
        }
      }
      if (!(largest > 4.0 * std::numeric_limits<double>::epsilon() * column_scale[k])) return false;
      swaps_[k] = pivot;
      if (pivot != k) std::swap_ranges(row(k) + k, row(k) + std::max(ends_[k], ends_[pivot]), row(pivot) + k);
      std::swap(ends_[k], ends_[pivot]);
      const double reciprocal = row(k)[k] = 1.0 / row(k)[k];
      for (int i = k + 1; i < end_below(k); ++i) {
        const double multiple = row(i)[k] *= reciprocal;
        if (multiple == 0.0) continue;
        subtract_multiple(row(i) + k + 1, row(k) + k + 1, multiple, ends_[k] - k - 1);
        ends_[i] = std::max(ends_[i], ends_[k]);
      }
    }
    return true;
  }

  void solve(std::span<double> numbers) const override {
    std::vector<double> x = in_order(numbers);
    for (int k = 0; k < size_; ++k) {
      std::swap(x[k], x[swaps_[k]]);
      for (int i = k + 1; i < end_below(k); ++i) x[i] -= row(i)[k] * x[k];
    }
    for (int k = size_ - 1; k >= 0; --k) {
      double sum = x[k];
      for (int j = ends_[k] - 1; j > k; --j) sum -= row(k)[j] * x[j];
      x[k] = sum * row(k)[k];
    }
    for (int i = 0; i < size_; ++i) numbers[i] = x[places_[i]];
  }

  void solve_transposed(std::span<double> numbers) const override {
    std::vector<double> x = in_order(numbers);
    for (int k = 0; k < size_; ++k) {
      x[k] *= row(k)[k];
      subtract_multiple(x.data() + k + 1, row(k) + k + 1, x[k], ends_[k] - k - 1);
    }
    for (int k = size_ - 1; k >= 0; --k) {
      double sum = x[k];
      for (int i = end_below(k) - 1; i > k; --i) sum -= row(i)[k] * x[i];
      x[k] = x[swaps_[k]];
      x[swaps_[k]] = sum;
    }
    for (int i = 0; i < size_; ++i) numbers[i] = x[places_[i]];
  }

  std::size_t bytes() const override { return entries_.size() * sizeof(double); }

 private:
  std::vector<double> in_order(std::span<const double> numbers) const {
    std::vector<double> x(size_);
    for (int i = 0; i < size_; ++i) x[places_[i]] = numbers[i];
    return x;
  }
  /// Indexed by column. Swaps may add `below_` diagonals above.
  double* row(int i) { return entries_.data() + offset_of(i); }
  const double* row(int i) const { return entries_.data() + offset_of(i); }
  std::ptrdiff_t offset_of(int i) const { return std::ptrdiff_t{i} * (2 * below_ + above_) + below_; }
  int end_below(int column) const { return std::min(column + below_ + 1, size_); }

  int size_, below_ = 0, above_ = 0;
  std::vector<int> places_;        ///< Of the given rows, in the band.
  std::vector<int> swaps_, ends_;  ///< By row. The latter is one past its last entry.
  std::vector<double> entries_;
};

}  // namespace

std::shared_ptr<const SparseFactors> factor_sparse(const SparseRows& matrix) {
  if (auto band = std::make_shared<Banded>(matrix); band->is_narrow()) return band->factor(matrix) ? band : nullptr;
  auto factors = std::make_shared<Supernodal>();
  return factors->factor(matrix) ? factors : nullptr;
}

}  // namespace saltus::inline autodiff
