// A robot with a free base, in MuJoCo's conventions: a whole MJCF file, or a URDF whose root link is free.
// plugins/common/multibody has its physics.
#include <saltus/sdk.hpp>

#include "mjcf/mjcf.hpp"
#include "multibody/multibody.hpp"
#include "multibody/urdf.hpp"

namespace saltus::multibody {
namespace {

template <class T>
class FreeRobot final : public Multibody<T>, public Appearance {
 public:
  void declare(Parameters<T>& p) override {
    p.option(mjcf_, "mjcf", "a MuJoCo file, whole");
    p.option(urdf_, "urdf", "in its place, a URDF whose root link is free");
    p.option(keyframe_, "keyframe", "a key of the file: the defaults of position, velocity and control");
    this->declare_keys(p, true);
  }

  WorldDefaults world_defaults(Setup<T>& setup) override { return read(setup)->world; }

  void build(ModelSetup<T>& setup) override {
    const char* key = mjcf_ ? "mjcf" : "urdf";
    if (setup.dimension() != 3)
      setup.fail(key, "a robot moves in space, but the scene is planar; give its vectors three numbers");
    const std::shared_ptr<const Robot> file = read(setup);
    const Keyframe* keyframe = nullptr;
    if (keyframe_) {
      keyframe = &file->keyframes[find_named(file->keyframes, "keyframe", keyframe_.as_text(), keyframe_)];
      if (!keyframe->fault.empty()) keyframe_.fail(keyframe->fault);
    }
    this->build_from(setup, file, key, keyframe);
  }

  std::vector<Visual> visuals() const override {
#ifdef SALTUS_WITH_MUJOCO
    if (mjcf_) return read_mjcf_visuals(this->robot().file);
#endif
    return read_urdf_visuals(this->robot());
  }

 private:
  std::shared_ptr<const Robot> read(Setup<T>& setup) const {
    if (mjcf_ && urdf_) urdf_.fail("cannot stand beside `mjcf`; keep one");
    if (!mjcf_ && !urdf_) mjcf_.fail("is missing; give the robot's file as `mjcf` or as `urdf`");
    return setup.template shared<Robot>("file", [&]() -> Robot {
      if (urdf_) return read_urdf(urdf_.as_file(), Root::free);
#ifdef SALTUS_WITH_MUJOCO
      return read_mjcf(mjcf_.as_file());
#else
      mjcf_.fail("this saltus was built without MuJoCo, whose compiler reads MJCF; `pip install mujoco==3.12.0` and build again");
#endif
    });
  }

  Node mjcf_, urdf_, keyframe_;
};

}  // namespace
}  // namespace saltus::multibody

SALTUS_PLUGIN(saltus::multibody::FreeRobot, "robot", "a robot with a free base, from MJCF or URDF");
