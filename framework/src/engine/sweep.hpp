// Continuous collision detection: the first time within a segment at which a gap closes.
//
// It samples the true advance. Two samples settle the time between them only if the shapes move so little that each
// gap has at most one extremum there; otherwise the interval is split. So a fast body cannot pass through another.
#pragma once

#include "engine/island.hpp"

namespace saltus::inline engine {

/// When a gap closes, counted from the segment's start.
struct Touch {
  double time = 0;  ///< s
  ContactId contact;
  double rate_before = 0;  ///< Of the gap, at the sample before.
  bool sank = false;       ///< It touched all along, and has now passed the tolerance.
  bool entered = false;    ///< Instead, its features have just become the closest.
};

class Sweep {
 public:
  /// move_to(time) puts the island at that time of the segment.
  Sweep(Island<double>& island, std::function<void(double)> move_to) : island_(island), move_to_(std::move(move_to)) {}

  /// At the segment's start. `ignored` is sorted, and must last.
  void start(std::span<const ContactId> ignored);
  std::optional<Touch> advance_to_touch(double h);

 private:
  struct Gap {
    double size = 0, rate = 0;  ///< Of a soft contact, beyond its law's reach.
    double scale = 1;           ///< Contact::size
    bool applies = true;        ///< The feature is the right one at this pose.
  };
  struct Sample {
    double time = 0;
    std::vector<Placed<double>> shapes;  ///< Those of `involved_`.
    std::vector<Gap> rows;
  };
  /// What two samples say of the time between them. A split is needed before any crossing counts.
  struct Finding {
    double split_at = std::numeric_limits<double>::infinity();
    std::optional<Touch> crossing;  ///< With its time estimated.
    Gap before, after;              ///< The crossing gap at both samples.
    double level = 0;               ///< That it crosses.
  };

  void take(Sample& sample, double time);
  Gap gap_of(const Placed<double>& a, const Placed<double>& b, const ContactId& id) const;
  Gap gap_of(std::uint32_t row) const;
  double reach_of(const ContactId& id) const;
  Gap current_gap(const ContactId& id);
  void examine_pair(const Candidate& pair, Finding& finding);
  void examine_gap(const ContactId& id, const Gap& before, const Gap& after, Finding& finding) const;
  double closing_time(const Finding& finding);

  Island<double>& island_;
  std::function<void(double)> move_to_;
  std::span<const ContactId> ignored_;
  std::optional<Touch> located_;  ///< The gap that closes exactly at the later sample.
  double shortest_ = 0;
  Sample early_, late_;
  std::vector<std::uint32_t> involved_, features_;
  std::vector<std::size_t> place_;  ///< By shape: where it is in `involved_`.
};

}  // namespace saltus::inline engine
