// The links' parameters (masses, joint origins, locked joints), and the rigid bodies that follow from them.
#pragma once

#include "multibody/mechanism.hpp"

namespace saltus::multibody {

/// rad that an axis may be off and still count as planar: files write pi as 3.14.
inline constexpr double planar_tolerance = 5e-3;

inline bool is_along_z(const Vec3<double>& direction) {
  return std::hypot(direction.x, direction.y) < planar_tolerance;
}

/// The rotation about z whose x axis is the shadow of this one's, or failing that, whose y axis is.
template <class T>
Mat3<T> planar_axes(const Mat3<T>& rotation) {
  const Vec3<T> x =
      is_along_z(value(rotation.x)) ? Vec3<T>{rotation.y.y, -rotation.y.x} : Vec3<T>{rotation.x.x, rotation.x.y};
  const Vec3<T> unit = x / norm(x);
  return {unit, {-unit.y, unit.x}};
}

template <class T>
class Links {
 public:
  /// Whose masses a body is made of.
  enum class Masses {
    scene,
    lifted,   ///< The share of the scene's whose weight the file compensates.
    nominal,  ///< The rest of the file's own: what a controller knows that it must hold.
  };

  void declare(Parameters<T>& p);
  /// Adds the parameters that the file reveals. Keeps references to the robot and the tree.
  void build(Setup<T>& setup, const Robot& robot, const Tree& tree, const Node& locked);
  void prepare(const Section& section);

  /// Sets one segment for each body.
  void make_segments(Masses masses, std::vector<Segment<T>>& segments) const;
  /// False if the scene may have other masses than the nominal ones.
  bool has_nominal_masses() const;

  /// A link's frame, in its body's.
  const Pose<T>& rest(std::size_t link) const { return rest_[link]; }
  /// In a planar scene, whether the link's z axis is the world's, so that its vectors have two numbers.
  bool is_flat(std::size_t link) const { return planar_ && is_along_z(value(rest_[link].rotation.z)); }

 private:
  struct Mass {
    T mass{};
    Tensor<T> center, inertia;
  };

  void build_locks(Setup<T>& setup, const Node& locked);
  void build_mass(Setup<T>& setup, std::size_t link);
  void build_vector(Setup<T>& setup, Tensor<T>& member, const std::string& key, const Vec3<double>& of_file,
                    std::size_t link);
  /// Takes the pose of a link before a joint to that after it, which is in the joint's body if it has one.
  void pass_joint(const Section& section, std::size_t index, Pose<T>& pose);
  Vec3<T> planar_axis(const Section& section, const Joint& joint, const Vec3<T>& axis) const;
  Inertia<T> inertia_of(std::size_t link, bool of_file) const;

  Vec3<T> base_position_;
  Tensor<T> base_orientation_;
  std::vector<T> locks_;
  std::vector<Tensor<T>> origins_;  ///< By joint.
  std::vector<Mass> masses_;

  const Robot* robot_ = nullptr;
  const Tree* tree_ = nullptr;
  bool planar_ = false;
  std::vector<Pose<T>> rest_;
  std::vector<Segment<T>> massless_;
};

extern template class Links<double>;
extern template class Links<Jet>;
extern template class Links<Var>;

}  // namespace saltus::multibody
