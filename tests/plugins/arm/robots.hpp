// Small robots for the arm's tests.
#pragma once

#include <fmt/format.h>

#include <saltus/simulate.hpp>
#include <support/support.hpp>

namespace saltus::test {

/// `text` with its first `from` replaced, which must be there.
inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const std::size_t at = text.find(from);
  REQUIRE(at != std::string::npos);
  return text.replace(at, from.size(), to);
}

inline std::string crane_urdf() { return contents_of(source_file("tests/plugins/arm/crane.urdf")); }

/// The crane with `joint` made to follow `luff`, at -1.5 times its angle plus 0.2.
inline std::string crane_with_mimic(const std::string& joint) {
  const std::string opening = fmt::format(R"(<joint name="{}" type="continuous">)", joint);
  return replaced(crane_urdf(), opening, opening + R"(<mimic joint="luff" multiplier="-1.5" offset="0.2"/>)");
}

/// A bar of 2 kg on a hinge about z, with its centre of mass at 0.5 m and a tip at 1 m.
inline constexpr double bar_inertia = 0.6;  ///< About the hinge.
inline const std::string bar_urdf = R"(<robot name="bar">
  <link name="base"/>
  <link name="bar">
    <inertial>
      <origin xyz="0.5 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.01" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="tip"/>
  <joint name="hinge" type="revolute">
    <parent link="base"/>
    <child link="bar"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1" upper="1"/>
  </joint>
  <joint name="weld" type="fixed">
    <parent link="bar"/>
    <child link="tip"/>
    <origin xyz="1 0 0"/>
  </joint>
</robot>
)";

/// A scene with the model `arm`. `keys` starts inside that model's table.
class ArmScene {
 public:
  ArmScene(const std::string& urdf, const std::string& keys) {
    folder_.write("robot.urdf", urdf);
    file_ = folder_.write("scene.toml", "[model.arm]\ntype = \"arm\"\nurdf = \"robot.urdf\"\n" + keys);
  }

  Scene load(std::vector<std::string> overrides = {}) const { return Scene::load(file_, {std::move(overrides)}); }
  std::filesystem::path urdf() const { return folder_.path() / "robot.urdf"; }

 private:
  Scratch folder_;
  std::filesystem::path file_;
};

inline Array final_value(const Scene& scene, const std::string& path) {
  const Array rows = simulate(scene, {.rows = 2, .paths = {path}}).trajectory.values.at(path);
  const auto half = static_cast<std::ptrdiff_t>(rows.size() / 2);
  return {{rows.size() / 2}, {rows.data.begin() + half, rows.data.end()}};
}

}  // namespace saltus::test
