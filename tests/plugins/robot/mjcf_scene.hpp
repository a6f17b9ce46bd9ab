// Scenes with one model `robot`, read from MJCF.
#pragma once

#include "../arm/robots.hpp"

namespace saltus::test {

inline Scene creature(std::vector<std::string> overrides = {}) {
  overrides.insert(overrides.begin(), {"robot.keyframe=tossed", "world.duration=0.1"});
  return Scene::load(source_file("tests/plugins/robot/creature.xml"), {std::move(overrides)});
}

/// `inside` is what stands in <mujoco>. `keys` starts inside the model's table.
class MjcfScene {
 public:
  explicit MjcfScene(const std::string& inside, const std::string& keys = "[world]\nduration = 0.5") {
    folder_.write("robot.xml", "<mujoco>\n" + inside + "\n</mujoco>");
    file_ = folder_.write("scene.toml", "[model.robot]\ntype = \"robot\"\nmjcf = \"robot.xml\"\n" + keys);
  }

  Scene load(std::vector<std::string> overrides = {}) const { return Scene::load(file_, {std::move(overrides)}); }
  const Scratch& folder() const { return folder_; }

 private:
  Scratch folder_;
  std::filesystem::path file_;
};

}  // namespace saltus::test
