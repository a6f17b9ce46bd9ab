#include "autodiff/dense_factors.hpp"

#include <algorithm>
#include <limits>
#include <saltus/plugin/vectorised.hpp>
#include <utility>

namespace saltus::inline autodiff {
namespace {

/// A row is a whole number of these.
using Four [[gnu::vector_size(4 * sizeof(double)), gnu::aligned(sizeof(double))]] = double;

Four& four_at(double* numbers) { return *reinterpret_cast<Four*>(numbers); }

SALTUS_VECTORISED bool factor_block(std::size_t n, double* a, std::size_t* swaps) {
  const std::size_t stride = LinearSystem::stride(n);
  double* const column_scale = a + 2 * n * stride;
  for (std::size_t j = 0; j < stride; j += 4) {
    Four most{};
    for (std::size_t i = 0; i < n; ++i) {
      const Four entries = four_at(a + i * stride + j), sizes = entries < 0.0 ? -entries : entries;
      most = sizes > most ? sizes : most;
    }
    four_at(column_scale + j) = most;
  }
  for (std::size_t k = 0; k < n; ++k) {
    double *const own = a + k * stride, *const multiples = a + (n + k) * stride;
    std::size_t pivot = k;
    double largest = std::abs(own[k]);
    for (std::size_t i = k + 1; i < n; ++i) {
      if (std::abs(a[i * stride + k]) > 4.0 * largest) {  // A swap must be worth its time.
        pivot = i;
        largest = std::abs(a[i * stride + k]);
      }
    }
    if (!(largest > 4.0 * std::numeric_limits<double>::epsilon() * column_scale[k])) return false;
    swaps[k] = pivot;
    if (pivot != k) std::swap_ranges(own, own + stride, a + pivot * stride);
    const double reciprocal = 1.0 / own[k];
    for (std::size_t i = k + 1; i < n; ++i) {
      double* const row = a + i * stride;
      const double multiple = multiples[i] = row[k] * reciprocal;
      if (multiple == 0.0) continue;
      // What this leaves left of the diagonal is never read.
      for (std::size_t j = (k + 1) / 4 * 4; j < stride; j += 4) four_at(row + j) -= multiple * four_at(own + j);
    }
    own[k] = reciprocal;
  }
  return true;
}

/// Calls visit(size, entries, swaps, x) for each block.
template <class X, class Visit>
void for_blocks(const DenseFactors& factors, X* x, Visit visit) {
  const double* next = factors.entries;
  for (std::size_t first = 0; const std::size_t end : factors.ends) {
    visit(end - first, next, factors.swaps + first, x + first);
    next += DenseFactors::room(end - std::exchange(first, end));
  }
}

template <class X>
void solve_transposed_as(const DenseFactors& factors, X* all) {
  for_blocks(factors, all, [](std::size_t n, const double* a, const std::size_t* swaps, X* x) {
    const std::size_t stride = LinearSystem::stride(n);
    for (std::size_t i = 0; i < n; ++i) {
      X sum = x[i];
      for (std::size_t j = 0; j < i; ++j) sum -= a[j * stride + i] * x[j];
      x[i] = a[i * stride + i] * sum;
    }
    for (std::size_t k = n; k-- > 0;) {
      X sum = x[k];
      for (std::size_t i = n - 1; i > k; --i) sum -= a[(n + k) * stride + i] * x[i];
      x[k] = x[swaps[k]];
      x[swaps[k]] = sum;
    }
  });
}

[[gnu::flatten]] SALTUS_VECTORISED void solve_lanes(const DenseFactors& factors, Lanes* x) {
  solve_transposed_as(factors, x);
}

}  // namespace

bool factor_dense(std::span<const std::size_t> ends, double* entries, std::size_t* swaps) {
  for (std::size_t first = 0; const std::size_t end : ends) {
    if (!factor_block(end - first, entries, swaps + first)) return false;
    entries += DenseFactors::room(end - std::exchange(first, end));
  }
  return true;
}

void DenseFactors::solve(double* x) const {
  for_blocks(*this, x, [](std::size_t n, const double* a, const std::size_t* swapped, double* own) {
    const std::size_t stride = LinearSystem::stride(n);
    for (std::size_t k = 0; k < n; ++k) {
      const double lead = std::exchange(own[swapped[k]], own[k]);
      own[k] = lead;
      for (std::size_t i = k + 1; i < n; ++i) own[i] -= a[(n + k) * stride + i] * lead;
    }
    for (std::size_t i = n; i-- > 0;) {
      double sum = own[i];
      for (std::size_t j = n - 1; j > i; --j) sum -= a[i * stride + j] * own[j];
      own[i] = sum * a[i * stride + i];
    }
  });
}

void DenseFactors::solve_transposed(double* x) const { solve_transposed_as(*this, x); }
void DenseFactors::solve_transposed(Lanes* x) const { solve_lanes(*this, x); }

}  // namespace saltus::inline autodiff
