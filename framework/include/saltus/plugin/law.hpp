// The two kinds of contact law. A hard one gives impulses, and in lasting contact the bounds of its rows. A soft one
// gives a force. `toi` takes either, for the whole scene or for one pair; saltus/sdk.hpp has the classes to derive
// from.
#pragma once

#include <saltus/plugin/contact_problem.hpp>

namespace saltus {

template <class T>
class ImpulseLaw;

namespace detail {
template <class T>
SALTUS_API T probe_friction(ImpulseLaw<T>& law, const ContactPoint<T>& contact);

/// The guards of one contact, with a bit for each.
template <class T>
struct LawGuards {
  std::array<T, 4> values{};
  std::uint8_t asked = 0, fixed = 0, positive = 0;
};
}  // namespace detail

/// Friction along `axis`, a unit vector along the surface in the contact's frame, is `ratio` times the pair's.
template <class T>
struct Anisotropy {
  Vec3<T> axis;
  T ratio{1.0};
};

template <class T>
class ImpulseLaw {
 public:
  virtual ~ImpulseLaw() = default;
  /// Sets one impulse for each row; they start as zeros.
  virtual void solve(ContactProblem<T>& problem, std::span<T> impulses) = 0;

  /// The coefficient of friction of a lasting contact, whose `velocity` is its true slip, or where it sticks a trace
  /// of one. It may advance the contact's `state`. The default asks solve() about that contact alone.
  virtual T lasting_friction(const ContactPoint<T>& contact) { return detail::probe_friction(*this, contact); }
  /// True says that this is always the pair's `friction`, and spares the question.
  virtual bool keeps_pair_friction() const { return false; }

  /// If so, each problem's rows along the surface are stretched by anisotropy(). A round cone in them is then an
  /// elliptic one in the world, with maximal dissipation.
  virtual bool is_anisotropic() const { return false; }
  virtual Anisotropy<T> anisotropy(const ContactPoint<T>& /*contact*/) { return {}; }
};

/// A contact, with what a force law needs to know of the bodies behind it.
template <class T>
struct ForcePoint : ContactPoint<T> {
  /// kg: what it carries along the normal. A box that lands flat gives each corner a quarter of its mass.
  T mass{};
  /// 1/kg: a bound on how fast a unit force changes its slip, if all contacts on the same bodies act alike.
  /// A viscous friction is stable while its coefficient (N s/m) times this times `step` stays below 2.
  T slip_mobility{};
  detail::LawGuards<T>* guards = nullptr;

  /// Whether its touchdown, its lift-off and its guards are located, as under `toi`.
  bool is_located() const { return guards != nullptr; }
  /// Whether x is positive. Branch on this where the force has a kink or a jump: under `toi` the answer changes only
  /// at the located root of x, whose time is differentiated. `index` tells a law's guards apart, from 0 to 3.
  bool guard(std::size_t index, const T& x) const {
    if (guards == nullptr) return value(x) > 0.0;
    guards->values.at(index) = x;
    const auto bit = static_cast<std::uint8_t>(1U << index);
    guards->asked |= bit;
    return (guards->fixed & bit) != 0 ? (guards->positive & bit) != 0 : value(x) > 0.0;
  }
};

template <class T>
class ForceLaw {
 public:
  virtual ~ForceLaw() = default;
  /// N, on the second shape, in the contact's frame: x pushes the shapes apart. Called for each gap below reach().
  virtual Vec3<T> force(const ForcePoint<T>& contact) = 0;
  /// N m, likewise, given that force. The pair's rolling and spinning friction act beside it.
  virtual Vec3<T> torque(const ForcePoint<T>& /*contact*/, const Vec3<T>& /*force*/) { return {}; }
  /// m: the widest gap across which the law acts.
  virtual double reach() const { return 0.0; }

  /// Called by whoever is about to ask for the forces of this problem's contacts.
  void attach(ContactProblem<T>& problem) { problem_ = &problem; }

 protected:
  /// Inside force(): tells the user, once for each message.
  void warn(std::string_view message) { problem_->warn(message); }

 private:
  ContactProblem<T>* problem_ = nullptr;
};

}  // namespace saltus
