// A rank-revealing Cholesky factorisation, for its choice of rows alone.
#pragma once

#include <saltus/plugin/contact_problem.hpp>

namespace saltus::inline constraint {

/// Rows are offered one by one. The factor is kept as a skyline, so a chain of bodies takes linear time.
class IndependentRows {
 public:
  /// `gram` is symmetric and positive semidefinite, with a diagonal near one. It must outlive the calls below.
  void start(const SparseRows& gram);
  /// Keeps a largest subset of `rows` that is independent of each other and of those kept before. Large pivots go
  /// first, so that the subset is well conditioned.
  void offer(std::vector<int>& rows);
  bool kept(int row) const { return pivot_of_[row] >= 0; }

 private:
  /// Leaves the row's entries of the factor in `work_`, from `work_first_` on, and returns its pivot.
  double eliminate(int row);

  struct Row {
    std::size_t first, start;  ///< Its first column, and where that is in `entries_`. The diagonal is its last.
  };
  const SparseRows* gram_ = nullptr;
  std::vector<int> pivot_of_;
  std::vector<Row> factor_;
  std::vector<double> entries_, work_;
  std::size_t work_first_ = 0;
};

}  // namespace saltus::inline constraint
