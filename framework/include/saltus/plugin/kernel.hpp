// Block nodes: a function on plain buffers with a hand-written transpose and tangent, lifted to all scalars.
// Use one where the scalar tape would be too slow, and test its transpose against Jets.
#pragma once

#include <array>
#include <initializer_list>
#include <saltus/plugin/arena.hpp>
#include <saltus/plugin/vector.hpp>
#include <span>

namespace saltus {

class Kernel {
 public:
  static constexpr std::size_t most_buffers = 12;
  using Inputs = std::span<const std::span<const double>>;
  using Outputs = std::span<const std::span<double>>;
  using LaneInputs = std::span<const std::span<const Lanes>>;
  using LaneOutputs = std::span<const std::span<Lanes>>;

  virtual ~Kernel() = default;

  /// Fills the outputs. If `arena` is given a derivative will follow: save there what it needs, inputs too,
  /// and return a pointer to that.
  virtual const void* forward(Inputs inputs, Outputs outputs, Arena* arena) const = 0;

  /// Adds (d output / d input)^T output_adjoints to input_adjoints. The span of a constant input is empty.
  virtual void transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const = 0;
  /// The same for several sets of adjoints at once, which speeds up a Jacobian. Returns false if it has no such form.
  virtual bool transpose_lanes(const void* /*saved*/, LaneInputs /*output_adjoints*/,
                               LaneOutputs /*input_adjoints*/) const {
    return false;
  }

  /// Sets output_tangents to (d output / d input) input_tangents. Needed only if apply() is given Jets.
  virtual void tangent(const void* /*saved*/, Inputs /*input_tangents*/, Outputs /*output_tangents*/) const {
    throw JobError("this kernel has no tangent, so it cannot run in forward mode; use --mode reverse");
  }
};

namespace detail {
SALTUS_API void apply(const Kernel& kernel, std::span<const Vector<double>* const> inputs,
                      std::span<Vector<double>* const> outputs);
SALTUS_API void apply(const Kernel& kernel, std::span<const Vector<Jet>* const> inputs,
                      std::span<Vector<Jet>* const> outputs);
SALTUS_API void apply(const Kernel& kernel, std::span<const Vector<Var>* const> inputs,
                      std::span<Vector<Var>* const> outputs);
}  // namespace detail

/// Runs a kernel. The outputs must have their sizes already, and none may be an input.
/// The kernel must outlive the rollout: make it a member of the plugin.
template <class T>
void apply(const Kernel& kernel, std::initializer_list<const Vector<T>*> inputs,
           std::initializer_list<Vector<T>*> outputs) {
  detail::apply(kernel, std::span(inputs.begin(), inputs.size()), std::span(outputs.begin(), outputs.size()));
}

}  // namespace saltus
