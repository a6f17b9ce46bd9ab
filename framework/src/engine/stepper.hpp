// One step of a whole scene: islands through the contact model, the rest through the integrator alone.
#pragma once

#include "autodiff/replay_log.hpp"
#include "engine/feasibility.hpp"
#include "engine/island_plan.hpp"
#include "engine/step_control.hpp"
#include "geometry/broad_phase.hpp"

namespace saltus::inline engine {

/// A place in a RolloutLog.
struct LogCursor {
  std::size_t event = 0, contact_step = 0;
};

/// What the pass in doubles found, for the other passes to replay.
struct RolloutLog {
  std::vector<char> events;
  std::vector<long> contact_steps;  ///< The steps that had islands; no other has anything in `events`.

  void cut_at(const LogCursor& end) {
    events.resize(end.event);
    contact_steps.resize(end.contact_step);
  }
};

template <class T>
class Stepper {
 public:
  Stepper(Assembly<T>& assembly, Mechanics<T>& mechanics, Blame& blame, Notes& notes);

  /// After Assembly::prepare(). In doubles it fills `log`, its events only if `recording`; else it replays it.
  void start(RolloutLog& log, bool recording, bool keeps_pushes);
  void step(const Tick& tick);

  /// Whether anything in the scene could ever touch.
  bool has_contact() const { return has_contact_; }
  const Parts<T>& moving_parts() const { return moving_; }
  Shapes<T>& shapes() { return shapes_; }
  Island<T>& island() { return island_; }
  /// What to do about a step that was found too long; empty if none was.
  std::string step_advice() const { return control_ ? control_->advice() : ""; }
  /// Of the latest step. The law's memory in its `lasting` contacts is part of the state.
  StepRecord<T> record;

  LogCursor cursor() const;
  void seek(const LogCursor& cursor);

 private:
  void list_acting_rows();
  void make_start_feasible();
  void search_step(const Tick& tick);
  void replay_step(const Tick& tick);
  /// Plans the islands at the current state, and returns whether there are any.
  bool plan_islands();
  /// Calls visit(pieces) with `island_` entered into each island in turn.
  template <class Visit>
  void for_islands(const Tick& tick, Visit visit);
  /// Returns whether an island's step must be split further.
  bool step_islands(const Tick& tick);
  void advance_the_rest(const Tick& tick);
  /// Undoes an attempt at a step, before which the log had this many bytes.
  void take_back(std::size_t logged);

  Assembly<T>& assembly_;
  Mechanics<T>& mechanics_;
  Blame& blame_;
  Shapes<T> shapes_;
  ReplayLog<T> events_;
  // These two are for doubles only.
  std::unique_ptr<StepControl> control_;
  std::optional<BroadPhase> broad_phase_;
  Island<T> island_;
  Feasibility<T> feasibility_;

  RolloutLog* log_ = nullptr;
  std::size_t contact_step_ = 0;
  bool has_contact_ = false, splits_ = false;
  Parts<T> moving_, free_;
  std::vector<Lasting<T>> lasting_before_;

  IslandPlan plan_;
  std::vector<char> in_island_;
  std::vector<std::uint32_t> moving_ids_, acting_rows_;
};

}  // namespace saltus::inline engine
