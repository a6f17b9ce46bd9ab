// A loop over the engine's steps that adds up the losses: start it, then sample and step in turn.
#pragma once

#include <saltus/simulate.hpp>

#include "engine/engine.hpp"
#include "engine/impacts.hpp"
#include "rollout/scorer.hpp"
#include "rollout/speed_watch.hpp"

namespace saltus::inline rollout {

/// What a rollout is for. Every pass of one rollout gets the same.
struct Request : Inputs {
  /// In place of the scene's losses: the sum of weights . values, at some instants. Each has a row for each time.
  struct Weights {
    Selection selection;
    const Array* rows;
  };
  bool scores_scene = true;
  std::vector<double> times;
  std::vector<Weights> weights;
  Penalty penalty;
};

/// A state, with its place in the rollout.
struct Checkpoint {
  State state;
  Tick tick;
  LogCursor cursor;
  std::vector<std::size_t> counts;  ///< Scorer::counts
};

template <class T>
class Rollout {
 public:
  explicit Rollout(const SceneSource& source)
      : engine(source), scorer(engine.assembly, engine.observer, engine.blame) {}

  /// As Engine::start(). `request` and `log` must last until the rollout is over.
  void start(const Request& request, const Vector<T>& x, RolloutLog& log, bool recording);

  const Tick& tick() const { return tick_; }
  bool finished() const { return tick_.last(); }
  /// Adds the losses' share of the current instant.
  void sample();
  void step();
  /// Samples and steps until the end, and samples that.
  void run();

  /// Loss, final state, impacts and warnings.
  Result result();
  bool touched() const { return touched_; }
  /// In Jets: whether the variables tilt a face that lands flat.
  bool tilted() const { return tilted_; }
  const Timeline& timeline() const { return request_->times.empty() ? engine.assembly.timeline : cut_timeline_; }

  void capture(Checkpoint& checkpoint) const;
  /// Goes to a checkpoint's instant, leaving Engine::vectors to the caller.
  void seek(const Checkpoint& checkpoint);

  Engine<T> engine;
  Scorer<T> scorer;

 private:
  void score_weights();
  void keep_record(const StepRecord<T>& record);

  const Request* request_ = nullptr;
  Timeline cut_timeline_;
  Tick tick_;
  bool touched_ = false, tilted_ = false;
  long approximate_steps_ = 0;
  ImpactList impacts_;
  SpeedWatch speeds_;
  Vector<T> buffer_;
};

}  // namespace saltus::inline rollout
