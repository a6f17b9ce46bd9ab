// Continuous collision detection: the first time within an interval at which a gap closes.
//
// It samples the true advance. Two samples settle the time between them only if the shapes move so little that each
// gap has at most one extremum there; otherwise the interval is split. So a fast body cannot pass through another.
#pragma once

#include "engine/island.hpp"

namespace saltus::inline engine {

class Sweep {
 public:
  explicit Sweep(Island<double>& island) : island_(island) {}

  /// See World::advance_to_touch.
  std::optional<Touch> advance_to_touch(double h, std::span<const ContactId> ignored);

 private:
  struct Gap {
    double size = 0, rate = 0;
    bool applies = true;  ///< The feature is the right one at this pose.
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
  };

  void list_shapes();
  void advance_to(double time);
  void take(Sample& sample, double time);
  Gap gap_of(const Placed<double>& a, const Placed<double>& b, const ContactId& id) const;
  Gap current_gap(const ContactId& id);
  void examine_pair(const Candidate& pair, Finding& finding);
  void examine_gap(const ContactId& id, const Gap& before, const Gap& after, Finding& finding) const;
  double closing_time(const Finding& finding);

  Island<double>& island_;
  std::span<const ContactId> ignored_;
  std::optional<ContactId> located_;  ///< The gap that closes exactly at the later sample.
  double now_ = 0, shortest_ = 0;
  Sample early_, late_;
  std::vector<std::uint32_t> involved_, features_;
  std::vector<std::size_t> place_;  ///< By shape: where it is in `involved_`.
  std::vector<double> jacobian_;
};

}  // namespace saltus::inline engine
