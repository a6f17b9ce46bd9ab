// A scene's plugins in one scalar, with the state that they act on. step() is the only way that time passes.
#pragma once

#include "engine/health.hpp"
#include "engine/self_stepping.hpp"
#include "engine/state.hpp"

namespace saltus::inline engine {

/// Numbers of the scene that take their values from a vector x.
struct Variable {
  Selection selection;
  std::size_t offset = 0, count = 0;
};

/// Where an engine's numbers come from. The pass in doubles and those that replay it get the same.
struct Inputs {
  Changes changes;
  std::vector<Variable> variables;
  std::vector<Variable> controls;  ///< Signals at one instant, which set_controls() overrides.
  std::vector<double> start;       ///< x of the scene as given.
  bool keeps_tallies = false;      ///< Contact forces and impacts are wanted by path, even if no loss reads them.
};

template <class T>
class Engine {
 public:
  explicit Engine(const SceneSource& source);

  /// Sets the scene's numbers, the variables from `x`, and the initial state. The pass in doubles fills `log` (see
  /// Stepper::start). `inputs`, `timeline` and `log` must last for as long as it steps.
  void start(const Inputs& inputs, const Vector<T>& x, const Timeline& timeline, RolloutLog& log, bool recording);
  /// Chooses each signal's piece for a step of the grid. Signals with a period follow `repeating`, if that is given.
  void set_signals(long step, const Timeline* repeating = nullptr);
  /// Overrides the chosen pieces by the controls in `x`.
  void set_controls(const Vector<T>& x);
  /// `is_last` asks for a thorough check of the new state.
  void step(const Tick& tick, bool is_last);

  void capture(State& state) const;
  /// Takes the contacts of a state, and goes to a place in the log. The caller then writes `vectors`.
  void resume(const std::vector<Lasting<double>>& contacts, const LogCursor& cursor);

  Assembly<T> assembly;
  Blame blame;
  Notes notes;
  Mechanics<T> mechanics;
  Observer<T> observer;
  Stepper<T> stepper;
  Health<T> health;
  /// What State::numbers is made of, in its order. Set by start().
  std::vector<Vector<T>*> vectors;

 private:
  void set_variables(const Vector<T>& x);
  void list_vectors();

  // The stages of a step.
  void remember_states();
  void move(const Tick& tick);
  void let_models_step(const Tick& tick);
  void tally_contacts(const Tick& tick);

  SelfStepping<T> self_stepping_;
  const Inputs* inputs_ = nullptr;
  const Timeline* timeline_ = nullptr;
  std::vector<std::pair<Signal<T>*, Pieces>> signals_;  ///< Those of several pieces.
  bool losses_read_tallies_ = false, keeps_tallies_ = false;
};

}  // namespace saltus::inline engine
