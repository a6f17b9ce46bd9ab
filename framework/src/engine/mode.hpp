// The trace of a step under `toi`: segments, each with a mode and the event that ends it. The pass in doubles finds
// them, and they are all that a replay needs. docs/computation.md has the equations.
#pragma once

#include <saltus/plugin/world.hpp>

#include "constraint/coulomb_problem.hpp"

namespace saltus::inline engine {

/// A contact that is closed in a segment. A list of them, sorted by id, is a mode.
struct HeldContact {
  /// How the direction of sliding friction is found at each stage.
  enum class Direction : char {
    constant,
    followed,  ///< Against the slip u.
    implicit,  ///< Against u + lead * du/dt + anchor * (u at the segment's start), where following u would be stiff.
  };

  ContactId id;
  ContactMode mode;
  Direction direction = Direction::constant;
  bool is_sliding_joint = false;  ///< Its force is known, and not solved for; see SlidingJoints.
  double lead = 0;                ///< s
  double anchor = 0;
};

/// A number that is positive while the mode lasts.
struct Guard {
  enum class Kind : char {
    gap,     ///< The sum over the segment's closing contacts.
    force,   ///< The normal force.
    cone,    ///< How far sticking friction is below its limit.
    slip,    ///< The slip along `direction`.
    extent,  ///< The distance to the end of the features' region.
    entry,   ///< That to the start of the region of the closing contact, which is soft.
    // Of a soft contact.
    depth,        ///< Within its law's reach.
    soft_extent,  ///< As `extent`.
    law,          ///< One of its law's own, in the sense that is positive.
  };
  Kind kind = Kind::gap;
  std::size_t contact = 0;  ///< Among the held ones, or the soft ones.
  Vec3<double> direction;
  std::size_t index = 0;  ///< Among the law's.

  bool is_kinematic() const { return kind == Kind::slip || kind == Kind::extent; }
  bool is_soft() const { return kind >= Kind::depth; }
};

struct Segment {
  using Kind = Event<double>::Kind;

  Kind kind = Kind::end;
  bool projects = true;     ///< False if the segment before has left the state on the rows of this mode.
  bool advances = true;     ///< False if it only projects the state onto its mode.
  double length = 0;        ///< s
  bool timed = false;       ///< Its length has the derivative of the root of `guard`.
  bool oscillates = false;  ///< Soft contacts do, so a change of time is taken exactly and not by the integrator.
  Guard guard;
  ImpactTraits traits;
};

/// A segment's lists of contacts.
struct SegmentContacts {
  std::vector<HeldContact> held;
  std::vector<ContactId> closing,
      struck;  ///< Of an impact or a touchdown: those of its guard, and all that it is solved over.
  /// Where many unconnected impacts are solved at once: one contact of each, whose own time is differentiated.
  std::vector<ContactId> concurrent;
};

template <class T>
std::size_t friction_rows(const Contact<T>& contact) {
  return contact.equality ? 0 : contact.bounded ? contact.rows : contact.rows - 1;
}

/// The part of a vector of the contact that friction acts on.
template <class T, class U>
Vec3<U> along_surface(const Contact<T>& contact, const Vec3<U>& vector) {
  return contact.bounded ? vector : Vec3<U>{U(0.0), vector.y, vector.z};
}

}  // namespace saltus::inline engine
