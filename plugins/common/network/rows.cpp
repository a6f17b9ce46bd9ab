#include "network/rows.hpp"

#include <cmath>
#include <saltus/plugin/vectorised.hpp>

namespace saltus::network {
namespace {

constexpr float variance_floor = 1e-5F;  // PyTorch's.

}  // namespace

SALTUS_VECTORISED void add(std::size_t count, const float* x, const float* y, float* out) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) out[i] = x[i] + y[i];
}

SALTUS_VECTORISED void repeat_row(RowSpan span, const float* row, float* out) {
  for (std::size_t r = 0; r < span.rows; ++r, out += span.width) {
#pragma omp simd
    for (std::size_t i = 0; i < span.width; ++i) out[i] = row[i];
  }
}

SALTUS_VECTORISED void add_rows(RowSpan span, const float* x, float* sum) {
  for (std::size_t r = 0; r < span.rows; ++r, x += span.width) {
#pragma omp simd
    for (std::size_t i = 0; i < span.width; ++i) sum[i] += x[i];
  }
}

SALTUS_VECTORISED void add_picked(RowSpan span, const float* x, const std::uint32_t* index, float* out) {
  for (std::size_t r = 0; r < span.rows; ++r, out += span.width) {
    const float* picked = x + index[r] * span.width;
#pragma omp simd
    for (std::size_t i = 0; i < span.width; ++i) out[i] += picked[i];
  }
}

SALTUS_VECTORISED void sum_groups(RowSpan span, const float* x, const std::uint32_t* starts,
                                  const std::uint32_t* members, float* out) {
  for (std::size_t r = 0; r < span.rows; ++r, out += span.width) {
    for (std::size_t i = 0; i < span.width; ++i) out[i] = 0.0F;
    for (std::uint32_t member = starts[r]; member < starts[r + 1]; ++member) {
      const float* row = x + members[member] * span.width;
#pragma omp simd
      for (std::size_t i = 0; i < span.width; ++i) out[i] += row[i];
    }
  }
}

SALTUS_VECTORISED void relu(std::size_t count, float* x) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) x[i] = x[i] < 0.0F ? 0.0F : x[i];  // A NaN stays, and so shows.
}

SALTUS_VECTORISED void relu_derivative(std::size_t count, const float* y, float* change) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const float passed = change[i];
    change[i] = y[i] > 0.0F ? passed : 0.0F;
  }
}

SALTUS_VECTORISED void tanh_derivative(std::size_t count, const float* y, float* change) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) change[i] *= 1.0F - y[i] * y[i];
}

SALTUS_VECTORISED void standardize(RowSpan span, float* x, float* inverse_deviation) {
  const float share = 1.0F / static_cast<float>(span.width);
  for (std::size_t r = 0; r < span.rows; ++r, x += span.width) {
    float sum = 0.0F, squares = 0.0F;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < span.width; ++i) sum += x[i];
    const float mean = sum * share;
#pragma omp simd reduction(+ : squares)
    for (std::size_t i = 0; i < span.width; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const float inverse = inverse_deviation[r] = 1.0F / std::sqrt(squares * share + variance_floor);
#pragma omp simd
    for (std::size_t i = 0; i < span.width; ++i) x[i] = (x[i] - mean) * inverse;
  }
}

// d = (d - mean(d) - z mean(d z)) / deviation
SALTUS_VECTORISED void standardize_derivative(RowSpan span, const float* z, const float* inverse_deviation,
                                              float* change) {
  const float share = 1.0F / static_cast<float>(span.width);
  for (std::size_t r = 0; r < span.rows; ++r, z += span.width, change += span.width) {
    float sum = 0.0F, along = 0.0F;
#pragma omp simd reduction(+ : sum, along)
    for (std::size_t i = 0; i < span.width; ++i) {
      sum += change[i];
      along += change[i] * z[i];
    }
    const float mean = sum * share, projection = along * share, inverse = inverse_deviation[r];
#pragma omp simd
    for (std::size_t i = 0; i < span.width; ++i) change[i] = (change[i] - mean - z[i] * projection) * inverse;
  }
}

SALTUS_VECTORISED void rescale(RowSpan span, const float* z, const float* scale, const float* offset, float* out) {
  for (std::size_t r = 0; r < span.rows; ++r, z += span.width, out += span.width) {
#pragma omp simd
    for (std::size_t i = 0; i < span.width; ++i) out[i] = z[i] * scale[i] + offset[i];
  }
}

SALTUS_VECTORISED void scale_rows(RowSpan span, const float* scale, float* x) {
  for (std::size_t r = 0; r < span.rows; ++r, x += span.width) {
#pragma omp simd
    for (std::size_t i = 0; i < span.width; ++i) x[i] *= scale[i];
  }
}

SALTUS_VECTORISED void add_row_products(RowSpan span, const float* x, const float* y, float* sum) {
  for (std::size_t r = 0; r < span.rows; ++r, x += span.width, y += span.width) {
#pragma omp simd
    for (std::size_t i = 0; i < span.width; ++i) sum[i] += x[i] * y[i];
  }
}

}  // namespace saltus::network
