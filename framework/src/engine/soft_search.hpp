// What soft contacts ask of a segment, in doubles: that it follows their stiffness, and ends at their guards.
#pragma once

#include "engine/soft_contacts.hpp"

namespace saltus::inline engine {

class SoftSearch {
 public:
  /// move_to(time) puts the island at that time of the segment.
  SoftSearch(Island<double>& island, std::function<void(double)> move_to)
      : island_(island), move_to_(std::move(move_to)) {}

  /// s, at the latest evaluation. With `accurate` it follows their swing, and else it is only stable.
  double longest_segment(bool accurate);
  /// At a segment's start, after an evaluation.
  void list_guards();
  /// Shortens the segment to the first root of a guard, if there is one.
  bool end_at_guard(Segment& segment);

 private:
  struct Watch {
    Guard guard;
    double at_start = 0;
    double noise = 0;  ///< Zero for a law's own, whose unit is not known.
  };
  /// How fast a contact's force can move it.
  struct Rates {
    double frequency = 0, damping = 0;
  };

  /// A law's answer to a first and a second call, in which its memory advances.
  struct Answers {
    std::array<Vec3<double>, 2> forces;
    std::array<ContactMemory<double>::Numbers, 2> changes{};
  };

  Answers ask(std::size_t contact, double deeper, const Vec3<double>& faster) const;
  std::array<Rates, 2> rates_of(std::size_t contact) const;
  double read_at(const Watch& watch, double time);

  Island<double>& island_;
  std::function<void(double)> move_to_;
  std::vector<Watch> watches_;
  double read_time_ = 0;
};

}  // namespace saltus::inline engine
