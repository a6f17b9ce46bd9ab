// The graph network as a kernel.
#pragma once

#include <limits>
#include <saltus/plugin/kernel.hpp>

#include "trained.hpp"

namespace saltus::gns {

/// (position, frame velocities, gravity, bounds, material) -> acceleration. It saves only its inputs and runs again for
/// the transpose, so a long rollout holds the activations of one frame.
class Acceleration final : public Kernel {
 public:
  void use(const Trained* trained, std::span<const int> types) {
    trained_ = trained;
    pass_.types = types;
  }

  const void* forward(Inputs inputs, Outputs outputs, Arena* arena) const override {
    const auto kept = [&](std::size_t k) -> std::span<const double> {
      return arena != nullptr ? arena->copy(inputs[k]) : inputs[k];
    };
    pass_.particles = {kept(0), kept(1), kept(2), kept(3), kept(4)};
    traced_ = arena != nullptr ? arena->store(pass_.particles) : nullptr;
    predictor().forward(trained_->weights.data(), arena != nullptr, pass_);
    for_numbers([&](std::size_t row, std::size_t number, std::size_t axis) {
      outputs[0][number] = moments().mean[axis] + moments().deviation[axis] * pass_.output.row(0)[row];
    });
    return traced_;
  }

  void transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const override {
    retrace(saved);
    pass_.output_change.resize(pass_.output.rows(), pass_.output.columns());
    const double unit = scale_of(output_adjoints[0]);
    for_numbers([&](std::size_t row, std::size_t number, std::size_t axis) {
      pass_.output_change.row(0)[row] =
          static_cast<float>(moments().deviation[axis] * output_adjoints[0][number] / unit);
    });
    predictor().backward(
        trained_->weights.data(), pass_, unit,
        {input_adjoints[0], input_adjoints[1], input_adjoints[2], input_adjoints[3], input_adjoints[4]}, nullptr);
  }

  void tangent(const void* saved, Inputs changes, Outputs output_changes) const override {
    retrace(saved);
    predictor().tangent(trained_->weights.data(), pass_, {changes[0], changes[1], changes[2], changes[3], changes[4]});
    for_numbers([&](std::size_t row, std::size_t number, std::size_t axis) {
      output_changes[0][number] = moments().deviation[axis] * pass_.output_change.row(0)[row];
    });
  }

 private:
  const Predictor& predictor() const { return trained_->predictor; }
  const Moments& moments() const { return predictor().normalization().acceleration; }

  /// Adjoints grow over a long rollout. Dividing by this keeps them within float32's range.
  static double scale_of(std::span<const double> adjoints) {
    double largest = std::numeric_limits<double>::min();
    for (const double x : adjoints) largest = std::max(largest, std::abs(x));
    return largest;
  }

  void retrace(const void* saved) const {
    if (saved == traced_) return;
    pass_.particles = *static_cast<const Particles<const double>*>(saved);
    predictor().forward(trained_->weights.data(), true, pass_);
    traced_ = saved;
  }

  /// Calls visit(index in the network's output, index among the particles' numbers, axis).
  template <class Visit>
  void for_numbers(Visit visit) const {
    const std::size_t axes = pass_.output.columns();
    for (std::size_t node = 0; node < pass_.order.size(); ++node) {
      for (std::size_t axis = 0; axis < axes; ++axis) visit(node * axes + axis, pass_.order[node] * axes + axis, axis);
    }
  }

  const Trained* trained_ = nullptr;
  mutable Pass pass_;
  mutable const void* traced_ = nullptr;  ///< The call whose activations pass_ holds.
};

}  // namespace saltus::gns
