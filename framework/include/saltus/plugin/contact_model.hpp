// A ContactModel takes one island (models that may touch during this step) through the step, using the World.
// Most authors want less: an impulse law or a force law, which the SDK turns into one (see saltus/sdk.hpp).
//
// Common mistakes:
//  - Branching on a T near a tie. Put the decision through World::log(), so that every pass agrees.
//  - Keeping something in a member from one step to the next. Use World::contact_state().
//  - Resolving a jump in velocity or force at the step's end and expecting the gradient to converge. It does
//    not: the time of the jump must be differentiated, as plugins/contact/toi does.
#pragma once

#include <optional>
#include <saltus/plugin/contact_problem.hpp>
#include <saltus/plugin/parameters.hpp>

namespace saltus {

// The tolerances that all contact models share. Their values may change between releases.
/// m: a smaller gap counts as touching.
inline constexpr double touching_gap = 1e-8;
/// m: a contact that carries load stays one across a gap up to this, which drift may open.
inline constexpr double lasting_gap = 1e-5;
/// m/s: a slower contact neither approaches, leaves nor slips.
inline constexpr double resting_speed = 1e-6;

/// When a gap closes, counted from the current state.
struct Touch {
  double time = 0;  ///< s
  ContactId contact;
};

/// What the user is told about an impact; see Impact.
struct ImpactTraits {
  bool grazing = false;
  bool simultaneous = false;
  bool flat = false;
};

/// One island, lent to ContactModel::step() for that call alone. Times are in seconds.
template <class T>
class World {
 public:
  static constexpr std::size_t slots = 4;
  static constexpr std::size_t contact_state_size = 6;

  virtual ~World() = default;
  virtual EventLog<T>& log() = 0;
  virtual void warn(std::string_view message) = 0;

  // Moving. Only advance() moves the clock.
  /// Runs the integrator, with the forces that are held.
  virtual void advance(const T& h) = 0;
  /// Moves the positions at the current velocities.
  virtual void coast(const T& h) = 0;
  /// Changes the velocities by h times the current accelerations, with the forces that are held.
  virtual void kick(const T& h) = 0;
  /// Keeps the state, and goes back to it. Restoring also undoes the clock and the impacts reported since.
  virtual void save(std::size_t slot) = 0;
  virtual void restore(std::size_t slot) = 0;

  // Finding.
  /// The contacts whose gap is below `margin` (m), and all bounded rows, sorted. The result is logged.
  virtual void find_contacts(double margin, std::vector<ContactId>& out) = 0;
  /// The contacts' numbers at the current state.
  virtual void measure(std::span<const ContactId> ids, std::vector<Contact<T>>& out) = 0;
  /// The same with their response to impulses. Valid until the next call; moving does not change it.
  virtual ContactProblem<T>& problem(std::span<const ContactId> ids) = 0;
  /// Searches the next h seconds of advance() for the first gap to close, other than those `ignored` (sorted).
  /// It leaves the state advanced to that time, or by h. Only inside EventLog::decide().
  virtual std::optional<Touch> advance_to_touch(double h, std::span<const ContactId> ignored) = 0;

  // Acting, along the rows of the latest problem().
  virtual void apply_impulses(std::span<const T> impulses) = 0;
  /// Moves the positions by M^-1 J^T amounts, which opens the gaps by W amounts.
  virtual void apply_displacement(std::span<const T> amounts) = 0;
  /// Holds these forces in place of any before, until the step ends. The contacts become lasting.
  virtual void hold(std::span<const T> forces) = 0;
  /// Holds nothing. No contact is lasting any more.
  virtual void release() = 0;
  /// Lists an impact at the current time, for each pair that approaches and gets a normal impulse.
  virtual void report_impact(std::span<const T> impulses, ImpactTraits traits = {}) = 0;

  /// Differentiated numbers of the law's own for one contact of the latest hold(). They are born zero, carried
  /// from step to step while it is lasting, and dropped when it is not.
  virtual std::span<T, contact_state_size> contact_state(ContactId id) = 0;
};

template <class T>
class ContactSetup : public Setup<T> {
 public:
  /// The impulse law of the contact plugin that the key names, or of `fallback`, set up from its own table.
  virtual ImpulseLaw<T>& impulse_law(std::string_view key, std::string_view fallback) = 0;
};

template <class T>
class ContactModel : public Plugin<T> {
 public:
  virtual void build(ContactSetup<T>& /*setup*/) {}

  /// Advances the island by h. Nothing is held at the start.
  virtual void step(World<T>& world, double h) = 0;

  /// The widest gap (m) across which it acts. Shapes that stay farther apart never reach step().
  virtual double margin() const { return 1e-6; }
  /// Its law, if `toi` can wrap it.
  virtual ImpulseLaw<T>* impulse_law() { return nullptr; }
  /// Why its gradients across contact may not converge to the physics; empty if they do. Asked after a rollout
  /// in doubles that had contact, and shown as a warning with every gradient.
  virtual std::string gradient_caveat() const { return {}; }
};

}  // namespace saltus
