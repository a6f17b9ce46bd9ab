// Finds the events of a step: impacts, the end of a slip, and the loss of a support. All in doubles.
#pragma once

#include <saltus/sdk/resolver.hpp>

#include "reach.hpp"

namespace saltus::toi {

/// Where the world keeps the start of the current interval.
inline constexpr std::size_t interval_slot = 0;

/// An instant at which a guard, the sum of one number of some contacts, reaches zero.
struct Event {
  enum class Kind {
    none,
    impact,   ///< The guard is the gap.
    stop,     ///< The guard is the slip along `direction`.
    support,  ///< The guard is the extent.
    pause,    ///< No guard: the forces were solved for `share` of the time left, which is over.
  };
  Kind kind = Kind::none;
  double time = 0;   ///< s from the start of the interval.
  double slope = 0;  ///< Of the guard, by the length of the discrete advance. Zero if no derivative follows.
  double share = 0;
  Vec3<double> direction;

  template <class T>
  T guard(const std::vector<Contact<T>>& contacts) const {
    T sum(0.0);
    for (const Contact<T>& contact : contacts) {
      sum += kind == Kind::impact    ? contact.gap
             : kind == Kind::support ? contact.extent
                                     : dot(Vec3<T>::constant(direction), contact.velocity);
    }
    return sum;
  }
};

/// One step is a series of intervals, each ended by an event. For each, call the members in the order given.
class EventFinder {
 public:
  /// A rebound that would last less than `shortest_rebound` seconds is held instead.
  void start_step(World<double>& world, double h, double shortest_rebound, int most_events);

  /// The contacts to hold during the next interval.
  void find_resting(std::vector<ContactId>& resting);

  /// Once they are held for `span`: if a slip would end within it, a share of it for which the slip goes on, so that
  /// the forces held are those of slipping. Otherwise zero.
  double slipping_share(Resolver<double>& resolver, ImpulseLaw<double>& law, double span);

  /// Advances the world to the first event in the next `left` seconds, or by all of them.
  Event advance_to_event(const Resolver<double>& resolver, double left);
  /// The contacts of that event's guard.
  const std::vector<ContactId>& guarded() const { return guarded_; }

  /// At an impact: the touching contacts that its impulses can reach.
  ImpactTraits find_struck(std::vector<ContactId>& struck);

  /// Whether the step has had more than `most_events`, counting those with many contacts as several.
  bool exhausted() const { return work_ > most_events_ || stalled_ > most_stalled; }

 private:
  static constexpr int most_stalled = 1000;

  struct Slip {
    ContactId id;
    Vec3<double> direction;
    double speed;
  };

  bool rests(const Contact<double>& contact) const;
  double solve_cost() const;
  bool list_slips(const Resolver<double>& resolver);
  double probe_share(Resolver<double>& resolver, ImpulseLaw<double>& law, double span);
  double slip_kept(const Resolver<double>& resolver) const;
  void move_to(double time);
  double guard_now(const Event& event, std::span<const ContactId> ids);
  void take_if_earlier(Event candidate, const ContactId& id, double at_start, double level, Event& event);
  void find_stops(Event& event);
  void find_lost_supports(const Resolver<double>& resolver, Event& event);
  void describe_impact(const ContactId& lead, double time);
  double slope_of(const Event& event);

  World<double>* world_ = nullptr;
  double step_ = 0, shortest_rebound_ = 0;
  double now_ = 0;  ///< How far the world is advanced from the start of the interval.
  double work_ = 0;
  int most_events_ = 0, stalled_ = 0, force_events_ = 0;

  std::vector<ContactId> ids_, resting_ids_, guarded_, struck_;
  std::vector<Contact<double>> measured_, resting_;
  std::optional<ContactId> arriving_;  ///< Touches and approaches at the start of the interval.
  std::vector<Slip> slips_;
  double horizon_share_ = 0;  ///< Of the time left, for which the forces of slipping may be held; zero if none ends.
  bool grazing_ = false, pivots_ = false, settled_ = false;
  double leaving_speed_ = 0;  ///< m/s: after the latest impact, a slower rebound is held.
  Reach reach_;
};

}  // namespace saltus::toi
