// Finds the next segment of a step, in doubles: its mode, its length, and the event that ends it.
#pragma once

#include "engine/impact_set.hpp"
#include "engine/mode_choice.hpp"
#include "engine/soft_search.hpp"
#include "engine/sweep.hpp"

namespace saltus::inline engine {

class EventSearch {
 public:
  EventSearch(Island<double>& island, ModeDynamics<double>& dynamics, SegmentContacts& lists);

  /// `pieces` is a first guess of how many segments the step needs for accuracy.
  void start_step(int pieces);
  /// Fills the lists, and leaves the island at the segment's end.
  Segment next(ImpulseLaw<double>& law, double left, const EventLimits& limits);

 private:
  /// A guard in units of its tolerance, less the level at which its mode ends.
  struct Watch {
    Guard guard;
    double unit = 0, offset = 0;
    double at_start = 0, now = 0;
    double first_stage = 0, last_stage = 0;
  };

  bool choose(const ModeChoice::Hints& hints);
  std::optional<Segment> search(double left);
  /// Nothing if the mode has no solution somewhere in it, or if it is too long to be accurate.
  std::optional<Segment> attempt(double length);
  bool is_accurate(double length);
  bool jams(double length) const;
  bool is_soft() { return !island_.soft().active().empty(); }
  double longest_soft_segment();
  Segment end_at_touchdown(const Touch& touch);
  void move_to(double time);
  void list_guards();
  void advance_watching(double length);
  void drop_far_guards();
  double read(const Watch& watch) const { return dynamics_.guard(watch.guard) / watch.unit + watch.offset; }
  void evaluate_at(double time);
  double read_at(const Watch& watch, double time);
  const Watch* first_crossed(double time, bool is_last);
  void end_at_guard(const Watch& watch, Segment& segment);
  void look_past(const Watch& watch, double latest, Segment& segment);
  void end_at_impact(const Touch& touch, Segment& segment);

  Island<double>& island_;
  ModeDynamics<double>& dynamics_;
  SegmentContacts& lists_;
  ModeChoice choice_;
  ImpactSet impact_set_;
  Sweep sweep_;
  SoftSearch soft_search_;
  ImpulseLaw<double>* law_ = nullptr;
  EventLimits limits_;

  ModeChoice::Hints hints_;
  bool is_chosen_ = false;  ///< The event before has chosen the mode already.
  double work_ = 0;
  double since_event_ = 0;             ///< s; at least a step if this step has had none.
  int stalls_ = 0;                     ///< Segments in a row that took no time, impacts aside.
  double longest_ = 0, stable_ = 0;    ///< s: what accuracy allows a segment now, and what stability ever does.
  double now_ = 0, error_before_ = 0;  ///< How far the island is from the segment's start; the latest attempt's error.
  bool failed_ = false, has_starts_ = false, has_stages_ = false, oscillates_ = false;
  std::vector<Watch> watches_;
  std::vector<ContactId> closed_ids_;

  // Where the latest segment ended, perhaps in the step before. It spares a replay a projection, and changes no result.
  std::vector<HeldContact> left_in_;
  std::uint64_t left_at_ = 0;
  const Part<double>* left_part_ = nullptr;
  bool projects_ = true;
};

}  // namespace saltus::inline engine
