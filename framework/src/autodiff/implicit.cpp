#include <algorithm>
#include <limits>
#include <saltus/plugin/implicit.hpp>
#include <utility>

#include "autodiff/sparse_factors.hpp"

namespace saltus {
namespace {

using detail::active_tape;
using detail::Slot;

constexpr std::size_t most_dense_rows = 240;

/// Where each diagonal block of a matrix ends. Nothing lies outside the blocks.
void find_blocks(const SparseRows& matrix, std::size_t size, std::vector<std::size_t>& ends) {
  ends.clear();
  std::size_t reach = 0;
  for (std::size_t row = 0; row < size; ++row) {
    std::size_t first = row;
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      first = std::min<std::size_t>(first, matrix.columns[at]);
      reach = std::max<std::size_t>(reach, matrix.columns[at]);
    }
    while (!ends.empty() && ends.back() > first) ends.pop_back();
    if (reach <= row) ends.push_back(row + 1);
  }
}

/// P A = L U, row by row, with the reciprocals of U's diagonal. Step k swapped the rows k and swaps[k].
struct DenseFactors {
  std::size_t size = 0;
  const double* entries = nullptr;
  const std::size_t* swaps = nullptr;

  void solve(double* x) const {
    for (std::size_t i = 0; i < size; ++i) {
      std::swap(x[i], x[swaps[i]]);
      double sum = x[i];
      for (std::size_t j = 0; j < i; ++j) sum -= entries[i * size + j] * x[j];
      x[i] = sum;
    }
    for (std::size_t i = size; i-- > 0;) {
      double sum = x[i];
      for (std::size_t j = size - 1; j > i; --j) sum -= entries[i * size + j] * x[j];
      x[i] = sum * entries[i * size + i];
    }
  }

  void solve_transposed(double* x) const {
    for (std::size_t i = 0; i < size; ++i) {
      x[i] *= entries[i * size + i];
      for (std::size_t j = i + 1; j < size; ++j) x[j] -= entries[i * size + j] * x[i];
    }
    for (std::size_t i = size; i-- > 0;) {
      for (std::size_t j = 0; j < i; ++j) x[j] -= entries[i * size + j] * x[i];
    }
    for (std::size_t i = size; i-- > 0;) std::swap(x[i], x[swaps[i]]);
  }
};

/// The same for each diagonal block, one after another.
struct BlockFactors {
  std::span<const std::size_t> ends;
  const double* entries = nullptr;
  const std::size_t* swaps = nullptr;

  template <auto solve>
  void apply(double* x) const {
    const double* next = entries;
    for (std::size_t first = 0; const std::size_t end : ends) {
      (DenseFactors{end - first, next, swaps + first}.*solve)(x + first);
      next += (end - first) * (end - first);
      first = end;
    }
  }
};

/// row -= factor * pivot_row, two numbers at a time so that it vectorises.
void eliminate(double* __restrict row, const double* __restrict pivot_row, double factor, std::size_t count) {
  std::size_t j = 0;
  for (; j + 1 < count; j += 2) {
    row[j] -= factor * pivot_row[j];
    row[j + 1] -= factor * pivot_row[j + 1];
  }
  if (j < count) row[j] -= factor * pivot_row[j];
}

/// What the tape keeps of one solve.
struct SavedSolve {
  BlockFactors dense;
  const SparseFactors* sparse = nullptr;
  std::span<const Slot> residual;
  std::span<double> scratch;
  Slot first_output = 0;

  static void transpose(const void* saved, double* adjoints) {
    const auto& [dense, sparse, residual, scratch, first_output] = *static_cast<const SavedSolve*>(saved);
    std::copy_n(adjoints + first_output, scratch.size(), scratch.begin());
    if (sparse != nullptr) {
      sparse->solve_transposed(scratch);
    } else {
      dense.apply<&DenseFactors::solve_transposed>(scratch.data());
    }
    for (std::size_t i = 0; i < scratch.size(); ++i) {
      if (residual[i] != 0) adjoints[residual[i]] -= scratch[i];
    }
  }
};

}  // namespace

struct LinearSystem::Factors {
  std::vector<double> entries, scratch;
  std::vector<std::size_t> swaps, ends;
  std::shared_ptr<const SparseFactors> sparse;

  bool factor_block(const SparseRows& matrix, std::size_t first, std::size_t n) {
    entries.resize(entries.size() + n * n);
    swaps.resize(first + n);
    std::vector<double>& column_scale = scratch;
    column_scale.assign(n, 0.0);
    double* const a = entries.data() + entries.size() - n * n;
    for (std::size_t i = 0; i < n; ++i) {
      for (int at = matrix.starts[first + i]; at < matrix.starts[first + i + 1]; ++at) {
        const std::size_t j = matrix.columns[at] - first;
        a[i * n + j] += matrix.values[at];
        column_scale[j] = std::max(column_scale[j], std::abs(matrix.values[at]));
      }
    }
    for (std::size_t k = 0; k < n; ++k) {
      std::size_t pivot = k;
      double largest = std::abs(a[k * n + k]);
      for (std::size_t i = k + 1; i < n; ++i) {
        if (std::abs(a[i * n + k]) > 4.0 * largest) {  // A swap must be worth its time.
          pivot = i;
          largest = std::abs(a[i * n + k]);
        }
      }
      if (!(largest > 4.0 * std::numeric_limits<double>::epsilon() * column_scale[k])) return false;
      swaps[first + k] = pivot;
      if (pivot != k) std::swap_ranges(a + k * n, a + (k + 1) * n, a + pivot * n);
      const double reciprocal = a[k * n + k] = 1.0 / a[k * n + k];
      for (std::size_t i = k + 1; i < n; ++i) {
        const double multiple = a[i * n + k] *= reciprocal;
        if (multiple != 0.0) eliminate(a + i * n + k + 1, a + k * n + k + 1, multiple, n - k - 1);
      }
    }
    return true;
  }
};

LinearSystem::LinearSystem() : factors_(std::make_unique<Factors>()) {}
LinearSystem::~LinearSystem() = default;

bool LinearSystem::factor(const SparseRows& matrix) {
  const std::size_t size = matrix.starts.empty() ? 0 : matrix.starts.size() - 1;
  find_blocks(matrix, size, factors_->ends);
  std::size_t largest = 0;
  for (std::size_t first = 0; const std::size_t end : factors_->ends)
    largest = std::max(largest, end - std::exchange(first, end));
  factors_->sparse = largest > most_dense_rows ? factor_sparse(matrix) : nullptr;
  factors_->entries.clear();
  factors_->swaps.clear();
  bool regular = largest <= most_dense_rows || factors_->sparse != nullptr;
  for (std::size_t first = 0; const std::size_t end : factors_->ends) {
    if (largest <= most_dense_rows) regular = regular && factors_->factor_block(matrix, first, end - first);
    first = end;
  }
  if (!regular || factors_->sparse) factors_->swaps.clear();
  return regular;
}

void LinearSystem::solve(std::span<double> x) const {
  if (factors_->sparse) return factors_->sparse->solve(x);
  if (x.size() != factors_->swaps.size()) throw JobError("a LinearSystem needs a factored matrix of the vector's size");
  BlockFactors{factors_->ends, factors_->entries.data(), factors_->swaps.data()}.apply<&DenseFactors::solve>(x.data());
}

void LinearSystem::differentiate(std::span<const double> solution, std::span<const Jet> residual,
                                 std::span<Jet> x) const {
  std::vector<double>& tangent = factors_->scratch;
  tangent.resize(solution.size());
  for (int lane = 0; lane < Jet::DIMENSION; ++lane) {
    for (std::size_t i = 0; i < tangent.size(); ++i) tangent[i] = -residual[i].v[lane];
    solve(tangent);
    for (std::size_t i = 0; i < tangent.size(); ++i) x[i].v[lane] = tangent[i];
  }
  for (std::size_t i = 0; i < tangent.size(); ++i) x[i].a = solution[i];
}

void LinearSystem::differentiate(std::span<const double> solution, std::span<const Var> residual,
                                 std::span<Var> x) const {
  const std::size_t size = solution.size();
  if (std::all_of(residual.begin(), residual.end(), [](const Var& r) { return is_constant(r); })) {
    for (std::size_t i = 0; i < size; ++i) x[i] = Var(solution[i]);
    return;
  }
  Arena& arena = active_tape->arena();
  const std::span<Slot> slots = arena.allocate<Slot>(size);
  for (std::size_t i = 0; i < size; ++i) slots[i] = residual[i].slot;
  SavedSolve saved{.sparse = factors_->sparse.get(),
                   .residual = slots,
                   .scratch = arena.allocate<double>(size),
                   .first_output = active_tape->reserve(size)};
  if (factors_->sparse) {
    arena.keep(factors_->sparse, factors_->sparse->bytes());
  } else {
    if (size != factors_->swaps.size()) throw JobError("a LinearSystem needs a factored matrix of the vector's size");
    saved.dense = {arena.copy(std::span(std::as_const(factors_->ends))),
                   arena.copy(std::span(std::as_const(factors_->entries))).data(),
                   arena.copy(std::span(std::as_const(factors_->swaps))).data()};
  }
  active_tape->record_block(SavedSolve::transpose, arena.store(saved));
  for (std::size_t i = 0; i < size; ++i) x[i] = Var(solution[i], saved.first_output + static_cast<Slot>(i));
}

}  // namespace saltus
