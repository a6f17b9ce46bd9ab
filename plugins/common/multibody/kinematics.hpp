// The frames on a tree of bodies: where they are, how they move, and how a force on one drives the joints.
#pragma once

#include "multibody/mechanism.hpp"

namespace saltus::multibody {

class FrameKernel;

template <class T>
class FrameTree {
 public:
  using Frames = std::span<const Frame<T>>;

  std::vector<Mount<T>> mounts;     ///< One for each frame.
  std::vector<std::size_t> pivots;  ///< For each body, a frame at its origin. On a ball it has the body's axes.

  /// After the mounts or the mechanism have changed. Keeps references. Reverse mode needs the mechanism's values.
  void prepare(const Mechanism<T>& mechanism, const Mechanism<double>* plain);
  /// The same frames in doubles, if they have no derivative but by q and v.
  const FrameTree<double>* plain() const;

  void frames(const Vector<T>& q, const Vector<T>& v, std::span<Frame<T>> out);
  /// Sets and returns the frame of each body, on the scalar tape. With an empty v, their velocities mean nothing.
  const std::vector<Frame<T>>& move_bodies(std::span<const T> q, std::span<const T> v);
  /// Given the frames of the bodies.
  Frame<T> mounted(std::size_t frame, Frames bodies) const;

  void generalize(std::size_t frame, Frames frames, const Vec3<T>& force, const Vec3<T>& torque,
                  std::span<T> out) const;
  void jacobian(std::size_t frame, Frames frames, std::vector<JacobianColumn<T>>& out) const;
  void bias_accelerations(Frames frames, std::span<FrameAcceleration<T>> out) const;

  /// A product of the joints' rotations, so it never flips sign.
  Quaternion<T> orientation(std::size_t frame, const Vector<T>& q) const;
  /// The same in a planar scene, not wrapped.
  T angle(std::size_t frame, const Vector<T>& q) const;

 private:
  struct Shortcut {
    bool centred = false, aligned = false;  ///< The mount has its body's origin, or its axes.
  };

  const Mechanism<T>* mechanism_ = nullptr;
  std::vector<Shortcut> shortcuts_;
  std::vector<Vec3<T>> axes_;  ///< Of each hinge and slide, in its pivot's axes.
  std::vector<Frame<T>> bodies_;
  std::vector<T> q_, v_;

  std::shared_ptr<FrameKernel> kernel_;  ///< In reverse mode.
  bool use_kernel_ = false;
  Vector<T> packed_;
};

extern template class FrameTree<double>;
extern template class FrameTree<Jet>;
extern template class FrameTree<Var>;

}  // namespace saltus::multibody
