// Each field of mjModel that changes the motion is either read in mjcf.cpp, or refused here, or belongs to MuJoCo's
// soft constraints and their solver.
#include <algorithm>

#include "mjcf/compiled.hpp"

namespace saltus::multibody {
namespace {

bool any_set(const mjtNum* numbers, int id, int width) {
  return std::any_of(numbers + std::ptrdiff_t{id} * width, numbers + std::ptrdiff_t{id + 1} * width,
                     [](mjtNum x) { return x != 0.0; });
}

bool is_scalar(const mjModel& m, int joint) {
  return m.jnt_type[joint] == mjJNT_HINGE || m.jnt_type[joint] == mjJNT_SLIDE;
}

void refuse_options(const CompiledMjcf& file) {
  const mjModel& m = file.model();
  if (m.nflex > 0) file.refuse(mjOBJ_FLEX, 0, "`flex`", "model cloth and rope as springs");
  if (m.nplugin > 0) file.refuse(mjOBJ_UNKNOWN, 0, "a `plugin`");
  if (m.opt.density > 0.0) file.refuse(mjOBJ_UNKNOWN, 0, "the `density` of <option>, a fluid's drag,", "set it to 0");
  if (m.opt.viscosity > 0.0) file.refuse(mjOBJ_UNKNOWN, 0, "the `viscosity` of <option>", "set it to 0");
  if ((m.opt.enableflags & mjENBL_OVERRIDE) != 0)
    file.refuse(mjOBJ_UNKNOWN, 0, "the flag `override`", "set friction under [contact]");
}

void refuse_geoms(const CompiledMjcf& file) {
  const mjModel& m = file.model();
  for (int id = 0; id < m.ngeom; ++id) {
    const bool is_paired =
        std::count(m.pair_geom1, m.pair_geom1 + m.npair, id) + std::count(m.pair_geom2, m.pair_geom2 + m.npair, id) > 0;
    if (m.geom_contype[id] == 0 && m.geom_conaffinity[id] == 0 && !is_paired) continue;
    if (m.geom_type[id] == mjGEOM_HFIELD)
      file.refuse(mjOBJ_GEOM, id, "an `hfield`", "build the ground of planes, boxes and meshes");
    if (m.geom_type[id] == mjGEOM_SDF) file.refuse(mjOBJ_GEOM, id, "an `sdf`", "use convex meshes");
    if (any_set(m.geom_surfacevel, id, 6))
      file.refuse(mjOBJ_GEOM, id, "`surfacevel`", "use a fixed [body] with a velocity");
    if (m.geom_adhesion[id] != 0.0) file.refuse(mjOBJ_GEOM, id, "`adhesion`");
  }
  for (int id = 0; id < m.npair; ++id) {
    const mjtNum* friction = m.pair_friction + std::ptrdiff_t{5} * id;
    if ((m.pair_dim[id] >= 3 && friction[0] != friction[1]) || (m.pair_dim[id] == 6 && friction[3] != friction[4]))
      file.refuse(mjOBJ_PAIR, id, "anisotropic `friction`", "give both directions the same");
    if (m.pair_adhesion[id] != 0.0) file.refuse(mjOBJ_PAIR, id, "`adhesion`");
  }
}

void refuse_joints(const CompiledMjcf& file) {
  const mjModel& m = file.model();
  for (int id = 0; id < m.njnt; ++id) {
    if (any_set(m.jnt_stiffnesspoly, id, mjNPOLY))
      file.refuse(mjOBJ_JOINT, id, "polynomial `stiffness`", "give one number");
    if (any_set(m.dof_dampingpoly, m.jnt_dofadr[id], mjNPOLY))
      file.refuse(mjOBJ_JOINT, id, "polynomial `damping`", "give one number");
    if (m.dof_damping[m.jnt_dofadr[id]] < 0.0) file.refuse(mjOBJ_JOINT, id, "negative `damping`");
  }
}

void refuse_tendons(const CompiledMjcf& file) {
  const mjModel& m = file.model();
  std::vector<bool> is_used(static_cast<std::size_t>(m.ntendon), false);
  for (int id = 0; id < m.nactuator; ++id) {
    if (m.actuator_trntype[id] == mjTRN_TENDON) is_used[m.actuator_trnid[std::ptrdiff_t{2} * id]] = true;
  }
  for (int id = 0; id < m.neq; ++id) {
    if (m.eq_type[id] != mjEQ_TENDON) continue;
    is_used[m.eq_obj1id[id]] = true;
    if (m.eq_obj2id[id] >= 0) is_used[m.eq_obj2id[id]] = true;
  }
  for (int id = 0; id < m.ntendon; ++id) {
    const bool acts = is_used[id] || m.tendon_limited[id] || m.tendon_stiffness[id] != 0.0 ||
                      m.tendon_damping[id] != 0.0 || m.tendon_frictionloss[id] != 0.0;
    if (acts && m.wrap_type[m.tendon_adr[id]] != mjWRAP_JOINT)
      file.refuse(mjOBJ_TENDON, id, "a `spatial` tendon", "use a `fixed` one, or a spring between two links");
    if (m.tendon_armature[id] != 0.0) file.refuse(mjOBJ_TENDON, id, "a tendon's `armature`");
    if (m.tendon_actfrclimited[id])
      file.refuse(mjOBJ_TENDON, id, "a tendon's `actuatorfrcrange`", "give its actuator a `forcerange`");
    if (any_set(m.tendon_stiffnesspoly, id, mjNPOLY) || any_set(m.tendon_dampingpoly, id, mjNPOLY))
      file.refuse(mjOBJ_TENDON, id, "polynomial `stiffness` or `damping`", "give one number");
  }
}

/// What makes an actuator's force anything but affine in its control, length and rate; empty if nothing does.
std::string unsupported_law(const mjModel& m, int id) {
  const int dynamics = m.actuator_dyntype[id], gain = m.actuator_gaintype[id], bias = m.actuator_biastype[id];
  if (dynamics == mjDYN_MUSCLE || gain == mjGAIN_MUSCLE || bias == mjBIAS_MUSCLE) return "a `muscle`";
  if (dynamics == mjDYN_DCMOTOR || gain == mjGAIN_DCMOTOR || bias == mjBIAS_DCMOTOR) return "a `dcmotor`";
  if (dynamics == mjDYN_PID || gain == mjGAIN_PID) return "a `pid`";
  if (gain == mjGAIN_SO3 || bias == mjBIAS_SO3) return "an `orientation` servo (`so3`)";
  if (dynamics == mjDYN_INTEGRATOR) return "an `intvelocity`, or the `dyntype` `integrator`,";
  if (dynamics == mjDYN_FILTER) return "a `cylinder`, or the `dyntype` `filter`,";
  if (dynamics == mjDYN_FILTEREXACT) return "a `timeconst`, or the `dyntype` `filterexact`,";
  if (dynamics != mjDYN_NONE || gain > mjGAIN_AFFINE || bias > mjBIAS_AFFINE) return "the type `user`";
  if (m.actuator_delay[id] > 0.0) return "`delay`";
  return any_set(m.actuator_dampingpoly, id, mjNPOLY) ? "polynomial `damping`" : "";
}

std::string unsupported_transmission(const mjModel& m, int id) {
  const int type = m.actuator_trntype[id];
  if (type == mjTRN_SLIDERCRANK) return "a `slidercrank` (`cranksite`)";
  if (type == mjTRN_SITE) return "a force at a `site`";
  if (type == mjTRN_BODY) return "`adhesion`";
  if (type == mjTRN_TENDON)
    return m.actuator_damping[id] != 0.0 || m.actuator_armature[id] != 0.0 ? "`damping` or `armature` through a tendon"
                                                                           : "";
  if (type != mjTRN_JOINT && type != mjTRN_JOINTINPARENT) return "this transmission";
  if (is_scalar(m, m.actuator_trnid[std::ptrdiff_t{2} * id])) return "";
  if (type == mjTRN_JOINTINPARENT) return "`jointinparent` on a ball or a free joint";
  if (m.actuator_damping[id] != 0.0 || m.actuator_armature[id] != 0.0)
    return "an actuator's `damping` or `armature` on a ball or a free joint";
  const bool reads_length = (m.actuator_gaintype[id] == mjGAIN_AFFINE && m.actuator_gainprm[id * mjNGAIN + 1] != 0.0) ||
                            (m.actuator_biastype[id] == mjBIAS_AFFINE && m.actuator_biasprm[id * mjNBIAS + 1] != 0.0);
  return reads_length ? "a `position` servo on a ball or a free joint" : "";
}

}  // namespace

void refuse_unsupported(const CompiledMjcf& file) {
  const mjModel& m = file.model();
  refuse_options(file);
  refuse_geoms(file);
  refuse_joints(file);
  for (int id = 0; id < m.nactuator; ++id) {
    for (const std::string& feature : {unsupported_law(m, id), unsupported_transmission(m, id)}) {
      if (!feature.empty())
        file.refuse(mjOBJ_ACTUATOR, id, feature,
                    "use a `motor`, `position`, `velocity` or affine `general` on a joint");
    }
  }
  refuse_tendons(file);
}

}  // namespace saltus::multibody
