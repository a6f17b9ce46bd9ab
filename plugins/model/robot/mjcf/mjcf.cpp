#include "mjcf/mjcf.hpp"

#include <fmt/format.h>

#include <map>

#include "mesh/convex_mesh.hpp"
#include "mjcf/compiled.hpp"

namespace saltus::multibody {
namespace {

/// One element's numbers in an array of mjModel.
template <class Number>
std::span<const Number> row(const Number* numbers, std::ptrdiff_t id, std::ptrdiff_t width) {
  return {numbers + id * width, static_cast<std::size_t>(width)};
}

Vec3<double> vector(const mjtNum* numbers, int id) { return vector_at(row(numbers, id, 3), 0); }
Mat3<double> rotation(const mjtNum* numbers, int id) {
  return quaternion_at(row(numbers, id, 4), 0).normalized().matrix();
}
Interval interval(bool acts, const mjtNum* numbers, int id) {
  return acts ? Interval{row(numbers, id, 2)[0], row(numbers, id, 2)[1]} : Interval{};
}
std::size_t index(int id) { return static_cast<std::size_t>(id); }

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : file_(path), m_(file_.model()), robot_{.file = path} {}

  Robot read() {
    if (index(static_cast<int>(m_.nbody)) > most_links)
      throw InputError(
          fmt::format("{}: it has more than {} bodies, which is the limit", robot_.file.string(), most_links));
    refuse_unsupported(file_);
    robot_.root_is_world = true;
    robot_.warnings = file_.warnings();
    robot_.world = {file_.is_disabled(mjDSBL_GRAVITY) ? Vec3<double>{} : vector(m_.opt.gravity, 0), m_.opt.timestep};
    if (!(m_.opt.timestep > 0.0))
      throw InputError(robot_.file.string() + ": the `timestep` of <option> must be positive");
    robot_.collision_rules = CollisionRules{.filters_parents = !file_.is_disabled(mjDSBL_FILTERPARENT)};

    for (int id = 0; id < m_.nbody; ++id) read_body(id);
    for (int id = 0; id < m_.njnt; ++id) read_joint(id);
    for (int id = 0; id < m_.nsite; ++id) read_site(id);
    if (!file_.is_disabled(mjDSBL_CONSTRAINT | mjDSBL_CONTACT)) read_collisions();
    for (int id = 0; id < m_.ntendon; ++id) read_tendon(id);
    for (int id = 0; id < m_.nactuator; ++id) read_actuator(id);
    for (int id = 0; id < m_.neq && !file_.is_disabled(mjDSBL_CONSTRAINT | mjDSBL_EQUALITY); ++id) read_equality(id);
    for (int id = 0; id < m_.nkey; ++id) read_keyframe(id);
    return std::move(robot_);
  }

  std::vector<Visual> read_visuals() const {
    std::vector<Visual> visuals;
    std::map<int, std::shared_ptr<const TriangleMesh>> meshes;
    for (int id = 0; id < m_.ngeom; ++id) {
      const int type = m_.geom_type[id];
      const auto own = row(m_.geom_rgba, id, 4);
      const bool is_default = std::ranges::equal(own, std::array{0.5F, 0.5F, 0.5F, 1.0F});
      const auto rgba = is_default && m_.geom_matid[id] >= 0 ? row(m_.mat_rgba, m_.geom_matid[id], 4) : own;
      // The world's obstacles have frames of their own, and are drawn as they collide.
      const bool is_obstacle = m_.geom_bodyid[id] == 0 && (m_.geom_contype[id] | m_.geom_conaffinity[id]) != 0;
      if (m_.geom_group[id] > 2 || rgba[3] == 0 || is_obstacle || type < mjGEOM_SPHERE || type > mjGEOM_MESH) continue;
      Visual& look = visuals.emplace_back(Visual{index(m_.geom_bodyid[id]), primitive_of(id)});
      place_in<double>({rotation(m_.geom_quat, id), vector(m_.geom_pos, id)}, look.shape);
      look.color = {rgba[0], rgba[1], rgba[2]};
      if (type != mjGEOM_MESH) continue;
      std::shared_ptr<const TriangleMesh>& mesh = meshes[m_.geom_dataid[id]];
      if (!mesh) mesh = visual_mesh(m_.geom_dataid[id]);
      look.mesh = mesh;
    }
    return visuals;
  }

 private:
  /// One without a name gets one, such as `body7`, so that it has paths too.
  std::string name(mjtObj type, int id) const {
    std::string own = file_.name(type, id);
    if (!own.empty()) return own;
    own = fmt::format("{}{}", mju_type2Str(type), id);
    while (mj_name2id(&m_, type, own.c_str()) >= 0) own += '_';
    return own;
  }
  double unless_disabled(int flags, double number) const { return file_.is_disabled(flags) ? 0.0 : number; }
  bool has_limits() const { return !file_.is_disabled(mjDSBL_CONSTRAINT | mjDSBL_LIMIT); }

  /// A joint's numbers in a vector like qpos, or like qvel.
  std::vector<double> positions_of(int joint, const mjtNum* q) const {
    return {q + m_.jnt_qposadr[joint], q + (joint + 1 < m_.njnt ? m_.jnt_qposadr[joint + 1] : m_.nq)};
  }
  std::vector<double> velocities_of(int joint, const mjtNum* v) const {
    return {v + m_.jnt_dofadr[joint], v + (joint + 1 < m_.njnt ? m_.jnt_dofadr[joint + 1] : m_.nv)};
  }

  void read_body(int id) {
    robot_.links.push_back(
        {.name = name(mjOBJ_BODY, id),
         .parent = id == 0 ? none : index(m_.body_parentid[id]),
         .origin = {rotation(m_.body_quat, id), vector(m_.body_pos, id)},
         .mass = m_.body_mass[id],
         .center = vector(m_.body_ipos, id),
         .inertia = Symmetric<double>{vector(m_.body_inertia, id)}.turned(rotation(m_.body_iquat, id)),
         .gravity_compensation = m_.body_gravcomp[id]});
    robot_.collision_rules->weld.push_back(index(m_.body_weldid[id]));
    frame_names_.insert(robot_.links.back().name);
  }

  void read_joint(int id) {
    constexpr std::array kinds{JointKind::free, JointKind::ball, JointKind::slide, JointKind::hinge};
    const int dof = m_.jnt_dofadr[id];
    Joint joint{.name = name(mjOBJ_JOINT, id),
                .where = robot_.file.string(),
                .kind = kinds.at(index(m_.jnt_type[id])),
                .link = index(m_.jnt_bodyid[id]),
                .anchor = vector(m_.jnt_pos, id),
                .axis = vector(m_.jnt_axis, id),
                .limits = interval(has_limits() && m_.jnt_limited[id], m_.jnt_range, id),
                .damping = unless_disabled(mjDSBL_DAMPER, m_.dof_damping[dof]),
                .friction = unless_disabled(mjDSBL_CONSTRAINT | mjDSBL_FRICTIONLOSS, m_.dof_frictionloss[dof]),
                .armature = m_.dof_armature[dof],
                .stiffness = unless_disabled(mjDSBL_SPRING, m_.jnt_stiffness[id]),
                .actuator_force = interval(m_.jnt_actfrclimited[id], m_.jnt_actfrcrange, id),
                .actuators_compensate_gravity = m_.jnt_actgravcomp[id],
                .home = positions_of(id, m_.qpos0),
                .spring_rest = positions_of(id, m_.qpos_spring),
                .leader = index(id)};
    if (joint.home.size() == 1) joint.offset = -joint.home[0];
    if (joint.kind == JointKind::free) joint.anchor = {};
    robot_.links[joint.link].joints.push_back(index(id));
    robot_.joints.push_back(std::move(joint));
  }

  Pose<double> site_pose(int id) const { return {rotation(m_.site_quat, id), vector(m_.site_pos, id)}; }

  void read_site(int id) {
    const std::string own = file_.name(mjOBJ_SITE, id);
    if (!own.empty() && frame_names_.insert(own).second)
      robot_.sites.push_back({own, index(m_.site_bodyid[id]), site_pose(id)});
  }

  /// The hull of the vertices that MuJoCo's own hull has, so that `maxhullvert` acts.
  const ConvexMesh& mesh(int geom) {
    const int id = m_.geom_dataid[geom];
    ConvexMesh& solid = meshes_[id];
    if (solid.hull) return solid;
    const int* graph = m_.mesh_graphadr[id] < 0 ? nullptr : m_.mesh_graph + m_.mesh_graphadr[id];
    std::vector<Vec3<double>> points;
    for (int k = 0; k < (graph != nullptr ? graph[0] : m_.mesh_vertnum[id]); ++k) {
      const auto vertex = row(m_.mesh_vert, m_.mesh_vertadr[id] + (graph != nullptr ? graph[2 + graph[0] + k] : k), 3);
      points.push_back({vertex[0], vertex[1], vertex[2]});
    }
    return solid = convex_mesh({std::move(points)},
                               fmt::format("{}: mesh '{}'", robot_.file.string(), file_.name(mjOBJ_MESH, id)));
  }

  Shape<double> primitive_of(int id) const {
    const Vec3<double> size = vector(m_.geom_size, id);
    const int type = m_.geom_type[id];
    if (type == mjGEOM_CAPSULE || type == mjGEOM_CYLINDER)
      return along_z(type == mjGEOM_CAPSULE ? ShapeKind::capsule : ShapeKind::cylinder, size.x, size.y);
    if (type == mjGEOM_BOX || type == mjGEOM_ELLIPSOID)
      return {.kind = type == mjGEOM_BOX ? ShapeKind::box : ShapeKind::ellipsoid, .half = size};
    return type == mjGEOM_PLANE ? Shape<double>{.kind = ShapeKind::plane} : Shape<double>{.radius = size.x};
  }

  std::shared_ptr<const TriangleMesh> visual_mesh(int id) const {
    const float* vertices = row(m_.mesh_vert, m_.mesh_vertadr[id], 3).data();
    const int* corners = row(m_.mesh_face, m_.mesh_faceadr[id], 3).data();
    return std::make_shared<TriangleMesh>(TriangleMesh{{vertices, vertices + 3 * index(m_.mesh_vertnum[id])},
                                                       {corners, corners + 3 * index(m_.mesh_facenum[id])}});
  }

  Geom geom_of(int id) {
    const Vec3<double> friction = vector(m_.geom_friction, id);
    Geom geom{index(m_.geom_bodyid[id]), primitive_of(id)};
    if (m_.geom_type[id] == mjGEOM_MESH) {
      geom.hull = mesh(id).hull;
      geom.shape = mesh(id).shape();
    }
    place_in<double>({rotation(m_.geom_quat, id), vector(m_.geom_pos, id)}, geom.shape);
    geom.properties = ContactProperties{static_cast<std::uint32_t>(m_.geom_contype[id]),
                                        static_cast<std::uint32_t>(m_.geom_conaffinity[id]),
                                        m_.geom_priority[id],
                                        m_.geom_condim[id],
                                        friction.x,
                                        friction.y,
                                        friction.z};
    const std::string own = file_.name(mjOBJ_GEOM, id);
    if (geom.link == 0 && !own.empty() && frame_names_.insert(own).second) geom.name = own;
    return geom;
  }

  void read_collisions() {
    std::map<int, std::size_t> places;
    const auto place_of = [&](int id) {
      const auto [found, is_new] = places.emplace(id, robot_.geoms.size());
      if (is_new) robot_.geoms.push_back(geom_of(id));
      return found->second;
    };
    for (int id = 0; id < m_.ngeom; ++id) {
      if (m_.geom_contype[id] != 0 || m_.geom_conaffinity[id] != 0) place_of(id);
    }
    for (int id = 0; id < m_.npair; ++id) {
      const auto friction = row(m_.pair_friction, id, 5);
      robot_.pairs.push_back({place_of(m_.pair_geom1[id]),
                              place_of(m_.pair_geom2[id]),
                              {.dimensions = m_.pair_dim[id],
                               .friction = friction[0],
                               .spinning_friction = friction[2],
                               .rolling_friction = friction[3]}});
    }
    for (int id = 0; id < m_.nexclude; ++id) {
      const std::size_t signature = index(m_.exclude_signature[id]);
      robot_.collision_rules->excluded.insert(std::minmax({signature >> 16U, signature & 0xFFFFU}));
    }
  }

  std::vector<Share> tendon_shares(int id, double gear = 1.0) const {
    std::vector<Share> shares;
    for (int wrap = m_.tendon_adr[id]; wrap < m_.tendon_adr[id] + m_.tendon_num[id]; ++wrap)
      shares.push_back({index(m_.wrap_objid[wrap]), gear * m_.wrap_prm[wrap]});
    return shares;
  }

  void read_tendon(int id) {
    if (m_.wrap_type[m_.tendon_adr[id]] != mjWRAP_JOINT) return;  // It is only drawn, or it was refused.
    robot_.tendons.push_back({name(mjOBJ_TENDON, id), tendon_shares(id),
                              interval(has_limits() && m_.tendon_limited[id], m_.tendon_range, id),
                              interval(true, m_.tendon_lengthspring, id),
                              unless_disabled(mjDSBL_SPRING, m_.tendon_stiffness[id]),
                              unless_disabled(mjDSBL_DAMPER, m_.tendon_damping[id]),
                              unless_disabled(mjDSBL_CONSTRAINT | mjDSBL_FRICTIONLOSS, m_.tendon_frictionloss[id])});
  }

  /// Each has one control and one force, since all others were refused.
  void read_actuator(int id) {
    Actuator actuator{.name = name(mjOBJ_ACTUATOR, id),
                      .control = interval(m_.actuator_ctrllimited[id] && !file_.is_disabled(mjDSBL_CLAMPCTRL),
                                          m_.actuator_ctrlrange, id)};
    const auto gear = row(m_.actuator_gear, id, 6);
    const int target = row(m_.actuator_trnid, id, 2)[0];
    if (m_.actuator_trntype[id] == mjTRN_TENDON) {
      actuator.shares = tendon_shares(target, gear[0]);
    } else {
      Joint& joint = robot_.joints[index(target)];
      for (std::size_t axis = 0; axis < std::max<std::size_t>(joint.home.size() - 1, 1); ++axis)
        actuator.shares.push_back({index(target), gear[axis], axis});
      joint.damping += unless_disabled(mjDSBL_DAMPER, gear[0] * gear[0] * m_.actuator_damping[id]);
      joint.armature += gear[0] * gear[0] * m_.actuator_armature[id];
      // An actuator without a name goes by its joint's, if that is free.
      if (file_.name(mjOBJ_ACTUATOR, id).empty() && mj_name2id(&m_, mjOBJ_ACTUATOR, joint.name.c_str()) < 0 &&
          std::ranges::count(robot_.actuators, joint.name, &Actuator::name) == 0)
        actuator.name = joint.name;
    }
    const int group = m_.actuator_group[id];
    if (!file_.is_disabled(mjDSBL_ACTUATION) &&
        (group < 0 || group > 30 || ((m_.opt.disableactuator >> group) & 1) == 0)) {
      const Vec3<double> gain = vector_at(row(m_.actuator_gainprm, id, mjNGAIN), 0);
      actuator.gain = m_.actuator_gaintype[id] == mjGAIN_AFFINE ? gain : Vec3<double>{gain.x};
      if (m_.actuator_biastype[id] == mjBIAS_AFFINE)
        actuator.bias = vector_at(row(m_.actuator_biasprm, id, mjNBIAS), 0);
      actuator.force = interval(m_.actuator_forcelimited[id], m_.actuator_forcerange, id);
    }
    robot_.actuators.push_back(std::move(actuator));
  }

  void read_equality(int id) {
    if (!m_.eq_active0[id]) return;
    const auto data = row(m_.eq_data, id, mjNEQDATA);
    const int type = m_.eq_type[id], first = m_.eq_obj1id[id], second = m_.eq_obj2id[id];
    if (type == mjEQ_CONNECT || type == mjEQ_WELD) return read_closure(id, type == mjEQ_WELD);
    if (type != mjEQ_JOINT && type != mjEQ_TENDON) file_.refuse(mjOBJ_EQUALITY, id, "this kind of equality");
    const auto shares = [&](int of) {
      return type == mjEQ_JOINT ? std::vector<Share>{{index(of)}} : tendon_shares(of);
    };
    const auto rest = [&](int of) { return type == mjEQ_JOINT ? m_.qpos0[m_.jnt_qposadr[of]] : m_.tendon_length0[of]; };
    robot_.gearings.push_back({name(mjOBJ_EQUALITY, id),
                               shares(first),
                               second < 0 ? std::vector<Share>{} : shares(second),
                               rest(first),
                               second < 0 ? 0.0 : rest(second),
                               {data[0], data[1], data[2], data[3], data[4]}});
  }

  void read_closure(int id, bool is_weld) {
    const auto data = row(m_.eq_data, id, mjNEQDATA);
    const int first = m_.eq_obj1id[id], second = m_.eq_obj2id[id];
    const bool constrains_axes = is_weld && data[10] != 0.0;  // Its `torquescale`.
    Closure closure{name(mjOBJ_EQUALITY, id), index(first), index(second)};
    if (m_.eq_objtype[id] == mjOBJ_SITE) {
      closure.first = index(m_.site_bodyid[first]);
      closure.second = index(m_.site_bodyid[second]);
      closure.join = {site_pose(first).position, site_pose(second).position};
      if (constrains_axes) closure.join.rotation = site_pose(first).rotation * site_pose(second).rotation.transposed();
    } else {
      closure.join = {vector_at(data, is_weld ? 3 : 0), vector_at(data, is_weld ? 0 : 3)};
      if (constrains_axes) closure.join.rotation = quaternion_at(data, 6).normalized().matrix();
    }
    robot_.closures.push_back(std::move(closure));
  }

  void read_keyframe(int id) {
    const auto control = row(m_.key_ctrl, id, m_.nu);
    Keyframe key{.name = name(mjOBJ_KEY, id), .control = {control.begin(), control.end()}};
    for (int joint = 0; joint < m_.njnt; ++joint) {
      key.positions.push_back(positions_of(joint, row(m_.key_qpos, id, m_.nq).data()));
      key.velocities.push_back(velocities_of(joint, row(m_.key_qvel, id, m_.nv).data()));
    }
    for (int body = 0; body < m_.nbody; ++body) {
      if (m_.body_mocapid[body] < 0) continue;
      const auto place = static_cast<int>(id * m_.nmocap + m_.body_mocapid[body]);
      const Pose<double>& origin = robot_.links[index(body)].origin;
      const Mat3<double> turn = rotation(m_.key_mquat, place);
      if (norm(vector(m_.key_mpos, place) - origin.position) + norm(turn.x - origin.rotation.x) +
              norm(turn.y - origin.rotation.y) >
          1e-12)
        key.fault =
            "its `mpos` or `mquat` moves a mocap body, but those stay where the file puts them; remove these from the "
            "key";
    }
    robot_.keyframes.push_back(std::move(key));
  }

  CompiledMjcf file_;
  const mjModel& m_;
  Robot robot_;
  std::set<std::string> frame_names_;
  std::map<int, ConvexMesh> meshes_;
};

}  // namespace

Robot read_mjcf(const std::filesystem::path& file) { return Reader(file).read(); }
std::vector<Visual> read_mjcf_visuals(const std::filesystem::path& file) { return Reader(file).read_visuals(); }

}  // namespace saltus::multibody
