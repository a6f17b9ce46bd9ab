// The scene's shapes where they are now, and the contacts between them.
#pragma once

#include <limits>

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

  Vec3<T> velocity_at(const Vec3<T>& point) const { return velocity + cross(spin, point - shape.position); }
};

/// m/s: how much faster than its centre any of its surface closes on something.
inline double swing_speed(const Placed<double>& placed) { return placed.turn_rate * swing_radius(placed.shape); }

/// Two shapes that may touch during a step, the lower first.
struct Candidate {
  std::uint32_t a = 0, b = 0;
  double reach = 0;  ///< m: how far their gap can close in the step.
};

/// Two shapes that start in a slight overlap. Until they part, their gaps count from that depth, so it adds no energy.
struct Overlap {
  ContactId deepest;
  long until_step = std::numeric_limits<long>::max();
};

/// A contact in space: its point, and its frame's axes as columns.
template <class T>
struct ContactFrame {
  Vec3<T> point;
  Mat3<T> axes;
};

template <class T>
class Shapes {
 public:
  explicit Shapes(Assembly<T>& assembly);

  /// At the start of a rollout, with the overlaps that the pass in doubles finds. They must be sorted.
  void start(const std::vector<Overlap>& overlaps);
  void set_step(long step) { step_ = step; }

  bool planar() const { return planar_; }
  const Placed<T>& placed(std::size_t shape) {
    if (stamps_[shape] != parts_[shape]->stamp) place(shape);
    return placed_[shape];
  }
  /// m: the tolerated overlap of two shapes.
  T allowance(const ContactId& pair) const;

  /// Sets a contact's gap, velocity, extent and material.
  /// If `nearby` is given, the tangents are those, turned without twist.
  ContactFrame<T> measure(Contact<T>& contact, const Mat3<T>* nearby = nullptr);
  /// The same for a model's own row, and `jacobian` for its block.
  void measure_row(Contact<T>& contact, std::vector<T>& jacobian);

  /// m/s: for each shape, the highest speed of any of its points when it was placed. Kept for doubles only.
  std::vector<double> top_speed;

 private:
  void place(std::size_t shape);
  Mat3<T> axes_of(const Vec3<T>& normal, const Mat3<T>* nearby) const;

  Assembly<T>& assembly_;
  bool planar_;
  std::vector<Part<T>*> parts_;
  std::vector<Placed<T>> placed_;
  std::vector<std::uint64_t> stamps_;
  std::vector<bool> centred_;
  const std::vector<Overlap>* overlaps_ = nullptr;
  std::vector<T> depths_;
  long step_ = 0;
};

}  // namespace saltus::inline geometry
