// The vectorised loops between a network's matrix products. Each is over `rows` rows of `width` numbers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace saltus::network {

struct RowSpan {
  std::size_t rows = 0, width = 0;
};

/// out = x + y. `out` may be either.
void add(std::size_t count, const float* x, const float* y, float* out);
/// Makes each row of `out` a copy of `row`.
void repeat_row(RowSpan span, const float* row, float* out);
/// sum += each row of x.
void add_rows(RowSpan span, const float* x, float* sum);
/// Row i of `out` += row index[i] of x.
void add_picked(RowSpan span, const float* x, const std::uint32_t* index, float* out);
/// Row i of `out` = the sum of the rows members[starts[i]] ... members[starts[i + 1] - 1] of x.
void sum_groups(RowSpan span, const float* x, const std::uint32_t* starts, const std::uint32_t* members, float* out);

void relu(std::size_t count, float* x);
/// Each multiplies `change` by the activation's derivative where its output was y.
void relu_derivative(std::size_t count, const float* y, float* change);
void tanh_derivative(std::size_t count, const float* y, float* change);

/// LayerNorm's first half: each row becomes z = (x - mean) / deviation, in place.
void standardize(RowSpan span, float* x, float* inverse_deviation);
/// Applies the Jacobian of standardize(), which is symmetric, to `change`.
void standardize_derivative(RowSpan span, const float* z, const float* inverse_deviation, float* change);
/// LayerNorm's second half: out = z scale + offset, column by column.
void rescale(RowSpan span, const float* z, const float* scale, const float* offset, float* out);
/// Multiplies each row by `scale`.
void scale_rows(RowSpan span, const float* scale, float* x);
/// sum += each row of x times that of y.
void add_row_products(RowSpan span, const float* x, const float* y, float* sum);

}  // namespace saltus::network
