// Which mode an island is in: one complementarity solve at the level of accelerations, over the contacts that rest.
#pragma once

#include "engine/mode_dynamics.hpp"

namespace saltus::inline engine {

class ModeChoice {
 public:
  /// What the event before says of the state.
  struct Hints {
    bool follows_event = false, follows_split = false;  ///< Neither, at the start of a step.
    /// An impact of this speed came from no flight at all, so its rebound is none either.
    double sinking_speed = 0;
    /// This contact's slip has stopped, and what is left of it is the integrator's error.
    std::optional<ContactId> stopped;
    /// The directions of friction that the mode before has found at this state.
    const ModeDynamics<double>* directions = nullptr;
  };
  /// What the solve found for one held contact.
  struct Load {
    double force_scale = 0;    ///< Of the forces at hand, in the unit of its own.
    double friction = 0;       ///< The length of its friction.
    double resting_speed = 0;  ///< See Contact.
    double size = 0;
    std::size_t friction_rows = 0;
    bool has_normal = false, has_extent = false;
    double slip = 0;                 ///< Its speed; zero if it sticks or only starts to slide.
    double deceleration = 0;         ///< Of the slip.
    double agility = 0;              ///< How fast its acceleration and its own friction could change the slip.
    double travel_time = boundless;  ///< s: in which its point would travel its size over both shapes.
  };

  explicit ModeChoice(Island<double>& island) : island_(island), joints_(island) {}

  /// False if there is no mode, or if the step is likely to cost more than `affordable`.
  bool choose(ImpulseLaw<double>& law, const Hints& hints, double shortest_rebound, double affordable);

  /// s: the longest segment that follows the turning of each slip in space, and takes none far past its stop.
  double longest_segment(double since_event) const;
  /// Sets how each direction of friction is found in a segment of this length.
  void plan(double length);

  const std::vector<HeldContact>& held() const { return held_; }
  const std::vector<Load>& loads() const { return loads_; }
  /// The contact that touches and approaches fastest, if any does.
  const std::optional<ContactId>& arriving() const { return arriving_; }
  /// A held contact that has stopped with the one before, and would now slide back. It keeps its direction for a
  /// segment of no length, so that its own stop has a time.
  const std::optional<std::size_t>& reversing() const { return reversing_; }
  /// How many events one event in this mode counts for. Contacts between bodies at rest cost nothing.
  double cost() const { return cost_; }
  /// Whether a contact accelerates away from how it was held: its mode's change was a jump.
  bool accelerates(const ContactId& id) const;

 private:
  void take_out_sliding_joints();
  void add_sliding_joints();
  bool choose_resting(ImpulseLaw<double>& law, const Hints& hints, double shortest_rebound, double affordable);
  void keep_resting(ImpulseLaw<double>& law, const Hints& hints, double shortest_rebound);
  void pose(ImpulseLaw<double>& law);
  void find_directions(const Hints& hints);
  double count_cost();
  bool solve();
  bool postpone_reversals();
  void measure_scales();
  void keep_closed(bool has_roles);
  double rung_below(double time) const;
  double travel_time(std::size_t index) const;

  Island<double>& island_;
  Problem<double>* problem_ = nullptr;
  ModeSolver<double> solver_;
  SlidingJoints<double> joints_;
  /// The latest solution, unless all its contacts were closed. Later in the same step it is the first guess.
  std::vector<std::pair<ContactId, Vec3<double>>> forces_;
  std::vector<ContactId> ids_;
  std::vector<Vec3<double>> velocities_, directions_;
  std::vector<double> scales_;  ///< For each resting contact: of the accelerations at hand, in the unit of its own.

  std::vector<HeldContact> held_;
  std::vector<Load> loads_;
  std::optional<ContactId> arriving_;
  std::optional<std::size_t> reversing_;
  std::vector<HeldContact> stopped_;  ///< Of the mode before: those that slipped, and do so no more.
  double cost_ = 1;
  double pressing_ = 0;  ///< m/s^2: the most with which shapes would close if left alone.
};

}  // namespace saltus::inline engine
