// The residual's network as a kernel.
#pragma once

#include <saltus/plugin/kernel.hpp>

#include "network/mlp.hpp"

namespace saltus::residual {

/// (normalised input, weights) -> normalised correction. The weights' values are taken once, by use().
class Perceptron final : public Kernel {
 public:
  template <class T>
  void use(const network::Mlp& mlp, const Vector<T>& weights) {
    mlp_ = &mlp;
    weights_.resize(weights.size());
    for (std::size_t i = 0; i < weights.size(); ++i) weights_[i] = static_cast<float>(value(weights[i]));
  }

  const void* forward(Inputs inputs, Outputs outputs, Arena* arena) const override {
    evaluate(inputs[0].data());
    std::copy_n(output_.row(0), output_.size(), outputs[0].begin());
    return arena != nullptr ? arena->copy(inputs[0]).data() : nullptr;
  }

  void transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const override {
    evaluate(static_cast<const double*>(saved));
    read_row(output_adjoints[0], output_);
    input_change_.reset(1, input_.columns());
    weight_change_.reset(1, input_adjoints[1].size());
    mlp_->backward(weights_.data(), {{&input_, nullptr, &input_change_}}, trace_, Mlp::from(output_),
                   input_adjoints[1].empty() ? nullptr : weight_change_.row(0));
    for (std::size_t i = 0; i < input_adjoints[0].size(); ++i) input_adjoints[0][i] += input_change_.row(0)[i];
    for (std::size_t i = 0; i < input_adjoints[1].size(); ++i) input_adjoints[1][i] += weight_change_.row(0)[i];
  }

  void tangent(const void* saved, Inputs changes, Outputs output_changes) const override {
    evaluate(static_cast<const double*>(saved));
    read_row(changes[0], input_change_);
    read_row(changes[1], weight_change_);
    mlp_->tangent(weights_.data(), weight_change_.row(0), input_, input_change_, trace_, output_);
    std::copy_n(output_.row(0), output_.size(), output_changes[0].begin());
  }

 private:
  using Matrix = network::Matrix;
  using Mlp = network::Mlp;

  static void read_row(std::span<const double> numbers, Matrix& out) {
    out.resize(1, numbers.size());
    std::transform(numbers.begin(), numbers.end(), out.row(0), [](double x) { return static_cast<float>(x); });
  }

  void evaluate(const double* input) const {
    read_row({input, mlp_->shape().inputs}, input_);
    output_.resize(1, mlp_->shape().outputs);
    mlp_->forward(weights_.data(), {{&input_}}, trace_, Mlp::into(output_));
  }

  const Mlp* mlp_ = nullptr;
  std::vector<float> weights_;
  mutable Matrix input_, output_, input_change_, weight_change_;
  mutable Mlp::Trace trace_;
};

}  // namespace saltus::residual
