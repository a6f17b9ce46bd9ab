// A rollout as something to draw.
#pragma once

#include <algorithm>
#include <array>
#include <saltus/plugin/appearance.hpp>
#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus::inline rollout {

struct Animation {
  struct Pose {
    Vec3<double> position;
    Quaternion<double> orientation;
  };

  /// A model's frame, or a particle.
  struct Body {
    std::string name;  ///< `ball`, `arm.hand`. Particles have their model's.
    bool moves = true;
    bool marked = false;      ///< Drawn as a dot: it has nothing else to show it.
    std::vector<Pose> poses;  ///< One for each time, or a single one if it does not move.

    const Pose& at(std::size_t instant) const { return poses[std::min(instant, poses.size() - 1)]; }
  };

  /// One shape, on each of some bodies of one name.
  struct Solid {
    Visual look;  ///< A hull is given as a mesh, and a plane's axes are orthonormal.
    std::vector<std::size_t> bodies;
    bool covered = false;  ///< A collision shape, with a visual in its place.
  };

  /// Where targets would put one model's bodies, from `first` on.
  struct TargetPose {
    std::size_t first = 0;
    std::vector<Pose> poses;
  };

  struct Contact {
    Vec3<double> point, force;  ///< On the shape that moves, or on the later one if both do.
    bool sticks = false;
  };

  std::vector<double> time;
  std::vector<std::vector<Contact>> contacts;  ///< For each time, the strongest of the step that ends then.
  std::vector<Body> bodies;
  std::vector<Solid> solids;
  std::vector<std::array<std::size_t, 2>> lines;  ///< Between bodies.
  std::vector<TargetPose> targets;
  std::size_t stride = 1;  ///< Of a crowd of particles, only every so many is a body.
};

struct AnimationOptions {
  /// What a path should be at some time. Those that are a model's coordinates give a TargetPose.
  struct Target {
    std::string path;
    Array value;
    double time = 0;
  };

  std::size_t numbers = 0;  ///< About how many the poses may take. A larger motion gets fewer instants.
  std::vector<Target> targets;
};

/// The instants are evenly spread from the start to the end. Grids are in simulate()'s trajectory.
Animation animate(const Scene& scene, const AnimationOptions& options);

Animation::Pose pose_of(const Vec3<double>& position, const Mat3<double>& rotation);

}  // namespace saltus::inline rollout
