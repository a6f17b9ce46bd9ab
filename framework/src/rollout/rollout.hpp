// A scene in motion, in one scalar: start it, then sample and step in turn.
#pragma once

#include <saltus/simulate.hpp>

#include "engine/health.hpp"
#include "engine/impacts.hpp"
#include "engine/self_stepping.hpp"
#include "engine/stepper.hpp"
#include "rollout/scorer.hpp"

namespace saltus::inline rollout {

/// Numbers of the scene that take their values from a vector x.
struct Variable {
  Selection selection;
  std::size_t offset = 0, count = 0;
};

/// What a rollout is for. Every pass of one rollout gets the same.
struct Request {
  Changes changes;
  std::vector<Variable> variables;
  std::vector<double> start;   ///< x of the scene as given.
  bool keeps_tallies = false;  ///< Contact forces and impacts are wanted by path, even if no loss reads them.
  long most_steps = std::numeric_limits<long>::max();

  /// In place of the scene's losses: the sum of weights . values, at some instants. Each has a row for each time.
  struct Weights {
    Selection selection;
    const Array* rows;
  };
  bool scores_scene = true;
  std::vector<double> times;
  std::vector<Weights> weights;
};

/// Everything that a rollout carries from one step to the next.
struct Checkpoint {
  Tick tick;
  LogCursor cursor;
  std::vector<double> numbers;
  std::vector<Lasting<double>> lasting;
  std::vector<std::size_t> counts;
};

template <class T>
class Rollout {
 public:
  explicit Rollout(const SceneSource& source);

  /// Sets the scene's numbers, the variables from `x`, and the initial state. The pass in doubles fills `log` (see
  /// Stepper::start). `request` and `log` must last until the rollout is over.
  void start(const Request& request, const Vector<T>& x, RolloutLog& log, bool recording);

  const Tick& tick() const { return tick_; }
  bool finished() const { return tick_.last() || tick_.index >= request_->most_steps; }
  /// Adds the losses' share of the current instant.
  void sample();
  void step();
  /// Samples and steps until the end, and samples that.
  void run();

  /// Loss, final state, impacts and warnings.
  Result result();
  bool touched() const { return touched_; }
  const Timeline& timeline() const { return request_->times.empty() ? assembly.timeline : cut_timeline_; }

  /// The vectors of the state, and then `stepper.record.lasting`, in a checkpoint's order.
  const std::vector<Vector<T>*>& state() const { return state_; }
  void capture(Checkpoint& checkpoint) const;
  /// Goes to a checkpoint's instant, leaving the numbers to the caller.
  void seek(const Checkpoint& checkpoint);

  Assembly<T> assembly;
  Blame blame;
  Notes notes;
  Mechanics<T> mechanics;
  Observer<T> observer;
  Stepper<T> stepper;
  Scorer<T> scorer;

 private:
  void set_variables(const Vector<T>& x);
  void set_signals();
  void score_weights();

  // The stages of a step.
  void remember_states();
  void move();
  void let_models_step();
  void keep_record();

  SelfStepping<T> self_stepping_;
  Health<T> health_;
  const Request* request_ = nullptr;
  Timeline cut_timeline_;
  Tick tick_;
  std::vector<std::pair<Signal<T>*, Pieces>> signals_;  ///< Those of several pieces.
  std::vector<Vector<T>*> state_;
  bool losses_read_tallies_ = false, keeps_tallies_ = false, touched_ = false;
  ImpactList impacts_;
  Vector<T> buffer_;
};

}  // namespace saltus::inline rollout
