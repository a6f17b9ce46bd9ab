// Contacts as a law sees them: gaps, relative velocities, and how impulses change those. No shapes, no joints.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <saltus/plugin/event_log.hpp>
#include <saltus/plugin/geometry.hpp>
#include <span>
#include <vector>

namespace saltus {

/// m: the extent of a region that has no border.
inline constexpr double boundless = 1e30;

/// Contact::lasting_gap(), as a share of the contact's size.
inline constexpr double lasting_share = 1e-4;

/// Stays the same for as long as the same two features touch.
struct ContactId {
  static constexpr std::uint32_t no_shape = ~std::uint32_t{0};
  std::uint32_t first = 0;
  std::uint32_t second = 0;  ///< no_shape for a model's own row, such as a joint limit.
  std::uint32_t feature = 0;
  /// A contact's rolling and spinning friction are bounded rows of their own, which follow it.
  enum class Part : std::uint32_t { point, rolling, spinning } part = Part::point;

  bool same_pair(const ContactId& other) const { return first == other.first && second == other.second; }
  auto operator<=>(const ContactId&) const = default;
};

/// Vectors are in the contact's frame: x along the normal, positive when separating; y and z along the surface.
template <class T>
struct Contact {
  ContactId id;
  std::size_t rows = 3;       ///< 3 in space, 2 in a plane, 1 for a model's own row. The unused axes are zero.
  std::size_t first_row = 0;  ///< Where its rows start in a problem's vectors.
  /// Its force has either sign, and the length of its `rows` numbers is at most `bound`: a joint's dry friction.
  bool bounded = false;
  /// Of a bounded one. Rolling and spinning friction have no `bound`, but `friction` (m) times the normal force of
  /// the contact that stands so many places before them.
  std::uint8_t carrier_offset = 0;
  /// Of a bounded one: it has no bound at all, and keeps `gap` at zero, as a closed loop does.
  bool equality = false;

  T gap{};  ///< m; negative in overlap.
  Vec3<T> velocity;
  T friction{};
  T restitution{};
  T bound{};  ///< N or N m
  /// m to the edge of the face or edge that it rests on; beyond it, this contact is no more. Else `boundless`.
  T extent{};

  double size = 1;  ///< The scale of its gap: that of the smaller shape (m), or a radian.

  /// The force that it last held, in this step or the one before; zero if none. A warm start, never an input.
  Vec3<double> last_force;
  /// It is held in this step, whether loaded or not.
  bool lasting = false;

  /// A smaller gap counts as touching.
  double touching_gap() const { return 1e-7 * size; }
  /// A contact that is held stays one across a gap up to this, which drift may open.
  double lasting_gap() const { return lasting_share * size; }
  /// In a step of length h, a slower contact neither approaches, leaves nor slips.
  double resting_speed(double h) const { return 2e-9 * size / h; }
};

/// A sparse matrix of doubles, row by row, with rising columns.
struct SparseRows {
  std::vector<int> starts;  ///< One for each row, and one past the last.
  std::vector<int> columns;
  std::vector<double> values;
};

/// Impulses p change the contacts' velocities from u to u + W p, where W = J M^-1 J^T.
/// W is symmetric, and singular where contacts are redundant, like four corners on a floor.
template <class T>
class ContactProblem {
 public:
  virtual ~ContactProblem() = default;

  /// A law reads u from each contact's `velocity`. Whoever poses the problem may change the contacts' numbers.
  std::vector<Contact<T>> contacts;
  std::size_t rows = 0;
  /// s: how long the impulses act. Zero in an impact, where a bounded row can give nothing.
  /// Otherwise the contacts are lasting, u is what they would end with if left alone, and restitution is zero.
  T duration{};

  /// out = W impulses. Costs little: W is never formed.
  virtual void respond(std::span<const T> impulses, std::span<T> out) = 0;
  /// One entry of W.
  virtual T coupling(std::size_t row, std::size_t column) = 0;
  /// W in doubles, for a solver to iterate on. Two contacts that move a common block have all their entries.
  virtual const SparseRows& matrix() = 0;

  virtual EventLog<T>& log() = 0;
  /// Tells the user, once for each message, with the time of its first occurrence.
  virtual void warn(std::string_view message) = 0;
  /// The same, and counts this step among the result's `approximate_steps`.
  virtual void warn_approximate(std::string_view message) { warn(message); }
};

template <class T>
class ImpulseLaw;

namespace detail {
template <class T>
SALTUS_API T probe_friction(ImpulseLaw<T>& law, const Contact<T>& contact);
}

/// Impulses from a contact problem. `toi` can wrap any of these by name.
template <class T>
class ImpulseLaw {
 public:
  virtual ~ImpulseLaw() = default;
  /// Sets one impulse for each row; they start as zeros.
  virtual void solve(ContactProblem<T>& problem, std::span<T> impulses) = 0;

  /// The coefficient of friction of a lasting contact, whose `velocity` is its true slip, or where it sticks a trace
  /// of one. The default asks solve() about that contact alone, so a law need not have it.
  virtual T lasting_friction(const Contact<T>& contact) { return detail::probe_friction(*this, contact); }
};

}  // namespace saltus
