#include "urdf.hpp"

#include <console_bridge/console.h>
#include <fmt/format.h>
#include <urdf_parser/urdf_parser.h>

#include <mutex>

namespace saltus::arm {
namespace {

/// Takes over urdfdom's log, which is the only place where it reports some errors.
class CaughtLog final : public console_bridge::OutputHandler {
 public:
  CaughtLog() {
    console_bridge::useOutputHandler(this);
    console_bridge::setLogLevel(console_bridge::CONSOLE_BRIDGE_LOG_ERROR);
  }
  CaughtLog(const CaughtLog&) = delete;
  CaughtLog& operator=(const CaughtLog&) = delete;
  ~CaughtLog() override {
    // Twice, since console_bridge also keeps a pointer to the handler before the current one.
    console_bridge::useOutputHandler(handler_);
    console_bridge::useOutputHandler(handler_);
    console_bridge::setLogLevel(level_);
  }

  void log(const std::string& text, console_bridge::LogLevel /*level*/, const char* /*file*/, int /*line*/) override {
    if (first_error.empty()) first_error = text;
  }

  std::string first_error;

 private:
  console_bridge::OutputHandler* handler_ = console_bridge::getOutputHandler();
  console_bridge::LogLevel level_ = console_bridge::getLogLevel();
};

urdf::ModelInterfaceSharedPtr parse(const std::filesystem::path& file, const std::string& xml) {
  static std::mutex one_log;
  const std::lock_guard lock(one_log);
  CaughtLog log;
  urdf::ModelInterfaceSharedPtr model = urdf::parseURDF(xml);
  if (!model || !log.first_error.empty()) {
    throw InputError(fmt::format("{}: urdfdom refuses it: {}", file.string(), log.first_error));
  }
  return model;
}

Vec3<double> vector_of(const urdf::Vector3& v) { return {v.x, v.y, v.z}; }

Pose<double> pose_of(const urdf::Pose& pose) {
  const urdf::Rotation& r = pose.rotation;
  return {Quaternion<double>{r.w, {r.x, r.y, r.z}}.matrix(), vector_of(pose.position)};
}

Shape<double> shape_of(const urdf::Collision& collision) {
  const Pose<double> pose = pose_of(collision.origin);
  Shape<double> shape{.position = pose.position, .rotation = pose.rotation};
  const urdf::Geometry& geometry = *collision.geometry;
  if (geometry.type == urdf::Geometry::SPHERE) {
    shape.radius = static_cast<const urdf::Sphere&>(geometry).radius;
  } else if (geometry.type == urdf::Geometry::BOX) {
    shape.kind = ShapeKind::box;
    shape.half = 0.5 * vector_of(static_cast<const urdf::Box&>(geometry).dim);
  } else {
    const auto& cylinder = static_cast<const urdf::Cylinder&>(geometry);
    shape.kind = cylinder.length > 0 ? ShapeKind::capsule : ShapeKind::sphere;
    shape.radius = cylinder.radius;
    shape.half.x = 0.5 * cylinder.length;
    // A cylinder lies along z, a capsule along x.
    shape.rotation = {pose.rotation.z, pose.rotation.x, pose.rotation.y};
  }
  return shape;
}

/// Whether no principal moment exceeds the sum of the others: then trace / 2 - I has no negative eigenvalue.
bool is_physical(const Symmetric<double>& inertia) {
  constexpr double rounding = 1.01;
  const double half = 0.5 * rounding * (inertia.diagonal.x + inertia.diagonal.y + inertia.diagonal.z);
  const Vec3<double> d = Vec3<double>{half, half, half} - inertia.diagonal, off = -inertia.off;
  const Mat3<double> m{{d.x, off.x, off.y}, {off.x, d.y, off.z}, {off.y, off.z, d.z}};
  return half == 0 ? dot(off, off) == 0 : d.x > 0 && d.x * d.y > off.x * off.x && dot(m.x, cross(m.y, m.z)) > 0;
}

Link link_of(const urdf::Link& source, const Outline::Part& part) {
  Link link{.name = part.name};
  if (source.parent_joint) link.joint = std::stoul(source.parent_joint->name);
  if (const auto& inertial = source.inertial) {
    const Pose<double> pose = pose_of(inertial->origin);
    link.mass = inertial->mass;
    link.center = pose.position;
    link.inertia =
        Symmetric<double>{{inertial->ixx, inertial->iyy, inertial->izz}, {inertial->ixy, inertial->ixz, inertial->iyz}}
            .turned(pose.rotation);
  }
  for (const auto& collision : source.collision_array) link.shapes.push_back(shape_of(*collision));
  return link;
}

void read_limits(const urdf::JointLimits& limits, Joint& joint, std::vector<std::string>& warnings) {
  constexpr double far = 1e9;  // Files write "no limit" as 1e16 and the like.
  if (limits.lower > limits.upper) {
    throw InputError(fmt::format("{}: <limit> has lower = {} above upper = {}; swap them, or make the joint continuous",
                                 joint.where, limits.lower, limits.upper));
  }
  if (limits.lower == limits.upper) {
    warnings.push_back(joint.where + ": its limits are equal, so it moves without any; `locked` would hold it still");
    return;
  }
  if (limits.lower > -far) joint.lower = limits.lower;
  if (limits.upper < far) joint.upper = limits.upper;
}

Joint joint_of(const urdf::Joint& source, const Outline::Part& part, std::vector<std::string>& warnings) {
  Joint joint{.name = part.name, .where = part.where, .origin = pose_of(source.parent_to_joint_origin_transform)};
  joint.leader = std::stoul(source.mimic ? source.mimic->joint_name : source.name);
  if (source.type == urdf::Joint::FIXED) return joint;
  joint.kind = source.type == urdf::Joint::PRISMATIC ? JointKind::sliding : JointKind::turning;
  const double length = norm(vector_of(source.axis));
  if (length < 1e-9) throw InputError(joint.where + ": <axis> is zero; give a direction, such as xyz=\"0 0 1\"");
  joint.axis = vector_of(source.axis) / length;
  if (source.limits) read_limits(*source.limits, joint, warnings);
  if (source.dynamics) {
    joint.damping = source.dynamics->damping;
    joint.friction = source.dynamics->friction;
  }
  if (source.mimic) {
    if (source.mimic->joint_name == source.name) throw InputError(joint.where + ": <mimic> names the joint itself");
    joint.multiplier = source.mimic->multiplier;
    joint.offset = source.mimic->offset;
  }
  return joint;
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
  }
}

}  // namespace

Robot read_urdf(const std::filesystem::path& file) {
  Outline outline = outline_urdf(file);
  const urdf::ModelInterfaceSharedPtr model = parse(file, outline.xml);
  Robot robot{.warnings = std::move(outline.warnings)};

  std::vector<std::size_t> place(outline.links.size());
  std::vector<std::string> unphysical;
  for (const std::size_t index : outline.order) {
    place[index] = robot.links.size();
    robot.links.push_back(link_of(*model->getLink(std::to_string(index)), outline.links[index]));
    if (!is_physical(robot.links.back().inertia)) unphysical.push_back(robot.links.back().name);
  }
  if (!unphysical.empty()) {
    robot.warnings.push_back(
        fmt::format("{}: used as written, though no real body has it (a moment exceeds the sum of the other two): the "
                    "inertia of {}",
                    file.string(), fmt::join(unphysical, ", ")));
  }
  for (std::size_t index = 0; index < outline.joints.size(); ++index) {
    const urdf::Joint& source = *model->getJoint(std::to_string(index));
    robot.joints.push_back(joint_of(source, outline.joints[index], robot.warnings));
    robot.joints.back().parent = place[std::stoul(source.parent_link_name)];
  }
  shorten_mimic_chains(robot.joints);
  return robot;
}

}  // namespace saltus::arm
