// What the dynamics of a stage have found, for that stage's constraints.
#pragma once

#include "multibody/equations.hpp"
#include "multibody/kinematics.hpp"

namespace saltus::multibody {

template <class T>
class TreeArticulation final : public Articulation<T> {
 public:
  /// `force` is the generalised force of the latest acceleration. Keeps references.
  TreeArticulation(Equations<T>& equations, const FrameTree<T>& frames, const Vector<T>& force)
      : equations_(equations), frames_(frames), force_(force) {}

  /// After the equations and the frames.
  void prepare() {
    dynamics_ = equations_.mechanism.simplified || frames_.plain() == nullptr ? nullptr : equations_.plain();
    if (serves()) mounts_ = frames_.plain()->mounts;
  }
  bool serves() const { return dynamics_ != nullptr; }

  [[gnu::flatten]] void jacobian(std::size_t frame, std::vector<JacobianColumn<double>>& out) override {
    const Tree& tree = *equations_.mechanism.tree;
    const Vec3<double> origin = origin_of(frame);
    const std::size_t first = tree.block_of_body(mounts_[frame].body).first;
    for (std::size_t index = mounts_[frame].body; index != 0; index = tree.bodies[index].parent) {
      const Body& body = tree.bodies[index];
      for (std::size_t k = 0; k < body.axis_count; ++k) {
        const Spatial<double> axis = body.multiplier * dynamics_->placed().axes[body.axis + k];
        JacobianColumn<double>& column = out.emplace_back();
        column.velocity = body.velocity + k - first;
        column.linear = velocity_at(axis, origin);
        column.angular = axis.angular;
      }
    }
  }

  [[gnu::flatten]] FrameAcceleration<double> bias(std::size_t frame) override {
    const Spatial<double>& lifted = dynamics_->moving()[mounts_[frame].body].acceleration;
    return {velocity_at(lifted, origin_of(frame)) + value(equations_.mechanism.gravity), lifted.angular};
  }

  void accelerate([[maybe_unused]] const Motion<T>& motion, [[maybe_unused]] std::span<FrameLoad<T>> loads,
                  [[maybe_unused]] Vector<T>& a) override {
    if constexpr (std::is_same_v<T, Var>) {
      total_.resize(force_.size());
      for (std::size_t k = 0; k < force_.size(); ++k) total_.set(k, force_[k] + motion.force[k]);
      equations_.kernels().accelerate(motion.q, motion.v, total_, motion.added_inertia, a, mounts_, loads);
    }
  }

 private:
  /// From that of its tree.
  Vec3<double> origin_of(std::size_t frame) const {
    return dynamics_->poses()[mounts_[frame].body] * mounts_[frame].pose.position;
  }

  Equations<T>& equations_;
  const FrameTree<T>& frames_;
  const Vector<T>& force_;
  Dynamics<double>* dynamics_ = nullptr;
  std::span<const Mount<double>> mounts_;
  Vector<T> total_;
};

}  // namespace saltus::multibody
