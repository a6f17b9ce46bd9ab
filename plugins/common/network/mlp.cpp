#include "network/mlp.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <numeric>
#include <saltus/threads.hpp>

#include "network/rows.hpp"

namespace saltus::network {
namespace {

constexpr std::size_t chunk_rows = 256;
constexpr std::size_t most_lanes = 8;
constexpr std::size_t most_sources = 3;

std::size_t chunk_count(std::size_t rows) { return (rows + chunk_rows - 1) / chunk_rows; }

/// Two buffers for the chunk that this thread is on.
std::array<float*, 2> chunk_buffers(std::size_t size) {
  thread_local Matrix buffers;
  buffers.resize(2, size);
  return {buffers.row(0), buffers.row(1)};
}

/// Shared by the chunks of one pass, and owned by the thread that starts it.
struct PassBuffers {
  std::array<Matrix, most_sources> projected;
  Matrix first_adjoint, summed, lanes;
};

PassBuffers& pass_buffers() {
  thread_local PassBuffers buffers;
  return buffers;
}

std::size_t row_count(Mlp::Sources sources) {
  const Source& source = *sources.begin();
  return source.gather != nullptr ? source.gather->index.size() : source.values->rows();
}

/// Calls visit(index, source, the columns of `matrix` that it meets).
template <class Visit>
void for_sources(Mlp::Sources sources, WeightBlock matrix, Visit visit) {
  std::size_t index = 0;
  for (const Source& source : sources) {
    matrix.inputs = source.values->columns();
    visit(index++, source, matrix);
    matrix.first += matrix.inputs;
  }
}

/// Like for_chunks(), for tasks that add to `gradient`, which may be null. Each of a few lanes adds its chunks in turn
/// to a gradient of its own, and the lanes are summed in order.
template <class Task>
void for_chunks_summing(std::size_t rows, float* gradient, std::size_t size, Task task) {
  const std::size_t chunks = chunk_count(rows), lane_count = std::min(chunks, most_lanes);
  if (gradient == nullptr || chunks <= 1) {
    for_chunks(rows, [&](std::size_t first, std::size_t count) { task(first, count, gradient); });
    return;
  }
  Matrix& lanes = pass_buffers().lanes;
  lanes.resize(lane_count, size);
  parallel_for(lane_count, [&](std::size_t lane) {
    std::fill_n(lanes.row(lane), size, 0.0F);
    for (std::size_t first = lane * chunk_rows; first < rows; first += lane_count * chunk_rows) {
      task(first, std::min(chunk_rows, rows - first), lanes.row(lane));
    }
  });
  add_rows({lane_count, size}, lanes.row(0), gradient);
}

}  // namespace

void for_chunks(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task) {
  parallel_for(chunk_count(count),
               [&](std::size_t chunk) { task(chunk * chunk_rows, std::min(chunk_rows, count - chunk * chunk_rows)); });
}

void Gather::invert(std::size_t rows) {
  starts.assign(rows + 1, 0);
  for (const std::uint32_t picked : index) ++starts[picked];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  members.resize(index.size());
  for (std::size_t row = index.size(); row-- > 0;) members[--starts[index[row]]] = static_cast<std::uint32_t>(row);
}

void Gather::sum(const Matrix& x, Matrix& out) const {
  out.resize(starts.size() - 1, x.columns());
  for_chunks(out.rows(), [&](std::size_t first, std::size_t rows) {
    sum_groups({rows, x.columns()}, x.row(0), &starts[first], members.data(), out.row(first));
  });
}

/// The product of the sources and the first layer's matrix.
class Mlp::FirstLayer {
 public:
  FirstLayer(const float* weights, const WeightBlock& matrix, Sources sources)
      : weights_(weights), matrix_(matrix), sources_(sources), projected_(pass_buffers().projected) {
    for_sources(sources, matrix, [&](std::size_t index, const Source& source, const WeightBlock& block) {
      if (source.gather == nullptr) return;
      Matrix& projected = projected_.at(index);
      projected.resize(source.values->rows(), block.outputs);
      for_chunks(projected.rows(), [&](std::size_t first, std::size_t rows) {
        multiply(weights, block, rows, source.values->row(first), projected.row(first), false);
      });
    });
  }

  void add_to(std::size_t first, std::size_t rows, float* out) const {
    for_sources(sources_, matrix_, [&](std::size_t index, const Source& source, const WeightBlock& block) {
      if (source.gather == nullptr) {
        multiply(weights_, block, rows, source.values->row(first), out, true);
      } else {
        add_picked({rows, block.outputs}, projected_[index].row(0), &source.gather->index[first], out);
      }
    });
  }

 private:
  const float* weights_;
  WeightBlock matrix_;
  Sources sources_;
  std::array<Matrix, most_sources>& projected_;
};

Mlp::Sink Mlp::into(Matrix& out) {
  return [&out](std::size_t first, std::size_t rows, const float* y) {
    std::copy_n(y, rows * out.columns(), out.row(first));
  };
}

Mlp::Seed Mlp::from(const Matrix& adjoint) {
  return [&adjoint](std::size_t first, std::size_t rows, float* out) {
    std::copy_n(adjoint.row(first), rows * adjoint.columns(), out);
  };
}

Mlp::Mlp(const std::string& name, const Shape& shape, WeightLayout& layout) : shape_(shape), first_(layout.size()) {
  const auto module = [&](std::size_t place) { return name + "." + std::to_string(place); };
  for (std::size_t k = 0; k <= shape.hidden_layers; ++k) {
    const std::size_t inputs = k == 0 ? shape.inputs : shape.width;
    const std::size_t outputs = k == shape.hidden_layers ? shape.outputs : shape.width;
    const std::size_t matrix = layout.add(module(2 * k) + ".weight", {outputs, inputs});
    layers_.push_back({{matrix, outputs, inputs, inputs}, layout.add(module(2 * k) + ".bias", {outputs})});
  }
  if (shape.layer_norm) {
    scale_ = layout.add(module(2 * shape.hidden_layers + 1) + ".weight", {shape.outputs});
    offset_ = layout.add(module(2 * shape.hidden_layers + 1) + ".bias", {shape.outputs});
  }
  count_ = layout.size() - first_;
}

void Mlp::initialize(std::span<float> weights, std::mt19937_64& random) const {
  std::fill_n(&weights[first_], count_, 0.0F);
  for (const Layer& layer : layers_) {
    const float limit = std::sqrt(3.0F / static_cast<float>(layer.matrix.inputs));  // A variance of 1 / inputs.
    std::uniform_real_distribution<float> draw(-limit, limit);
    std::generate(&weights[layer.matrix.first], &weights[layer.bias], [&] { return draw(random); });
  }
  if (shape_.layer_norm) std::fill_n(&weights[scale_], shape_.outputs, 1.0F);
}

void Mlp::ignore_input(std::span<float> weights, std::size_t input) const {
  for (std::size_t row = 0; row < shape_.width; ++row) weights[first_ + row * shape_.inputs + input] = 0.0F;
}

void Mlp::silence(std::span<float> weights) const {
  std::fill_n(&weights[layers_.back().matrix.first], (shape_.width + 1) * shape_.outputs, 0.0F);
}

void Mlp::activate(std::size_t count, float* x) const {
  if (shape_.activation == Activation::relu) return relu(count, x);
  Eigen::Map<Eigen::ArrayXf> numbers(x, static_cast<Eigen::Index>(count));
  numbers = numbers.tanh();
}

void Mlp::apply_derivative(std::size_t count, const float* y, float* change) const {
  (shape_.activation == Activation::relu ? relu_derivative : tanh_derivative)(count, y, change);
}

WeightBlock Mlp::own(WeightBlock block) const {
  block.first -= first_;
  return block;
}

void Mlp::forward(const float* weights, Sources sources, Trace& trace, const Sink& sink) const {
  const std::size_t all_rows = row_count(sources);
  trace.hidden.resize(shape_.hidden_layers);
  for (Matrix& hidden : trace.hidden) hidden.resize(all_rows, shape_.width);
  if (shape_.layer_norm) {
    trace.standardized.resize(all_rows, shape_.outputs);
    trace.inverse_deviation.resize(all_rows, 1);
  }
  const FirstLayer first_layer(weights, layers_[0].matrix, sources);
  for_chunks(all_rows, [&](std::size_t first, std::size_t rows) {
    float* const out = chunk_buffers(rows * widest())[0];
    float* const last = shape_.layer_norm ? trace.standardized.row(first) : out;
    for (std::size_t k = 0; k < layers_.size(); ++k) {
      const bool hidden = k < shape_.hidden_layers;
      float* const y = hidden ? trace.hidden[k].row(first) : last;
      repeat_row({rows, layers_[k].matrix.outputs}, weights + layers_[k].bias, y);
      if (k == 0) first_layer.add_to(first, rows, y);
      if (k > 0) multiply(weights, layers_[k].matrix, rows, trace.hidden[k - 1].row(first), y, true);
      if (hidden) activate(rows * shape_.width, y);
    }
    if (shape_.layer_norm) {
      standardize({rows, shape_.outputs}, last, trace.inverse_deviation.row(first));
      rescale({rows, shape_.outputs}, last, weights + scale_, weights + offset_, out);
    }
    sink(first, rows, out);
  });
}

// Returns the adjoint of the first layer's output, before its activation.
const float* Mlp::backward_chunk(const float* weights, const Trace& trace, std::size_t first, std::size_t rows,
                                 const Seed& seed, float* own_gradient) const {
  auto [adjoint, spare] = chunk_buffers(rows * widest());
  seed(first, rows, adjoint);
  if (shape_.layer_norm) {
    const RowSpan span{rows, shape_.outputs};
    const float* const z = trace.standardized.row(first);
    if (own_gradient != nullptr) {
      add_row_products(span, adjoint, z, own_gradient + (scale_ - first_));
      add_rows(span, adjoint, own_gradient + (offset_ - first_));
    }
    scale_rows(span, weights + scale_, adjoint);
    standardize_derivative(span, z, trace.inverse_deviation.row(first), adjoint);
  }
  for (std::size_t k = shape_.hidden_layers;; --k) {
    const Layer& layer = layers_[k];
    if (own_gradient != nullptr) add_rows({rows, layer.matrix.outputs}, adjoint, own_gradient + (layer.bias - first_));
    if (k == 0) return adjoint;
    const float* const x = trace.hidden[k - 1].row(first);
    if (own_gradient != nullptr) add_outer(own_gradient, own(layer.matrix), rows, adjoint, x);
    multiply_back(weights, layer.matrix, rows, adjoint, spare, false);
    apply_derivative(rows * shape_.width, x, spare);
    std::swap(adjoint, spare);
  }
}

void Mlp::backward(const float* weights, Sources sources, const Trace& trace, const Seed& seed, float* gradient) const {
  float* const own_gradient = gradient != nullptr ? gradient + first_ : nullptr;
  const auto pull = [&](const Source& source, const WeightBlock& block, std::size_t first, std::size_t rows,
                        const float* adjoint, float* sum) {
    if (sum != nullptr) add_outer(sum, own(block), rows, adjoint, source.values->row(first));
    if (source.adjoint != nullptr) multiply_back(weights, block, rows, adjoint, source.adjoint->row(first), true);
  };

  PassBuffers& buffers = pass_buffers();
  const bool gathers = std::any_of(sources.begin(), sources.end(), [](const Source& s) { return s.gather != nullptr; });
  if (gathers) buffers.first_adjoint.resize(row_count(sources), shape_.width);
  for_chunks_summing(row_count(sources), own_gradient, count_, [&](std::size_t first, std::size_t rows, float* sum) {
    const float* const adjoint = backward_chunk(weights, trace, first, rows, seed, sum);
    if (gathers) std::copy_n(adjoint, rows * shape_.width, buffers.first_adjoint.row(first));
    for_sources(sources, layers_[0].matrix, [&](std::size_t, const Source& source, const WeightBlock& block) {
      if (source.gather == nullptr) pull(source, block, first, rows, adjoint, sum);
    });
  });

  for_sources(sources, layers_[0].matrix, [&](std::size_t, const Source& source, const WeightBlock& block) {
    if (source.gather == nullptr) return;
    source.gather->sum(buffers.first_adjoint, buffers.summed);
    for_chunks_summing(buffers.summed.rows(), own_gradient, shape_.width * shape_.inputs,
                       [&](std::size_t first, std::size_t rows, float* sum) {
                         pull(source, block, first, rows, buffers.summed.row(first), sum);
                       });
  });
}

void Mlp::tangent(const float* weights, Sources changes, const Trace& trace, const Sink& sink) const {
  const FirstLayer first_layer(weights, layers_[0].matrix, changes);
  for_chunks(row_count(changes), [&](std::size_t first, std::size_t rows) {
    auto [change, spare] = chunk_buffers(rows * widest());
    std::fill_n(change, rows * shape_.width, 0.0F);
    first_layer.add_to(first, rows, change);
    for (std::size_t k = 1; k < layers_.size(); ++k) {
      apply_derivative(rows * shape_.width, trace.hidden[k - 1].row(first), change);
      multiply(weights, layers_[k].matrix, rows, change, spare, false);
      std::swap(change, spare);
    }
    if (shape_.layer_norm) {
      const RowSpan span{rows, shape_.outputs};
      standardize_derivative(span, trace.standardized.row(first), trace.inverse_deviation.row(first), change);
      scale_rows(span, weights + scale_, change);
    }
    sink(first, rows, change);
  });
}

void Mlp::tangent(const float* weights, const float* weight_change, const Matrix& input, const Matrix& input_change,
                  const Trace& trace, Matrix& out) const {
  const std::size_t rows = input.rows();
  Matrix change = input_change;
  for (std::size_t k = 0; k < layers_.size(); ++k) {
    const Layer& layer = layers_[k];
    out.resize(rows, layer.matrix.outputs);
    repeat_row({rows, out.columns()}, weight_change + layer.bias, out.row(0));
    multiply(weight_change, layer.matrix, rows, (k == 0 ? input : trace.hidden[k - 1]).row(0), out.row(0), true);
    multiply(weights, layer.matrix, rows, change.row(0), out.row(0), true);
    if (k == shape_.hidden_layers) break;
    apply_derivative(out.size(), trace.hidden[k].row(0), out.row(0));
    std::swap(change, out);
  }
}

}  // namespace saltus::network
