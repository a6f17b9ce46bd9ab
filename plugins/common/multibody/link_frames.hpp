// The frames of a robot: one for each link, in their order, then its sites, points and whatever else needs one.
#pragma once

#include <deque>

#include "multibody/kinematics.hpp"
#include "multibody/links.hpp"

namespace saltus::multibody {

template <class T>
class LinkFrames {
 public:
  /// Adds the links' frames, sites and points, and sets the pivots of `frames`. Keeps references.
  void build(ModelSetup<T>& setup, const Robot& robot, const Tree& tree, const Links<T>& links, FrameTree<T>& frames);
  /// Adds a frame that is fixed in a link's.
  std::size_t add(ModelSetup<T>& setup, std::size_t link, const Pose<double>& pose, const std::string& name = {});
  /// Adds the lines that pictures show. `solid` says which links have shapes.
  void draw(ModelSetup<T>& setup, std::vector<bool> solid);

  /// Sets the mounts of `frames`, after the links are prepared.
  void prepare(FrameTree<T>& frames) const;

  /// The links and the sites, with their frames.
  const std::vector<std::pair<std::string, std::size_t>>& oriented() const { return oriented_; }

 private:
  struct Place {
    std::size_t body = 0;
    std::size_t link = none;  ///< Without one, it is the body's own frame.
    Pose<double> pose;
    const Tensor<T>* point = nullptr;  ///< In place of the pose's position.
  };

  void build_points(ModelSetup<T>& setup, std::size_t link);

  const Robot* robot_ = nullptr;
  const Tree* tree_ = nullptr;
  const Links<T>* links_ = nullptr;
  bool planar_ = false;
  std::vector<Place> places_;
  std::deque<Tensor<T>> points_;
  std::vector<std::pair<std::string, std::size_t>> oriented_;
};

extern template class LinkFrames<double>;
extern template class LinkFrames<Jet>;
extern template class LinkFrames<Var>;

}  // namespace saltus::multibody
