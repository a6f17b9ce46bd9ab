// Row-major float32 matrices, and their products on OpenBLAS.
#pragma once

#include <cstddef>
#include <vector>

namespace saltus::network {

/// Resizing keeps the memory, and leaves the contents unspecified.
class Matrix {
 public:
  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::size_t size() const { return rows_ * columns_; }
  float* row(std::size_t index) { return numbers_.data() + index * columns_; }
  const float* row(std::size_t index) const { return numbers_.data() + index * columns_; }

  void resize(std::size_t rows, std::size_t columns) {
    rows_ = rows;
    columns_ = columns;
    if (numbers_.size() < size()) numbers_.resize(size());
  }
  /// Makes it zeros.
  void reset(std::size_t rows, std::size_t columns) {
    rows_ = rows;
    columns_ = columns;
    numbers_.assign(size(), 0.0F);
  }

 private:
  std::size_t rows_ = 0, columns_ = 0;
  std::vector<float> numbers_;
};

/// Some columns of a weight matrix W, which has one row for each output, as in PyTorch.
struct WeightBlock {
  std::size_t first = 0;  ///< Its place among all the weights.
  std::size_t outputs = 0, inputs = 0;
  std::size_t stride = 0;  ///< The length of W's whole rows.
};

// Each runs on the calling thread. x and y have `rows` rows.

/// y = x W^T, or y += x W^T.
void multiply(const float* weights, const WeightBlock& block, std::size_t rows, const float* x, float* y, bool add);
/// x = y W, or x += y W.
void multiply_back(const float* weights, const WeightBlock& block, std::size_t rows, const float* y, float* x,
                   bool add);
/// W += y^T x.
void add_outer(float* weights, const WeightBlock& block, std::size_t rows, const float* y, const float* x);

/// Which of OpenBLAS's kernels runs, to be stated with any timing.
const char* blas_kernel();

}  // namespace saltus::network
