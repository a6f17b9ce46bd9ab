#include <algorithm>
#include <saltus/plugin/implicit.hpp>
#include <utility>

#include "autodiff/dense_factors.hpp"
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

/// What the tape keeps of one solve.
struct SavedSolve {
  DenseFactors dense;
  const SparseFactors* sparse = nullptr;
  std::span<const Slot> residual;
  Slot first_output = 0;

  void solve_transposed(std::span<double> x) const {
    sparse != nullptr ? sparse->solve_transposed(x) : dense.solve_transposed(x.data());
  }
  void solve_transposed(std::span<Lanes> x) const {
    if (sparse == nullptr) return dense.solve_transposed(x.data());
    std::vector<double> one(x.size());
    for (std::size_t lane = 0; lane < Lanes::count; ++lane) {
      for (std::size_t i = 0; i < x.size(); ++i) one[i] = x[i][lane];
      sparse->solve_transposed(one);
      for (std::size_t i = 0; i < x.size(); ++i) x[i][lane] = one[i];
    }
  }

  template <class X>
  void transpose(X* adjoints) const {
    thread_local std::vector<X> weights;
    weights.assign(adjoints + first_output, adjoints + first_output + residual.size());
    solve_transposed(std::span(weights));
    for (std::size_t i = 0; i < residual.size(); ++i) {
      if (residual[i] != 0) adjoints[residual[i]] -= weights[i];
    }
  }
};

}  // namespace

struct LinearSystem::Factors {
  std::vector<double> entries, scratch;
  std::vector<std::size_t> swaps, ends;
  std::shared_ptr<const SparseFactors> sparse;

  DenseFactors dense() const { return {ends, entries.data(), swaps.data()}; }
  /// For blocks that end at `ends`.
  void clear_entries() {
    std::size_t count = 0;
    for (std::size_t first = 0; const std::size_t end : ends)
      count += DenseFactors::room(end - std::exchange(first, end));
    entries.assign(count, 0.0);
    sparse = nullptr;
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
  if (largest > most_dense_rows) {
    factors_->swaps.clear();
    factors_->sparse = factor_sparse(matrix);
    return factors_->sparse != nullptr;
  }
  factors_->clear_entries();
  double* block = factors_->entries.data();
  for (std::size_t first = 0; const std::size_t end : factors_->ends) {
    for (std::size_t row = first; row < end; ++row) {
      double* own = block + (row - first) * stride(end - first);
      for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
        own[matrix.columns[at] - first] += matrix.values[at];
    }
    block += DenseFactors::room(end - std::exchange(first, end));
  }
  return factor();
}

double* LinearSystem::entries(std::size_t size) {
  factors_->ends.assign(1, size);
  factors_->clear_entries();
  return factors_->entries.data();
}

bool LinearSystem::factor() {
  Factors& own = *factors_;
  own.swaps.resize(own.ends.empty() ? 0 : own.ends.back());
  if (factor_dense(own.ends, own.entries.data(), own.swaps.data())) return true;
  own.swaps.clear();
  return false;
}

void LinearSystem::solve(std::span<double> x) const {
  if (factors_->sparse) return factors_->sparse->solve(x);
  if (x.size() != factors_->swaps.size()) throw JobError("a LinearSystem needs a factored matrix of the vector's size");
  factors_->dense().solve(x.data());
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
  SavedSolve saved{.sparse = factors_->sparse.get(), .residual = slots, .first_output = active_tape->reserve(size)};
  if (factors_->sparse) {
    arena.keep(factors_->sparse, factors_->sparse->bytes());
  } else {
    if (size != factors_->swaps.size()) throw JobError("a LinearSystem needs a factored matrix of the vector's size");
    saved.dense = {arena.copy(std::span(std::as_const(factors_->ends))),
                   arena.copy(std::span(std::as_const(factors_->entries))).data(),
                   arena.copy(std::span(std::as_const(factors_->swaps))).data()};
  }
  active_tape->record_block(arena.store(saved));
  for (std::size_t i = 0; i < size; ++i) x[i] = Var(solution[i], saved.first_output + static_cast<Slot>(i));
}

}  // namespace saltus
