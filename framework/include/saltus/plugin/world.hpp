// What a ContactModel steps: one island, through four small interfaces. Times are in seconds.
#pragma once

#include <saltus/plugin/law.hpp>

namespace saltus {

/// Moves an island without regard to contact. Only advance() moves the clock.
template <class T>
class FreeMotion {
 public:
  static constexpr std::size_t slots = 4;

  virtual ~FreeMotion() = default;
  /// Runs the integrator, with the forces that are held.
  virtual void advance(const T& h) = 0;
  /// Moves the positions at the current velocities.
  virtual void coast(const T& h) = 0;
  /// Changes the velocities by h times the current accelerations, with the forces that are held.
  virtual void kick(const T& h) = 0;
  /// Keeps the state, and goes back to it. Restoring also undoes the clock and the impacts reported since.
  virtual void save(std::size_t slot) = 0;
  virtual void restore(std::size_t slot) = 0;
};

/// Finds and measures contacts at the current state.
template <class T>
class ContactQueries {
 public:
  virtual ~ContactQueries() = default;
  /// The contacts whose gap is below `margin` (m), and all bounded rows, sorted. The result is logged.
  virtual void find_contacts(double margin, std::vector<ContactId>& out) = 0;
  /// The same, with each contact's own lasting_gap() as the margin.
  virtual void find_touching(std::vector<ContactId>& out) = 0;
  /// The contacts' numbers. Rolling and spinning friction follow their contact in `ids`, or are left out.
  virtual void measure(std::span<const ContactId> ids, std::vector<Contact<T>>& out) = 0;
  /// The same with their response to impulses. Valid until the next call; moving does not change it.
  virtual ContactProblem<T>& problem(std::span<const ContactId> ids) = 0;
  /// One contact of that problem, before anything has moved. Its `step` and `state` are left to the caller.
  virtual ForcePoint<T> force_point(std::size_t contact) = 0;
};

/// What the user is told about an impact; see Impact.
struct ImpactTraits {
  bool grazing = false;
  bool simultaneous = false;
  bool flat = false;
};

/// Acts along the rows of the latest problem().
template <class T>
class ContactActions {
 public:
  static constexpr std::size_t contact_state_size = saltus::contact_state_size;

  virtual ~ContactActions() = default;
  virtual void apply_impulses(std::span<const T> impulses) = 0;
  /// Moves the positions by M^-1 J^T amounts, which opens the gaps by W amounts.
  virtual void apply_displacement(std::span<const T> amounts) = 0;
  /// Holds these forces in place of any before, until the step ends. The contacts become lasting.
  virtual void hold(std::span<const T> forces) = 0;
  /// Adds to them a torque on one of the problem's contacts, in its frame.
  virtual void hold_torque(std::size_t contact, const Vec3<T>& torque) = 0;
  /// Holds nothing. No contact is lasting any more.
  virtual void release() = 0;
  /// Lists an impact at the current time, for each pair that approaches and gets a normal impulse.
  virtual void report_impact(std::span<const T> impulses, ImpactTraits traits = {}) = 0;
  /// Differentiated numbers of the law's own for one contact of the latest hold(). They are born zero, carried
  /// from step to step while it is lasting, and dropped when it is not.
  virtual std::span<T, contact_state_size> contact_state(ContactId id) = 0;
};

/// Why ContactModes::advance_to_event() stopped.
template <class T>
struct Event {
  enum class Kind : char {
    end,          ///< The time is over.
    impact,       ///< A gap has closed, and `struck` need impulses.
    mode_change,  ///< A contact lifts off, sticks, reverses, breaks away, meets other features, or touches softly.
    split,        ///< Nothing happened, but a longer segment would have been inaccurate.
    no_mode,      ///< No forces meet the contact conditions, or too many contacts move. No time has passed.
  };
  Kind kind = Kind::end;
  T time{};  ///< That has passed, with its derivative.
  std::span<const ContactId> struck;
  ImpulseLaw<T>* law = nullptr;  ///< Of the struck pair.
  ImpactTraits traits;
};

struct EventLimits {
  double shortest_rebound = 0;  ///< s: a rebound that would last less than this and than a step ends in rest.
  int most_events = 0;          ///< In one step. One among many moving contacts counts as several.
};

/// Lasting contact as an ODE: docs/computation.md has the equations.
template <class T>
class ContactModes {
 public:
  virtual ~ContactModes() = default;
  /// Finds which contacts are open, stuck or sliding, and integrates in that mode until one of its guards reaches
  /// zero, for at most `left`. The law is that of each hard contact without its own. Force laws act by themselves, and
  /// their contacts are not among those that ContactQueries finds.
  virtual Event<T> advance_to_event(ImpulseLaw<T>& law, const T& left, const EventLimits& limits) = 0;
};

/// One island, lent to ContactModel::step() for that call alone.
template <class T>
class World : public FreeMotion<T>, public ContactQueries<T>, public ContactActions<T>, public ContactModes<T> {
 public:
  virtual EventLog<T>& log() = 0;
  /// Tells the user, once for each message.
  virtual void warn(std::string_view message) = 0;
  /// The same, and counts this step among the result's `approximate_steps`.
  virtual void warn_approximate(std::string_view message) = 0;
};

}  // namespace saltus
