// A constant dense matrix whose rows lie side by side, and its products with vectors of any scalar.
#pragma once

#include <saltus/plugin/lanes.hpp>
#include <saltus/plugin/scalar.hpp>
#include <span>

namespace saltus::inline autodiff {

/// For each group of Lanes::count rows, all columns in turn. The lanes past the last row are zero.
struct LaneMatrix {
  Lanes* numbers = nullptr;
  std::size_t rows = 0, columns = 0;

  std::span<Lanes> all() const { return {numbers, Lanes::groups(rows) * columns}; }
  double& operator()(std::size_t row, std::size_t column) const {
    return numbers[row / Lanes::count * columns + column][row % Lanes::count];
  }
};

void copy(const LaneMatrix& matrix, Lanes* out);
/// out = A S^T, for a square matrix S that is given row by row.
void multiply_each(const double* square, const LaneMatrix& matrix, Lanes* out);

/// y = A x, or A^T x. In reverse mode it is one block node.
void multiply(const LaneMatrix& matrix, bool transposed, const double* x, double* y);
void multiply(const LaneMatrix& matrix, bool transposed, const Jet* x, Jet* y);
void multiply(const LaneMatrix& matrix, bool transposed, const Var* x, Var* y);

}  // namespace saltus::inline autodiff
