#include "multibody/urdf.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "mesh/convex_mesh.hpp"
#include "multibody/urdf_document.hpp"

namespace saltus::multibody {
namespace {

using Element = UrdfDocument::Element;
using Allowed = UrdfDocument::Allowed;
using Indices = std::map<std::string, std::size_t>;

std::string listed(const std::vector<std::string>& names, std::size_t most) {
  const auto end = names.begin() + static_cast<std::ptrdiff_t>(std::min(names.size(), most));
  std::string list = fmt::format("{}", fmt::join(names.begin(), end, ", "));
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

/// Makes a follower of a follower follow the first leader.
void shorten_mimic_chains(std::vector<Joint>& joints) {
  for (std::size_t index = 0; index < joints.size(); ++index) {
    Joint& joint = joints[index];
    for (std::size_t hops = 0; joints[joint.leader].leader != joint.leader; ++hops) {
      const Joint& next = joints[joint.leader];
      if (next.leader == index || hops > joints.size()) {
        throw InputError(joint.where + ": its <mimic> leads into a cycle; one of those joints must move by itself");
      }
      joint.offset += joint.multiplier * next.offset;
      joint.multiplier *= next.multiplier;
      joint.leader = next.leader;
    }
    if (joint.leader != index && joints[joint.leader].kind == JointKind::free)
      throw InputError(joint.where + ": its <mimic> names a floating joint, which has no single position");
  }
}

std::vector<double> free_position(const Pose<double>& pose) {
  const Quaternion<double> turn = quaternion_of(pose.rotation);
  return {pose.position.x, pose.position.y, pose.position.z, turn.w, turn.v.x, turn.v.y, turn.v.z};
}

/// Hangs the root from a new one, the world, by a new first joint.
void set_root_free(Robot& robot) {
  for (Link& link : robot.links) {
    link.parent = link.parent == none ? 0 : link.parent + 1;
    for (std::size_t& joint : link.joints) ++joint;
  }
  for (Joint& joint : robot.joints) {
    ++joint.link;
    ++joint.leader;
  }
  for (Geom& geom : robot.geoms) ++geom.link;
  std::string name = "root";
  while (std::ranges::count(robot.joints, name, &Joint::name) > 0) name += '_';
  robot.links[0].joints = {0};
  robot.links.insert(robot.links.begin(), Link{});
  robot.joints.insert(robot.joints.begin(),
                      {.name = name, .kind = JointKind::free, .link = 1, .home = free_position({}), .leader = 0});
}

std::shared_ptr<const TriangleMesh> to_draw(const Mesh& mesh) {
  const auto drawn = std::make_shared<TriangleMesh>();
  for (const Vec3<double>& vertex : mesh.vertices) {
    for (std::size_t axis = 0; axis < 3; ++axis) drawn->vertices.push_back(static_cast<float>(vertex[axis]));
  }
  for (const auto& corners : mesh.triangles)
    drawn->triangles.insert(drawn->triangles.end(), corners.begin(), corners.end());
  return drawn;
}

class Reader {
 public:
  Reader(const std::filesystem::path& file, Root root) : xml_(file), root_(root), robot_{.file = file} {}

  Robot read() {
    links_ = xml_.children(xml_.robot(), "link");
    joints_ = xml_.children(xml_.robot(), "joint");
    if (links_.empty()) xml_.fail(xml_.robot(), "<robot> has no <link>");
    if (std::max(links_.size(), joints_.size()) > most_links)
      xml_.fail(xml_.robot(), fmt::format("<robot> has more than {} links or joints, which is the limit", most_links));
    link_index_ = name_all(links_);
    joint_index_ = name_all(joints_);
    for (const std::size_t link : order_links()) read_link(link);
    for (std::size_t index = 0; index < joints_.size(); ++index) read_joint(index);
    shorten_mimic_chains(robot_.joints);

    if (!missing_.empty()) {
      robot_.missing_meshes = fmt::format(
          "{}: these collision meshes cannot be used: {}. Put their package beside the file, in a folder above it or "
          "on ROS_PACKAGE_PATH",
          robot_.file.string(), listed(missing_, 6));
    }
    if (const std::vector<std::string> unused = xml_.unused(); !unused.empty())
      robot_.warnings.push_back(fmt::format("{}: not used: {}", robot_.file.string(), listed(unused, 24)));
    robot_.root_is_world = root_ == Root::free;
    if (root_ == Root::free && std::ranges::count(robot_.joints, JointKind::free, &Joint::kind) == 0)
      set_root_free(robot_);
    return std::move(robot_);
  }

  std::vector<Visual> read_visuals(const std::vector<Link>& links) {
    std::vector<Visual> visuals;
    for (std::size_t link = 0; link < links.size(); ++link) {
      const std::size_t earlier = visuals.size();
      try {
        const Element element = xml_.robot().find_child_by_attribute("link", "name", links[link].name.c_str());
        for (const Element visual : element.children("visual")) visuals.push_back(read_visual(visual, link));
      } catch (const InputError&) {
        visuals.resize(earlier);
      }
    }
    return visuals;
  }

 private:
  Indices name_all(const std::vector<Element>& elements) {
    Indices indices;
    for (const Element element : elements) {
      const std::string name = xml_.text(element, "name");
      if (name.empty()) xml_.fail(element, "it needs a name");
      const auto [earlier, is_new] = indices.emplace(name, indices.size());
      if (!is_new)
        xml_.fail(element,
                  fmt::format("the name is taken by line {}; rename one", xml_.line(elements[earlier->second])));
    }
    return indices;
  }

  /// What an attribute names, by its place in the file.
  std::size_t reference(Element element, const char* kind, const Indices& indices) {
    const std::string name = xml_.text(element, kind);
    if (const auto found = indices.find(name); found != indices.end()) return found->second;
    std::vector<std::string> known;
    for (const auto& entry : indices) known.push_back(entry.first);
    xml_.fail(element, fmt::format("<{}> names the {} '{}', which is never defined{}", element.name(), kind, name,
                                   suggestion(name, known)));
  }

  std::size_t end_of(Element joint, const char* end) {
    return reference(xml_.required_child(joint, end), "link", link_index_);
  }

  /// The root first, and each link after its parent. Sets place_.
  std::vector<std::size_t> order_links() {
    std::vector<Element> joint_of(links_.size());
    std::vector<std::vector<std::size_t>> below(links_.size());
    for (const Element joint : joints_) {
      const std::size_t parent = end_of(joint, "parent"), child = end_of(joint, "child");
      if (!joint_of[child].empty()) {
        xml_.fail(joint,
                  fmt::format("the link '{}' already hangs from the joint '{}'; a URDF is a tree, so close a loop "
                              "with a [joint] in the scene",
                              xml_.text(links_[child], "name"), xml_.text(joint_of[child], "name")));
      }
      joint_of[child] = joint;
      below[parent].push_back(child);
    }
    std::vector<std::size_t> order;
    for (std::size_t link = 0; link < links_.size(); ++link) {
      if (!joint_of[link].empty()) continue;
      if (!order.empty()) {
        xml_.fail(links_[link], fmt::format("no joint joins it to the root link '{}'; add a fixed joint",
                                            xml_.text(links_[order[0]], "name")));
      }
      order.push_back(link);
    }
    place_.assign(links_.size(), none);
    for (std::size_t next = 0; next < order.size(); ++next) {
      place_[order[next]] = next;
      const std::vector<std::size_t>& children = below[order[next]];
      order.insert(order.end(), children.begin(), children.end());
    }
    if (order.size() == links_.size()) return order;
    const auto lost = static_cast<std::size_t>(std::ranges::find(place_, none) - place_.begin());
    xml_.fail(joint_of[lost],
              fmt::format("the parents of the link '{}' form a cycle and never reach a root; a URDF is a tree",
                          xml_.text(links_[lost], "name")));
  }

  Vec3<double> vector(Element element, const char* attribute, const Vec3<double>& fallback) {
    return vector_at(xml_.numbers(element, attribute, {fallback.x, fallback.y, fallback.z}), 0);
  }

  Pose<double> origin_of(Element parent) {
    const Element origin = xml_.optional_child(parent, "origin");
    const Vec3<double> place = vector(origin, "xyz", {}), angles = vector(origin, "rpy", {});
    if (origin.attribute("quat_xyzw").empty()) {
      using Turn = Quaternion<double>;
      const Turn turn = Turn::from_rotation_vector({0, 0, angles.z}) * Turn::from_rotation_vector({0, angles.y, 0}) *
                        Turn::from_rotation_vector({angles.x, 0, 0});
      return {turn.matrix(), place};
    }
    if (!origin.attribute("rpy").empty()) xml_.fail(origin, "<origin> has both `rpy` and `quat_xyzw`; keep one");
    const std::vector<double> q = xml_.numbers(origin, "quat_xyzw", {0, 0, 0, 1});
    if (std::hypot(q[3], norm(vector_at(q, 0))) < 1e-9)
      xml_.fail(origin, "`quat_xyzw` is zero; no rotation is \"0 0 0 1\"");
    return {Quaternion<double>{q[3], vector_at(q, 0)}.normalized().matrix(), place};
  }

  Symmetric<double> inertia_of(Element element) {
    constexpr std::array names{"ixx", "iyy", "izz"};
    Vec3<double> moments;
    for (std::size_t k = 0; k < 3; ++k) moments[k] = xml_.number(element, names[k], {});
    const double rounding = 1e-15 + 1e-9 * norm(moments);  // Exporters write a zero as -5e-20.
    for (std::size_t k = 0; k < 3; ++k) {
      if (moments[k] < -rounding) xml_.number(element, names[k], {}, Allowed::not_negative);
      moments[k] = std::max(moments[k], 0.0);
    }
    return {moments,
            {xml_.number(element, "ixy", 0.0), xml_.number(element, "ixz", 0.0), xml_.number(element, "iyz", 0.0)}};
  }

  void read_link(std::size_t index) {
    const Element element = links_[index];
    Link& link = robot_.links.emplace_back(Link{.name = xml_.text(element, "name")});
    if (const Element inertial = xml_.optional_child(element, "inertial"); !inertial.empty()) {
      const Pose<double> pose = origin_of(inertial);
      link.mass = xml_.number(xml_.required_child(inertial, "mass"), "value", {}, Allowed::not_negative);
      link.center = pose.position;
      link.inertia = inertia_of(xml_.required_child(inertial, "inertia")).turned(pose.rotation);
    }
    for (const Element collision : xml_.children(element, "collision")) read_collision(collision, place_[index]);
  }

  /// The one shape of a <collision> or a <visual>.
  Element geometry_of(Element parent) {
    const Element geometry = xml_.required_child(parent, "geometry");
    const std::vector<Element> inside = xml_.children(geometry);
    if (inside.size() != 1) xml_.fail(geometry, "<geometry> must hold one shape");
    return inside[0];
  }

  /// Nothing for a mesh, or for an unknown kind.
  std::optional<Shape<double>> primitive_of(Element element) {
    const std::string_view kind = element.name();
    if (kind == "sphere") return Shape<double>{.radius = xml_.number(element, "radius", {}, Allowed::above_zero)};
    if (kind == "box") {
      return Shape<double>{
          .kind = ShapeKind::box,
          .half = 0.5 * vector_at(xml_.numbers(element, "size", {0, 0, 0}, Allowed::above_zero, true), 0)};
    }
    if (kind != "cylinder" && kind != "capsule" && kind != "drake:capsule") return {};
    return along_z(kind == "cylinder" ? ShapeKind::cylinder : ShapeKind::capsule,
                   xml_.number(element, "radius", {}, Allowed::above_zero),
                   0.5 * xml_.number(element, "length", {}, Allowed::not_negative));
  }

  void read_collision(Element collision, std::size_t link) {
    xml_.text(collision, "name");
    const Pose<double> pose = origin_of(collision);
    const Element element = geometry_of(collision);
    Geom geom{link};
    if (const std::optional<Shape<double>> primitive = primitive_of(element)) {
      geom.shape = *primitive;
    } else if (std::string_view(element.name()) != "mesh") {
      return xml_.leave_unused(element);
    } else if (!read_hull(element, geom)) {
      return;
    }
    place_in(pose, geom.shape);
    robot_.geoms.push_back(std::move(geom));
  }

  Visual read_visual(Element visual, std::size_t link) {
    const Element element = geometry_of(visual);
    Visual look{link};
    if (const std::optional<Shape<double>> primitive = primitive_of(element)) {
      look.shape = *primitive;
    } else {
      const auto file = find_mesh(xml_.text(element, "filename"), robot_.file.parent_path());
      if (!file) xml_.fail(element, "its mesh was not found");
      std::shared_ptr<const TriangleMesh>& mesh = visual_meshes_[*file];
      if (!mesh) mesh = to_draw(read_mesh(*file));
      look.mesh = mesh;
      look.scale = vector(element, "scale", {1, 1, 1});
    }
    place_in(origin_of(visual), look.shape);
    Element material = visual.child("material");
    if (material.child("color").empty()) {
      material = xml_.robot().find_child_by_attribute("material", "name", material.attribute("name").value());
    }
    if (const Element color = material.child("color"); !color.empty()) {
      const std::vector<double> rgba = xml_.numbers(color, "rgba", {0.5, 0.5, 0.5, 1});
      look.color = {rgba[0], rgba[1], rgba[2]};
    }
    return look;
  }

  /// False if its file is missing or of no use.
  bool read_hull(Element element, Geom& geom) {
    const std::string address = xml_.text(element, "filename");
    if (address.empty()) xml_.fail(element, "<mesh> needs `filename`");
    const Vec3<double> scale = vector(element, "scale", {1, 1, 1});
    try {
      const std::optional<std::filesystem::path> file = find_mesh(address, robot_.file.parent_path());
      if (!file) throw InputError(address + " was not found");
      ConvexMesh& solid = meshes_[{*file, {scale.x, scale.y, scale.z}}];
      if (!solid.hull) solid = convex_mesh(read_mesh(*file, scale), file->string());
      geom.hull = solid.hull;
      geom.shape = solid.shape();
      return true;
    } catch (const InputError& error) {
      missing_.push_back(
          fmt::format("link '{}', line {} ({})", robot_.links.back().name, xml_.line(element), error.what()));
      return false;
    }
  }

  void read_joint(std::size_t index) {
    const Element element = joints_[index];
    Joint& joint = robot_.joints.emplace_back(Joint{.name = xml_.text(element, "name"), .where = xml_.where(element)});
    joint.link = place_[end_of(element, "child")];
    joint.leader = index;
    Link& link = robot_.links[joint.link];
    link.parent = place_[end_of(element, "parent")];
    link.origin = origin_of(element);
    link.joints = {index};

    const std::string type = xml_.text(element, "type");
    if (type == "revolute" || type == "continuous" || type == "prismatic") {
      joint.kind = type == "prismatic" ? JointKind::slide : JointKind::hinge;
      read_motion(element, type != "continuous", joint);
    } else if (type == "floating" && root_ == Root::free && link.parent == 0) {
      joint.kind = JointKind::free;
      joint.home = free_position(link.origin);
    } else if (type == "floating") {
      xml_.fail(element, "a floating joint must hang from the root link, in a model of the type \"robot\"");
    } else if (type != "fixed") {
      xml_.fail(element,
                fmt::format("the type '{}' is not supported; use revolute, continuous, prismatic or fixed", type));
    }
  }

  void read_motion(Element element, bool is_limited, Joint& joint) {
    const Vec3<double> axis = vector(xml_.optional_child(element, "axis"), "xyz", {1, 0, 0});
    if (norm(axis) < 1e-9) xml_.fail(element, "<axis> is zero; give a direction, such as xyz=\"0 0 1\"");
    joint.axis = axis / norm(axis);
    const Element dynamics = xml_.optional_child(element, "dynamics");
    joint.damping = xml_.number(dynamics, "damping", 0.0, Allowed::not_negative);
    joint.friction = xml_.number(dynamics, "friction", 0.0, Allowed::not_negative);

    const Element limit = is_limited ? xml_.required_child(element, "limit") : xml_.optional_child(element, "limit");
    if (const double effort = xml_.number(limit, "effort", 0.0, Allowed::endless); effort > 0.0) joint.effort = effort;
    if (const double speed = xml_.number(limit, "velocity", 0.0, Allowed::endless); speed > 0.0) joint.speed = speed;
    if (is_limited) read_limits(limit, joint);

    const Element mimic = xml_.optional_child(element, "mimic");
    if (mimic.empty()) return;
    const std::size_t leader = reference(mimic, "joint", joint_index_);
    if (leader == joint.leader) xml_.fail(element, "<mimic> names the joint itself");
    joint.leader = leader;
    joint.multiplier = xml_.number(mimic, "multiplier", 1.0);
    joint.offset = xml_.number(mimic, "offset", 0.0);
  }

  void read_limits(Element limit, Joint& joint) {
    constexpr double far = 1e9;  // Files write "no limit" as 1e16 and the like.
    const double lower = xml_.number(limit, "lower", 0.0, Allowed::endless);
    const double upper = xml_.number(limit, "upper", 0.0, Allowed::endless);
    if (lower > upper) {
      xml_.fail(limit.parent(),
                fmt::format("<limit> has lower = {} above upper = {}; swap them, or make the joint continuous", lower,
                            upper));
    }
    if (lower >= far || upper <= -far) xml_.fail(limit, "<limit> leaves the joint no place; use radians and metres");
    if (lower == 0.0 && upper == 0.0) {
      robot_.warnings.push_back(joint.where +
                                ": its limits are both zero, so it moves without any; `locked` would hold it still");
      return;
    }
    if (lower > -far) joint.limits.lower = lower;
    if (upper < far) joint.limits.upper = upper;
  }

  UrdfDocument xml_;
  Root root_;
  Robot robot_;
  std::vector<Element> links_, joints_;
  Indices link_index_, joint_index_;
  std::vector<std::size_t> place_;  ///< In robot_.links, of each link of the file.
  std::map<std::pair<std::filesystem::path, std::array<double, 3>>, ConvexMesh> meshes_;
  std::map<std::filesystem::path, std::shared_ptr<const TriangleMesh>> visual_meshes_;
  std::vector<std::string> missing_;
};

}  // namespace

Robot read_urdf(const std::filesystem::path& file, Root root) { return Reader(file, root).read(); }

std::vector<Visual> read_urdf_visuals(const Robot& robot) {
  return Reader(robot.file, Root::fixed).read_visuals(robot.links);
}

}  // namespace saltus::multibody
