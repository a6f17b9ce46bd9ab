// A robot's collision shapes, from its file and from the scene, and which of them may touch each other.
#pragma once

#include "multibody/link_frames.hpp"
#include "multibody/solid.hpp"

namespace saltus::multibody {

template <class T>
class LinkShapes {
 public:
  void declare(Parameters<T>& p);
  /// Keeps references. `file_key` holds the robot's file.
  void build(ModelSetup<T>& setup, const Robot& robot, const Tree& tree, const Links<T>& links, LinkFrames<T>& frames,
             const std::string& file_key);
  void prepare(const Section& section) const;
  /// Each in its frame.
  void shapes(std::span<Shape<T>> out) const;

 private:
  struct Added {
    std::string key;
    Solid<T> solid;
    Tensor<T> position, orientation;
  };
  struct Place {
    std::size_t link = 0, frame = 0;
  };

  void build_added(ModelSetup<T>& setup, const Node& table, Added& added);
  void build_collisions(ModelSetup<T>& setup) const;
  bool may_touch(std::size_t earlier, std::size_t link) const;

  Node added_list_;
  bool self_collision_ = false;

  const Robot* robot_ = nullptr;
  const Tree* tree_ = nullptr;
  const Links<T>* links_ = nullptr;
  bool planar_ = false;
  std::vector<std::shared_ptr<const ConvexMesh>> shadows_;  ///< In a planar scene, of each geom that is a hull.
  std::vector<Added> added_;
  std::vector<Place> places_;  // The file's shapes, and then the added ones.
};

extern template class LinkShapes<double>;
extern template class LinkShapes<Jet>;
extern template class LinkShapes<Var>;

}  // namespace saltus::multibody
