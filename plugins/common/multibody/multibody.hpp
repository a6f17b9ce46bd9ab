// A forest of links as a model:
//   (M(q) + armature) a + c(q, v) = limited drives + springs + dampers + contact forces and pulls
// The plugins `arm` and `robot` derive from it, and say which file it is read from.
#pragma once

#include "multibody/articulation.hpp"
#include "multibody/joint_forces.hpp"
#include "multibody/joint_rows.hpp"
#include "multibody/link_shapes.hpp"

namespace saltus::multibody {

template <class T>
class Multibody : public Model<T> {
 public:
  using Frames = typename Model<T>::Frames;

  void prepare(const Section& section) override;
  void start(const Section& section, Vector<T>& q, Vector<T>& v) override;

  void accelerate(const Motion<T>& motion, Vector<T>& a) override;
  void displace(Vector<T>& out, const Vector<T>& q, const T& h, const Vector<T>& v) override;
  bool damping(const Motion<T>& motion, Vector<T>& out) override;
  double longest_step(Coupling<T>& state) override;
  double underdamped_frequency(Coupling<T>& state) override;
  bool solve_mass(Block block, const Vector<T>& q, const Vector<T>& added_inertia, std::span<T> x) override;
  bool solve_mass_plainly(Block block, const Vector<T>& q, const Vector<T>& added_inertia, std::span<Lanes> x) override;
  Articulation<T>* articulation() override { return articulation_.serves() ? &articulation_ : nullptr; }

  void frames(const Vector<T>& q, const Vector<T>& v, std::span<Frame<T>> out) override { frames_.frames(q, v, out); }
  void shapes(std::span<Shape<T>> out) override { shapes_.shapes(out); }
  void generalize(std::size_t frame, Frames frames, const Vec3<T>& force, const Vec3<T>& torque,
                  std::span<T> out) override {
    frames_.generalize(frame, frames, force, torque, out);
  }
  bool jacobian(std::size_t frame, Frames frames, std::vector<JacobianColumn<T>>& out) override {
    frames_.jacobian(frame, frames, out);
    return true;
  }
  bool bias_accelerations(const Vector<T>& /*q*/, const Vector<T>& /*v*/, Frames frames,
                          std::span<FrameAcceleration<T>> out) override {
    frames_.bias_accelerations(frames, out);
    return true;
  }

  T row(std::size_t index, const Vector<T>& q, std::span<T> jacobian) override { return rows_.row(index, q, jacobian); }
  std::span<const RowEntry> row_entries(std::size_t index) const override { return rows_.entries(index); }
  T row_bias(std::size_t index, const Vector<T>& q, const Vector<T>& v) override { return rows_.bias(index, q, v); }
  bool row_acts(std::size_t index) const override { return rows_.acts(index); }
  void joins(std::span<Join<T>> out) override;

  T energy(const Vector<T>& q, const Vector<T>& v, Coupling<T>& others) override;
  /// With the masses of the file, as a controller knows them.
  void holding_force(const Vector<T>& q, Vector<T>& out) override;
  void applied_torque(const Motion<T>& motion, Vector<T>& out) override {
    forces_.applied(motion, lift(motion.q), out);
  }
  void observe(std::size_t result, const Vector<T>& q, const Vector<T>& v, Vector<T>& out) override;

 protected:
  void declare_keys(Parameters<T>& p, bool with_control);
  /// `file_key` holds the robot's file. The keyframe may be null.
  void build_from(ModelSetup<T>& setup, std::shared_ptr<const Robot> robot, std::string file_key,
                  const Keyframe* keyframe);

  /// The first frames are its links, in their order.
  const Robot& robot() const { return *robot_; }

 private:
  void build_state(ModelSetup<T>& setup, const Keyframe* keyframe);
  void build_closures(ModelSetup<T>& setup);
  void build_results(ModelSetup<T>& setup);
  void check_mass(const Section& section, const Vector<T>& q);
  /// The generalised force of the file's gravity compensation; empty if it has none.
  const Vector<T>& lift(const Vector<T>& q);
  /// The mass and its first moment, of the bodies from `first` on.
  Inertia<T> total_inertia(const Vector<T>& q, std::size_t first);

  Node order_, locked_;
  Tensor<T> position_, velocity_;
  PerVelocity<T> armature_;

  std::shared_ptr<const Robot> robot_;
  std::string file_key_;
  Tree tree_;
  std::size_t id_ = 0;
  const Vec3<T>* gravity_ = nullptr;
  bool is_lifted_ = false, has_nominal_masses_ = true;
  double step_ = 0, safe_step_ = 0;
  std::vector<const Closure*> closures_;

  Links<T> links_;
  LinkFrames<T> link_frames_;
  LinkShapes<T> shapes_;
  JointForces<T> forces_;
  JointRows<T> rows_;
  FrameTree<T> frames_;
  Equations<T> equations_, lifted_, nominal_;
  Vector<T> force_, lift_;
  TreeArticulation<T> articulation_{equations_, frames_, force_};
  std::vector<T> q_, v_;
};

extern template class Multibody<double>;
extern template class Multibody<Jet>;
extern template class Multibody<Var>;

}  // namespace saltus::multibody
