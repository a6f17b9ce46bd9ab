// The LU factors of a block-diagonal matrix of small dense blocks, as plain data that the tape can copy.
#pragma once

#include <saltus/plugin/implicit.hpp>

namespace saltus::inline autodiff {

struct DenseFactors {
  std::span<const std::size_t> ends;  ///< Of the blocks.
  /// For each block: U, row by row, with the reciprocals of its diagonal; then the multiples that each step subtracted.
  const double* entries = nullptr;
  const std::size_t* swaps = nullptr;  ///< Step k of a block swapped its rows k and swaps[k].

  /// The entries that a block takes.
  static std::size_t room(std::size_t size) { return (2 * size + 1) * LinearSystem::stride(size); }

  void solve(double* x) const;
  void solve_transposed(double* x) const;
  void solve_transposed(Lanes* x) const;
};

/// In place: each block's room starts with its rows, and is zero after them. False if one is singular.
bool factor_dense(std::span<const std::size_t> ends, double* entries, std::size_t* swaps);

}  // namespace saltus::inline autodiff
