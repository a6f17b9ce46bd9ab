#include "network/matrix.hpp"

#include <cblas.h>
#include <dlfcn.h>

#include <mutex>

namespace saltus::network {
namespace {

using Gemm = decltype(&cblas_sgemm);

// Ceres may have loaded another BLAS first, whose cblas_sgemm would win the lookup by name. So ask OpenBLAS itself.
Gemm find_gemm() {
  Dl_info where{};
  if (dladdr(reinterpret_cast<void*>(&openblas_set_num_threads), &where) != 0) {
    void* library = dlopen(where.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    void* symbol = library != nullptr ? dlsym(library, "cblas_sgemm") : nullptr;
    if (symbol != nullptr) return reinterpret_cast<Gemm>(symbol);
  }
  return &cblas_sgemm;
}

/// OpenBLAS's own threads would fight ours, but their count belongs to the whole program. So it is 1 only while one of
/// our products runs.
class OneBlasThread {
 public:
  OneBlasThread() {
    const std::lock_guard lock(mutex_);
    if (products_++ > 0) return;
    host_count_ = openblas_get_num_threads();
    if (host_count_ > 1) openblas_set_num_threads(1);
  }
  OneBlasThread(const OneBlasThread&) = delete;
  OneBlasThread& operator=(const OneBlasThread&) = delete;
  ~OneBlasThread() {
    const std::lock_guard lock(mutex_);
    if (--products_ == 0 && host_count_ > 1) openblas_set_num_threads(host_count_);
  }

 private:
  static inline std::mutex mutex_;
  static inline int products_ = 0, host_count_ = 1;
};

struct Operand {
  const float* numbers;
  std::size_t stride;
  CBLAS_TRANSPOSE order = CblasNoTrans;
};

void product(std::size_t rows, std::size_t columns, std::size_t depth, Operand left, Operand right, float* out,
             std::size_t stride, bool add) {
  static const Gemm gemm = find_gemm();
  const OneBlasThread alone;
  const auto count = [](std::size_t n) { return static_cast<blasint>(n); };
  gemm(CblasRowMajor, left.order, right.order, count(rows), count(columns), count(depth), 1.0F, left.numbers,
       count(left.stride), right.numbers, count(right.stride), add ? 1.0F : 0.0F, out, count(stride));
}

}  // namespace

void multiply(const float* weights, const WeightBlock& block, std::size_t rows, const float* x, float* y, bool add) {
  product(rows, block.outputs, block.inputs, {x, block.inputs}, {weights + block.first, block.stride, CblasTrans}, y,
          block.outputs, add);
}

void multiply_back(const float* weights, const WeightBlock& block, std::size_t rows, const float* y, float* x,
                   bool add) {
  product(rows, block.inputs, block.outputs, {y, block.outputs}, {weights + block.first, block.stride}, x, block.inputs,
          add);
}

void add_outer(float* weights, const WeightBlock& block, std::size_t rows, const float* y, const float* x) {
  product(block.outputs, block.inputs, rows, {y, block.outputs, CblasTrans}, {x, block.inputs}, weights + block.first,
          block.stride, true);
}

const char* blas_kernel() { return openblas_get_corename(); }

}  // namespace saltus::network
