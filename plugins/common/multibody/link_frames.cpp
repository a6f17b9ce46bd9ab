#include "multibody/link_frames.hpp"

#include "multibody/solid.hpp"

namespace saltus::multibody {

template <class T>
std::size_t LinkFrames<T>::add(ModelSetup<T>& setup, std::size_t link, const Pose<double>& pose,
                               const std::string& name) {
  places_.push_back({tree_->body_of_link[link], link, pose});
  return setup.frame(tree_->block_of_body(places_.back().body), name);
}

template <class T>
void LinkFrames<T>::build(ModelSetup<T>& setup, const Robot& robot, const Tree& tree, const Links<T>& links,
                          FrameTree<T>& frames) {
  robot_ = &robot;
  tree_ = &tree;
  links_ = &links;
  planar_ = setup.dimension() == 2;
  frames.pivots.assign(tree.bodies.size(), none);
  frames.pivots[0] = 0;  // Any frame at rest will do.
  for (std::size_t index = 0; index < robot.links.size(); ++index) {
    const Link& link = robot.links[index];
    add(setup, index, {}, link.name);
    if (!link.name.empty()) {
      oriented_.emplace_back(link.name, index);
      setup.report_contact_force(index);
    }
    if (link.joints.empty() || norm(robot.joints[link.joints.back()].anchor) != 0.0) continue;
    if (const std::size_t body = tree.body_of_joint[link.joints.back()]; body != none) frames.pivots[body] = index;
  }
  for (std::size_t body = 1; body < tree.bodies.size(); ++body) {
    if (frames.pivots[body] != none) continue;
    places_.push_back({body});
    frames.pivots[body] = setup.frame(tree.block_of_body(body));
  }
  for (const Site& site : robot.sites) oriented_.emplace_back(site.name, add(setup, site.link, site.pose, site.name));
  for (std::size_t link = 0; link < robot.links.size(); ++link) build_points(setup, link);
}

template <class T>
void LinkFrames<T>::build_points(ModelSetup<T>& setup, std::size_t link) {
  const std::string& name = robot_->links[link].name;
  if (name.empty()) return;
  const Node& table = setup.node(name + ".points");
  if (table && table.kind != Node::Kind::table) table.fail("must be a table, as in { tip = [0.35, 0, 0] }");
  for (const std::string& key : table.keys) {
    Tensor<T>& point = points_.emplace_back();
    setup.add(point, name + ".points." + key, {.unit = "m"});
    setup.expect(point, {{links_->is_flat(link) ? 2U : 3U}});
    if (point.size() == setup.dimension()) setup.set_layout(point, Layout::spatial);
    const std::size_t frame = add(setup, link, {}, name + '.' + key);
    places_.back().point = &point;
    setup.line({setup.id(), link}, {setup.id(), frame});
  }
}

template <class T>
void LinkFrames<T>::draw(ModelSetup<T>& setup, std::vector<bool> solid) {
  const std::vector<Link>& links = robot_->links;
  for (std::size_t link = 1; link < links.size(); ++link) {
    const std::size_t parent = links[link].parent;
    if (parent != 0 || !robot_->root_is_world) setup.line({setup.id(), parent}, {setup.id(), link});
    solid[parent] = true;
  }
  // A last link without a shape shows as a line to its centre of mass.
  for (std::size_t link = 1; link < links.size(); ++link) {
    if (solid[link] || norm(links[link].center) == 0.0) continue;
    setup.line({setup.id(), link}, {setup.id(), add(setup, link, {{}, links[link].center})});
  }
}

template <class T>
void LinkFrames<T>::prepare(FrameTree<T>& frames) const {
  frames.mounts.clear();
  for (const Place& place : places_) {
    Pose<T> pose = Pose<T>::constant(place.pose);
    if (place.point != nullptr) pose.position = vector_of(*place.point);
    if (place.link != none) pose = links_->rest(place.link) * pose;
    if (planar_) pose = {planar_axes(pose.rotation), {pose.position.x, pose.position.y}};
    frames.mounts.push_back({place.body, pose});
  }
}

template class LinkFrames<double>;
template class LinkFrames<Jet>;
template class LinkFrames<Var>;

}  // namespace saltus::multibody
