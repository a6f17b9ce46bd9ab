// One contact: its numbers, and all that a law may ask about it.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <saltus/plugin/geometry.hpp>
#include <span>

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

/// 1/m: how a surface bends, along the y and z of a contact's frame. Faces, sharp edges and corners have none.
template <class T>
struct Curvature {
  T yy{}, yz{}, zz{};
};

inline constexpr std::size_t contact_state_size = 6;

/// A contact with its place and its memory. A joint limit has no place.
template <class T>
struct ContactPoint : Contact<T> {
  Vec3<T> point;  ///< In the world, midway between the two surfaces.
  /// The contact's frame in the world: orthonormal, and turning smoothly with the normal, which is `axes.x` and points
  /// from the first shape to the second.
  Mat3<T> axes;
  Vec3<T> spin;  ///< rad/s, of the second shape against the first: x spins about the normal, y and z roll.
  std::array<Curvature<T>, 2> curvatures;
  std::array<Mat3<T>, 2> rotations;     ///< Of the two shapes' own axes. A plane's are the world's.
  std::array<double, 2> thicknesses{};  ///< m: half the least width of each. A plane's is infinite.

  double step = 0;  ///< s; zero at the instant of a touchdown or an impact.
  /// Differentiated numbers of the law's own, born zero and dropped at separation. Advance them by `step`.
  std::span<T> state;

  Vec3<T> slip() const { return {T(0.0), this->velocity.y, this->velocity.z}; }
  /// m: that of the ball that would touch a plane alike, which is Hertz's. Along a line or a face it is `size`.
  T radius() const {
    const auto& [a, b] = curvatures;
    const T gaussian = (a.yy + b.yy) * (a.zz + b.zz) - (a.yz + b.yz) * (a.yz + b.yz);
    return value(gaussian) * this->size * this->size > 1e-8 ? 1.0 / sqrt(gaussian) : T(this->size);
  }
};

}  // namespace saltus
