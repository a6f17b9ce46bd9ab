// A multilayer perceptron over many rows, with its transpose and its tangent.
//
// Rows go through all layers a chunk at a time, which keeps them in cache. Chunks run in parallel, and are cut by size
// alone, so no result depends on the threads.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "network/matrix.hpp"
#include "network/weights.hpp"

namespace saltus::network {

/// Calls task(first, rows) for each chunk of `count` rows, in parallel.
void for_chunks(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task);

/// For each row, one row of another matrix: the sender of each edge.
struct Gather {
  std::vector<std::uint32_t> index;
  /// The inverse: members[starts[i]] ... members[starts[i + 1] - 1] are the rows that pick i.
  std::vector<std::uint32_t> starts, members;

  /// Fills the inverse, for a matrix of `rows` rows.
  void invert(std::size_t rows);
  /// The transpose of picking: each row of `out` is the sum of the rows of x that pick it.
  void sum(const Matrix& x, Matrix& out) const;
};

/// Some of the input's columns; the input is all sources side by side. A gathered source is multiplied by the first
/// layer before its rows are picked, which is less work where each is picked several times.
struct Source {
  const Matrix* values = nullptr;
  const Gather* gather = nullptr;
  Matrix* adjoint = nullptr;  ///< What backward() adds to, if wanted. It has the size of `values`.
};

class Mlp {
 public:
  enum class Activation { relu, tanh };
  struct Shape {
    std::size_t inputs = 0, width = 0, outputs = 0;
    std::size_t hidden_layers = 2;  ///< At least one.
    Activation activation = Activation::relu;
    bool layer_norm = false;
  };

  /// What forward() keeps for the derivatives.
  struct Trace {
    std::vector<Matrix> hidden;
    Matrix standardized, inverse_deviation;
  };

  using Sources = std::initializer_list<Source>;
  /// Takes a chunk of the output: (first row, rows, numbers).
  using Sink = std::function<void(std::size_t, std::size_t, const float*)>;
  /// Fills a chunk of the output's adjoint.
  using Seed = std::function<void(std::size_t, std::size_t, float*)>;
  static Sink into(Matrix& out);
  static Seed from(const Matrix& adjoint);

  Mlp() = default;
  /// Adds its tensors to the layout, named as in a torch.nn.Sequential of Linear layers and activations.
  Mlp(const std::string& name, const Shape& shape, WeightLayout& layout);
  const Shape& shape() const { return shape_; }

  void initialize(std::span<float> weights, std::mt19937_64& random) const;
  /// Zeroes the weights of one input. Training leaves them so for as long as that input is zero.
  void ignore_input(std::span<float> weights, std::size_t input) const;
  /// Makes the last layer give zero.
  void silence(std::span<float> weights) const;

  void forward(const float* weights, Sources sources, Trace& trace, const Sink& sink) const;
  /// Adds to the sources' adjoints, and to `gradient`, which is laid out as the weights are, unless it is null.
  void backward(const float* weights, Sources sources, const Trace& trace, const Seed& seed, float* gradient) const;
  /// The change of the output for a change of the sources.
  void tangent(const float* weights, Sources changes, const Trace& trace, const Sink& sink) const;
  /// The same for a change of the weights too. Needs one plain source, and no LayerNorm.
  void tangent(const float* weights, const float* weight_change, const Matrix& input, const Matrix& input_change,
               const Trace& trace, Matrix& out) const;

 private:
  struct Layer {
    WeightBlock matrix;
    std::size_t bias = 0;
  };
  class FirstLayer;

  void activate(std::size_t count, float* x) const;
  void apply_derivative(std::size_t count, const float* y, float* change) const;
  const float* backward_chunk(const float* weights, const Trace& trace, std::size_t first, std::size_t rows,
                              const Seed& seed, float* own_gradient) const;
  WeightBlock own(WeightBlock block) const;
  std::size_t widest() const { return std::max(shape_.width, shape_.outputs); }

  Shape shape_;
  std::vector<Layer> layers_;
  std::size_t scale_ = 0, offset_ = 0;
  std::size_t first_ = 0, count_ = 0;  ///< Its own run of the weights.
};

}  // namespace saltus::network
