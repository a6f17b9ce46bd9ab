// One step of a Simulator in one scalar: flat vectors into an engine, the substeps, and flat vectors out.
#pragma once

#include "rollout/step_plan.hpp"

namespace saltus::inline rollout {

template <class T>
class StepPass {
 public:
  StepPass(const StepPlan& plan, RolloutLog& log) : engine(plan.program->source()), plan_(plan), log_(log) {}

  /// Lets the plugins derive from `inputs`. The steps after it may differ in their state and in their signals.
  void start(bool recording);
  /// Steps from `state`, or from the scene's initial state if that is empty, and fills `next` and `outputs`.
  /// With `observing` it fills `outputs` alone.
  void run(bool observing = false);

  Engine<T> engine;
  Vector<T> state, inputs;  ///< x; u and p
  Vector<T> next, outputs;
  long approximate_steps = 0;
  bool touched = false;

 private:
  void load_state();
  void load_contacts();
  void read_outputs(bool of_contacts);
  void store_state(long count);

  const StepPlan& plan_;
  RolloutLog& log_;
  LogCursor started_;
  Vector<T> buffer_;
};

}  // namespace saltus::inline rollout
