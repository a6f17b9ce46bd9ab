// A ContactModel takes one island (models that may touch during this step) through the step, using the World.
// Most authors want less: an impulse law or a force law, which the SDK turns into one (see saltus/sdk.hpp).
//
// Common mistakes:
//  - Branching on a T near a tie. Put the decision through World::log(), so that every pass agrees.
//  - Keeping something in a member from one step to the next. Use World::contact_state().
//  - Resolving a jump in velocity or force at the step's end and expecting the gradient to converge. It does
//    not: the time of the jump must be differentiated, as plugins/contact/toi does.
#pragma once

#include <saltus/plugin/parameters.hpp>
#include <saltus/plugin/world.hpp>

namespace saltus {

/// What a contact model makes of shapes that overlap at the start of a step.
enum class Overlaps {
  kept,                    ///< They are real compression.
  removed,                 ///< The core moves them apart first, as little as it can.
  removed_unless_parting,  ///< The same, but for those that move apart, as after an impact at the end of a step.
};

template <class T>
class ContactSetup : public Setup<T> {
 public:
  /// The impulse law of the contact plugin that the key names, or of `fallback`, set up from its own table.
  /// A model that locates events may be given a force law. That becomes the scene's, and it gets `fallback` for the
  /// rest.
  virtual ImpulseLaw<T>& impulse_law(std::string_view key, std::string_view fallback) = 0;
};

template <class T>
class ContactModel : public Plugin<T> {
 public:
  virtual void build(ContactSetup<T>& /*setup*/) {}

  /// Advances the island by h. Nothing is held at the start.
  virtual void step(World<T>& world, double h) = 0;

  /// The widest gap (m) across which it acts. Shapes that stay farther apart, by more than Contact::lasting_gap(),
  /// never reach step().
  virtual double margin() const { return 0.0; }
  virtual Overlaps overlaps() const { return Overlaps::kept; }
  /// Whether it may use contact_state(). A Simulator's state then has room for that.
  virtual bool has_memory() const { return overlaps() == Overlaps::kept; }
  /// Whether step() goes by advance_to_event(). If not, the core calls it several times where a step is too long.
  virtual bool locates_events() const { return false; }
  /// Its law, if `toi` can wrap it.
  virtual ImpulseLaw<T>* impulse_law() { return nullptr; }
  virtual ForceLaw<T>* force_law() { return nullptr; }
  /// Whether its normal force may pull, as adhesion does. The conformance kit fails one that does so unsaid.
  virtual bool pulls() const { return false; }
  /// Why its gradients across contact may not converge to the physics; empty if they do. Asked after a rollout
  /// in doubles that had contact, and shown as a warning with every gradient, whatever wraps it.
  virtual std::string gradient_caveat() const { return {}; }
  /// The same of its step(), which does not run where `toi` wraps its law.
  virtual std::string stepping_caveat() const { return {}; }
};

}  // namespace saltus
