// What one thread needs to take and to differentiate a Simulator's steps. It changes speed, never results.
#pragma once

#include "autodiff/vector_access.hpp"
#include "rollout/step_pass.hpp"

namespace saltus::inline rollout {

class StepWorkspace {
 public:
  explicit StepWorkspace(const StepPlan& plan) : plan_(plan), plain_(plan, log_) {}

  enum class Purpose { step, observe, differentiate };
  /// The pass in doubles. An empty x stands for the scene's initial state.
  void run(Numbers x, Numbers u, Numbers p, Purpose purpose, Transition& out);

  // Each replays the latest run().
  void linearize(LinearizedStep& out);
  void transpose(Numbers by_next, Numbers by_outputs, InputVectors& gradient);
  void push_forward(const InputVectors& direction, TangentStep& out);
  /// The derivative of the numbers of x' by p, row by row, for a step from the scene's initial state.
  std::vector<double> parameter_jacobian();

  std::vector<double> displace(Numbers x, Numbers dx);
  std::vector<double> difference(Numbers to, Numbers from);

  /// After a call that failed halfway.
  void forget() { plain_start_ = taped_start_ = 0; }

 private:
  /// Where a row of the Jacobians by state, control and parameter goes. Its seeds follow those of the row before.
  struct JacobianRow {
    std::array<std::span<double>, 3> parts;
    std::size_t end_seed = 0;
  };

  /// Fills `rows_`, as many at a time as X holds. False if a number is not finite.
  template <class X>
  bool sweep_rows(std::vector<X>& adjoints);
  bool must_restart(bool recording) const;
  void start_plain(bool recording);
  /// With any inputs, for what does not depend on them.
  void prepare_plain();
  /// Rewinds the tape to where the plugins are prepared for the latest inputs.
  StepPass<Var>& prepare_taped();
  StepPass<Var>& tape_step(bool on_tangent_space);
  void sweep(const Tape::Mark& from, const Tape::Mark& to);
  void clear_adjoints();
  /// The matrix, row by row, that takes a small change of a part's positions at q to the tangent space.
  std::vector<double> to_tangent(const StepPlan::Coordinates& coordinates, Numbers q);
  void displace(const StepPlan::Coordinates& coordinates, Numbers q, Numbers by, double* out);

  const StepPlan& plan_;
  RolloutLog log_;
  StepPass<double> plain_;
  std::unique_ptr<StepPass<Jet>> jets_;
  std::unique_ptr<StepPass<Var>> taped_;

  std::vector<double> state_, inputs_;
  bool recording_ = false;
  /// Counts the starts of the pass in doubles. Each pass has the count that it was prepared for, or zero.
  std::uint64_t starts_ = 0, plain_start_ = 0, taped_start_ = 0;

  Tape tape_;
  Tape::Mark prepared_;
  Slot first_input_ = 0, first_state_ = 0;
  std::vector<double> adjoints_;
  std::vector<Lanes> lane_adjoints_;
  std::vector<JacobianRow> rows_;
  std::vector<Tape::Term> seeds_;
};

}  // namespace saltus::inline rollout
