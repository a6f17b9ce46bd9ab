#include "constraint/independent_rows.hpp"

#include <algorithm>

namespace saltus::inline constraint {
namespace {

/// A smaller pivot is rounding, which a robot's ill-conditioned mass matrix takes up to 1e-11 in a redundant row.
constexpr double least_pivot = 1e-9;

}  // namespace

void IndependentRows::start(const SparseRows& gram) {
  gram_ = &gram;
  pivot_of_.assign(gram.starts.size() - 1, -1);
  work_.resize(pivot_of_.size());
  factor_.clear();
  entries_.clear();
}

double IndependentRows::eliminate(int row) {
  const std::size_t count = factor_.size();
  const int begin = gram_->starts[row], end = gram_->starts[row + 1];
  work_first_ = count;
  for (int at = begin; at < end; ++at) {
    if (kept(gram_->columns[at])) work_first_ = std::min<std::size_t>(work_first_, pivot_of_[gram_->columns[at]]);
  }
  std::fill(work_.data() + work_first_, work_.data() + count, 0.0);
  double pivot = 0;
  for (int at = begin; at < end; ++at) {
    const int column = gram_->columns[at];
    if (column == row) pivot = gram_->values[at];
    if (kept(column)) work_[pivot_of_[column]] = gram_->values[at];
  }
  for (std::size_t k = work_first_; k < count; ++k) {
    const auto [first, start] = factor_[k];
    double sum = work_[k];
    for (std::size_t j = std::max(first, work_first_); j < k; ++j) sum -= entries_[start + j - first] * work_[j];
    work_[k] = sum / entries_[start + k - first];
    pivot -= work_[k] * work_[k];
  }
  return pivot;
}

void IndependentRows::offer(std::vector<int>& rows) {
  for (const double enough : {1e-2, 1e-4, 1e-6, 1e-8, least_pivot}) {
    std::size_t waiting = 0;
    for (const int row : rows) {
      const double pivot = eliminate(row);
      if (!(pivot > enough)) {
        if (pivot > least_pivot) rows[waiting++] = row;
        continue;
      }
      const std::size_t count = factor_.size();
      pivot_of_[row] = static_cast<int>(count);
      factor_.push_back({work_first_, entries_.size()});
      entries_.insert(entries_.end(), work_.data() + work_first_, work_.data() + count);
      entries_.push_back(std::sqrt(pivot));
    }
    rows.resize(waiting);
  }
}

}  // namespace saltus::inline constraint
