// The scene's shapes where they are now.
#pragma once

#include "geometry/narrow_phase.hpp"
#include "scene/assembly.hpp"

namespace saltus::inline geometry {

/// A shape in the world, with its motion.
template <class T>
struct Placed {
  Shape<T> shape;
  Vec3<T> velocity, spin;  ///< Of its centre.
  /// rad/s, in doubles only: how fast turning changes what it covers. Zero for a ball that spins about its centre.
  double turn_rate = 0;
  double speed = 0;  ///< m/s, in doubles only: the highest at which any of its surface closes on something.

  Vec3<T> velocity_at(const Vec3<T>& point) const { return velocity + cross(spin, point - shape.position); }
};

/// m/s: how much faster than its centre any of its surface closes on something.
inline double swing_speed(const Placed<double>& placed) {
  return placed.turn_rate > 0.0 ? placed.turn_rate * swing_radius(placed.shape) : 0.0;
}

/// Two shapes that may touch during a step, the lower first.
struct Candidate {
  std::uint32_t a = 0, b = 0;
  double reach = 0;     ///< m: how far their gap can close in the step.
  double distance = 0;  ///< m: their separation() at the start of the step.
};

template <class T>
class Shapes {
 public:
  explicit Shapes(Assembly<T>& assembly);

  /// At the start of a rollout.
  void start();

  bool planar() const { return planar_; }
  const Placed<T>& placed(std::size_t shape) {
    if (stamps_[shape] != parts_[shape]->stamp) place(shape);
    return placed_[shape];
  }
  /// m: half the least width of a shape. Infinite for a plane.
  double thickness(std::size_t shape) const { return thickness_[shape]; }
  /// m: the scale of two shapes' gap. Far from the origin it grows, so that tolerances stay above rounding.
  double size(std::size_t a, std::size_t b) {
    const std::size_t thinner = thickness_[a] < thickness_[b] ? a : b;
    const Vec3<double> at = value(placed(thinner).shape.position);
    return std::max(thickness_[thinner], 1e-5 * std::max({std::abs(at.x), std::abs(at.y), std::abs(at.z)}));
  }

  /// m/s: for each shape, the highest speed of any of its points when it was placed. Kept for doubles only.
  std::vector<double> top_speed;

 private:
  void place(std::size_t shape);

  Assembly<T>& assembly_;
  bool planar_;
  std::vector<Part<T>*> parts_;
  std::vector<Placed<T>> placed_;
  std::vector<std::uint64_t> stamps_;
  std::vector<bool> centred_;
  std::vector<double> thickness_;
};

}  // namespace saltus::inline geometry
