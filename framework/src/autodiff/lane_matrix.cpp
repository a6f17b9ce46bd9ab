#include "autodiff/lane_matrix.hpp"

#include <algorithm>
#include <saltus/plugin/vectorised.hpp>
#include <vector>

namespace saltus::inline autodiff {
namespace {

using detail::Slot;

[[gnu::flatten]] SALTUS_VECTORISED void multiply_plainly(const LaneMatrix& matrix, bool transposed, const double* x,
                                                         double* y) {
  const std::size_t columns = matrix.columns;
  if (transposed) std::fill_n(y, columns, 0.0);
  for (std::size_t first = 0; first < matrix.rows; first += Lanes::count) {
    const Lanes* group = matrix.numbers + first / Lanes::count * columns;
    const std::size_t rows = std::min(Lanes::count, matrix.rows - first);
    Lanes own;
    if (transposed) {
      for (std::size_t lane = 0; lane < rows; ++lane) own[lane] = x[first + lane];
      for (std::size_t k = 0; k < columns; ++k) y[k] += (own * group[k]).sum();
    } else {
      for (std::size_t k = 0; k < columns; ++k) own += x[k] * group[k];
      for (std::size_t lane = 0; lane < rows; ++lane) y[first + lane] = own[lane];
    }
  }
}

/// Room for a product's operand and result.
double* scratch_for(const LaneMatrix& matrix) {
  thread_local std::vector<double> scratch;
  if (scratch.size() < matrix.rows + matrix.columns) scratch.resize(matrix.rows + matrix.columns);
  return scratch.data();
}

struct Product {
  LaneMatrix matrix;
  bool transposed = false;
  std::span<const Slot> inputs;
  Slot first_output = 0;

  void transpose(double* adjoints) const {
    double* const by_inputs = scratch_for(matrix);
    multiply_plainly(matrix, !transposed, adjoints + first_output, by_inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) adjoints[inputs[i]] += by_inputs[i];
  }
  void transpose(Lanes* adjoints) const;
};

[[gnu::flatten]] SALTUS_VECTORISED void transpose_lanes(const Product& node, Lanes* adjoints) {
  const LaneMatrix matrix = node.matrix;
  const Lanes* by_outputs = adjoints + node.first_output;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] == 0) continue;
    Lanes sum;
    if (node.transposed) {
      const double* row = &matrix(i, 0);
      for (std::size_t k = 0; k < matrix.columns; ++k) sum += row[k * Lanes::count] * by_outputs[k];
    } else {
      for (std::size_t row = 0; row < matrix.rows; ++row) sum += matrix(row, i) * by_outputs[row];
    }
    adjoints[node.inputs[i]] += sum;
  }
}

void Product::transpose(Lanes* adjoints) const { transpose_lanes(*this, adjoints); }

[[gnu::flatten]] SALTUS_VECTORISED void multiply_groups(const double* square, const LaneMatrix& matrix, Lanes* out) {
  const std::size_t count = matrix.columns;
  for (std::size_t first = 0; first < matrix.all().size(); first += count) {
    for (std::size_t i = 0; i < count; ++i) {
      Lanes sum;
      for (std::size_t j = 0; j < count; ++j) sum += square[i * count + j] * matrix.numbers[first + j];
      *out++ = sum;
    }
  }
}

}  // namespace

void copy(const LaneMatrix& matrix, Lanes* out) {
  if (!matrix.all().empty()) std::copy_n(&matrix.numbers[0][0], matrix.all().size() * Lanes::count, &out[0][0]);
}

void multiply_each(const double* square, const LaneMatrix& matrix, Lanes* out) { multiply_groups(square, matrix, out); }

void multiply(const LaneMatrix& matrix, bool transposed, const double* x, double* y) {
  multiply_plainly(matrix, transposed, x, y);
}

void multiply(const LaneMatrix& matrix, bool transposed, const Jet* x, Jet* y) {
  std::fill_n(y, transposed ? matrix.columns : matrix.rows, Jet(0.0));
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    for (std::size_t k = 0; k < matrix.columns; ++k)
      y[transposed ? k : row] += matrix(row, k) * x[transposed ? row : k];
  }
}

void multiply(const LaneMatrix& matrix, bool transposed, const Var* x, Var* y) {
  const std::size_t inputs = transposed ? matrix.rows : matrix.columns, outputs = matrix.rows + matrix.columns - inputs;
  double* const values = scratch_for(matrix);
  Slot any = 0;
  for (std::size_t i = 0; i < inputs; ++i) {
    values[i] = x[i].value;
    any |= x[i].slot;
  }
  multiply_plainly(matrix, transposed, values, values + inputs);
  if (any == 0) {
    for (std::size_t i = 0; i < outputs; ++i) y[i] = Var(values[inputs + i]);
    return;
  }
  detail::Tape& tape = *detail::active_tape;
  const std::span<Slot> slots = tape.arena().allocate<Slot>(inputs);
  std::transform(x, x + inputs, slots.begin(), [](const Var& number) { return number.slot; });
  Product node{matrix, transposed, slots, tape.reserve(outputs)};
  node.matrix.numbers = tape.arena().allocate<Lanes>(matrix.all().size()).data();
  copy(matrix, node.matrix.numbers);
  tape.record_block(tape.arena().store(node));
  for (std::size_t i = 0; i < outputs; ++i) y[i] = {values[inputs + i], node.first_output + static_cast<Slot>(i)};
}

}  // namespace saltus::inline autodiff
