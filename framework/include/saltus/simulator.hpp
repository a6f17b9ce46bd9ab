// A scene as a pure function x' = f(x, u, p), with its derivatives, to be stepped from one's own loop.
#pragma once

#include <memory>
#include <optional>
#include <saltus/scene.hpp>
#include <span>

namespace saltus {

struct SimulatorOptions {
  /// The paths whose numbers make up u. A signal counts as its value at one instant, held through the step.
  std::vector<std::string> controls;
  /// The paths whose numbers make up p, each in its shape as an input.
  std::vector<std::string> parameters;
  /// The paths whose numbers make up y, read at x. A contact result is that of the scene's step that starts at x.
  std::vector<std::string> outputs;
  /// The scene's steps in one step.
  long substeps = 1;
  /// How many contacts of a law with memory the state has room for. Default: 8 for each moving shape, 1 for each row.
  std::optional<std::size_t> contact_slots;
};

/// Where a path's numbers lie in a flat vector.
struct Slice {
  std::string path;
  Extents shape;
  std::size_t offset = 0, count = 0;
};

struct SimulatorLayout {
  /// x: every position, every velocity, every field, a law's memory, and the count of steps if a signal needs it.
  std::size_t state_size = 0;
  /// dx: a displacement for each velocity, every velocity, every field, and a law's memory.
  std::size_t tangent_size = 0;
  std::size_t position_size = 0, velocity_size = 0;
  std::size_t control_size = 0, parameter_size = 0, output_size = 0;
  std::vector<Slice> states, controls, parameters, outputs;
  double step_length = 0;  ///< s, with all substeps.
};

struct Transition {
  std::vector<double> next;     ///< x'
  std::vector<double> outputs;  ///< y
  long approximate_steps = 0;   ///< As in Result.
  std::vector<std::string> warnings;
};

/// Jacobians on the tangent space, row by row.
struct LinearizedStep : Transition {
  Array by_state, by_control, by_parameter;                          ///< Of x'.
  Array outputs_by_state, outputs_by_control, outputs_by_parameter;  ///< Of y.
};

/// One number for each of x, u and p, such as a gradient or a direction. An empty one is zero.
struct InputVectors {
  std::vector<double> state, control, parameter;
};

struct TransposedStep : Transition {
  InputVectors gradient;
};

struct TangentStep : Transition {
  std::vector<double> next_tangent, outputs_tangent;
};

/// Copies are cheap, and any number of threads may call one at once. An empty p stands for the scene's values.
/// Throws InputError for a vector of the wrong size, or with a number that is not finite or out of range, and JobError
/// if the motion or a derivative is not finite.
class SALTUS_API Simulator {
 public:
  using Numbers = std::span<const double>;

  explicit Simulator(const Scene& scene, const SimulatorOptions& options = {});

  const SimulatorLayout& layout() const;
  /// What reading and starting the scene found worth saying.
  const std::vector<std::string>& warnings() const;

  /// Where a run of the scene starts: with overlaps removed, under a hard law.
  std::vector<double> initial_state() const;
  /// The scene's own u at the start, and its own p.
  std::vector<double> initial_control() const;
  std::vector<double> default_parameters() const;

  Transition step(Numbers x, Numbers u, Numbers p = {}) const;
  LinearizedStep linearize(Numbers x, Numbers u, Numbers p = {}) const;
  /// The gradient of `by_next` . x' + `by_outputs` . y by the numbers of x, u and p, in one reverse sweep.
  TransposedStep step_transposed(Numbers x, Numbers u, Numbers p, Numbers by_next, Numbers by_outputs = {}) const;
  /// The derivative of the numbers of x' and y along `direction`.
  TangentStep step_tangent(Numbers x, Numbers u, Numbers p, const InputVectors& direction) const;
  /// As step(), for y alone: `next` is empty, and it steps only for a contact result.
  Transition observe(Numbers x, Numbers u, Numbers p = {}) const;

  /// x moved by a vector of the tangent space.
  std::vector<double> displace(Numbers x, Numbers dx) const;
  /// The dx by which displace() takes `from` to `to`.
  std::vector<double> difference(Numbers to, Numbers from) const;

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace saltus
