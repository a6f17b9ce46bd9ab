// A fit of a link's ten inertial numbers, and the way back into the robot's file.
#include <saltus/export.hpp>
#include <saltus/fit.hpp>

#include "robots.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

const std::string falling = "velocity = [2]\n[world]\ngravity = [0, -9.8, 0]\nduration = 0.2\nsteps = 20\n";

}  // namespace

TEST_CASE("an export holds the scene's numbers, and all else as it was") {
  std::string urdf = replaced(bar_urdf, R"(xyz="0.5 0 0")", R"(xyz="0.5 0 0" rpy="0 1 0.5")");
  urdf = replaced(urdf, R"(<link name="tip"/>)", "<!-- a &amp; b -->\n\n  <link name=\"tip\"/>");
  const ArmScene arm(urdf, falling);
  const Scratch folder;
  const auto file = folder.path() / "new.urdf";
  CHECK(export_robot(arm.load(), file).written.empty());
  CHECK(contents_of(file) == urdf);
  export_robot(arm.load({"arm.bar.mass=2.5"}), file);
  CHECK(contents_of(file) == replaced(urdf, R"(value="2")", R"(value="2.5")"));

  const Scene changed =
      arm.load({"arm.bar.inertia=[0.2, 0.3, 0.4, 0.01, 0.02, 0.03]", "arm.bar.center_of_mass=[0.4, 0.1, 0.2]",
                "arm.tip.mass=0.3", "arm.damping=0.7", "arm.joint_friction=[0.1]"});
  const Exported exported = export_robot(changed, file);
  CHECK(exported.written.size() == 5);
  CHECK(exported.warnings.empty());
  const Scene again = ArmScene(contents_of(file), falling).load();
  for (const std::string& path : exported.written) CHECK(relative_error(again.get(path), changed.get(path)) == 0);
  CHECK(simulate(again).final == simulate(changed).final);
}

TEST_CASE("an export names what it cannot write, and spares the robot's own file") {
  const ArmScene arm(bar_urdf, falling);
  const Scratch folder;
  const Scene scene = arm.load({"arm.armature=0.1"});
  CHECK(any_contains(export_robot(scene, folder.path() / "new.urdf").warnings, "no place for arm.armature"));
  CHECK(contains(error_of([&] { export_robot(scene, arm.urdf()); }), "not overwritten"));
  CHECK(contents_of(arm.urdf()) == bar_urdf);
  CHECK(
      contains(error_of([&] { export_robot(scene, folder.path() / "a.xml", {RobotFormat::mjcf}); }), "converts none"));
}

TEST_CASE("of a pendulum's ten inertial numbers a fit determines two combinations, and leaves a real body") {
  const ArmScene arm(bar_urdf, falling + "[loss.swing]\ntype = 'tracking'\nof = 'arm.position'\n");
  const Scene truth = arm.load({"arm.bar.inertia=[0.3, 0.3, 0.5, 0, 0, 0]", "arm.bar.center_of_mass=[0.45, 0.05, 0]"});
  const Trajectory swing = simulate(truth, {.rows = 21, .paths = {"arm.position", "arm.velocity"}}).trajectory;
  const Fit fitted = fit(arm.load(), {{"swing", swing.time, swing.values}}, {.variables = {"arm.*.inertial"}});
  CHECK(fitted.names.size() == 10);
  CHECK(fitted.rank() == 2);  // The two first moments, each over the inertia about the hinge.
  CHECK(fitted.loss < 1e-14);
  const Array inertia = fitted.variables.at("arm.bar.inertia");
  CHECK(inertia[0] + inertia[1] >= inertia[2]);
  CHECK(inertia[0] + inertia[2] >= inertia[1]);
  CHECK(inertia[1] + inertia[2] >= inertia[0]);
}
