// The links' parameters (masses, locked joints, added shapes), and the rigid bodies that follow from them.
#pragma once

#include "body/primitive.hpp"
#include "body/rotation.hpp"
#include "dynamics.hpp"

namespace saltus::arm {

template <class T>
class Links {
 public:
  /// Adds the parameters. Keeps references to the robot and the tree.
  void build(Setup<T>& setup, const Robot& robot, const Tree& tree, const Node& locked, const Node& shapes);
  /// Sets one segment for each body.
  void prepare(const Section& section, std::vector<Segment<T>>& segments);

  /// A link's origin and its centre of mass, in its body's frame.
  const Vec3<T>& origin(std::size_t link) const { return rest_[link].position; }
  Vec3<T> center(std::size_t link) const;

  /// The link of each shape.
  const std::vector<std::size_t>& shape_links() const { return shape_links_; }
  /// Each from its link's origin, in its body's axes.
  void shapes(std::span<Shape<T>> out) const;

 private:
  struct Mass {
    T mass{};
    Tensor<T> center, inertia;
  };
  struct AddedShape {
    std::string key;
    Primitive<T> solid;
    Tensor<T> position, orientation;
  };

  void place_at_rest(const Section& section, std::vector<Segment<T>>& segments);
  Vec3<T> planar_axis(const Section& section, const Joint& joint, const Vec3<T>& axis) const;
  void build_mass(Setup<T>& setup, std::size_t link);
  void build_shape(Setup<T>& setup, const Node& table, AddedShape& added);

  const Robot* robot_ = nullptr;
  const Tree* tree_ = nullptr;
  bool planar_ = false;
  std::vector<T> locks_;
  std::vector<Mass> masses_;
  std::vector<AddedShape> added_;
  std::vector<std::size_t> shape_links_;  // The file's shapes, and then the added ones.
  std::vector<Pose<T>> rest_;             // Each link's frame, in its body's.
};

extern template class Links<double>;
extern template class Links<Jet>;
extern template class Links<Var>;

}  // namespace saltus::arm
