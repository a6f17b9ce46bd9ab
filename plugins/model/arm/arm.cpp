// A robot read from a URDF, with its root link fixed. plugins/common/multibody has its physics.
#include <saltus/sdk.hpp>

#include "multibody/multibody.hpp"
#include "multibody/urdf.hpp"

namespace saltus::multibody {
namespace {

template <class T>
class Arm final : public Multibody<T>, public Appearance {
 public:
  void declare(Parameters<T>& p) override {
    p.option(urdf_, "urdf", "the robot's file");
    this->declare_keys(p, false);
  }

  void build(ModelSetup<T>& setup) override {
    if (!urdf_) setup.fail("urdf", "is missing; give the robot's file");
    const auto read = [&] { return read_urdf(urdf_.as_file(), Root::fixed); };
    this->build_from(setup, setup.template shared<Robot>("urdf", read), "urdf", nullptr);
  }

  std::vector<Visual> visuals() const override { return read_urdf_visuals(this->robot()); }

 private:
  Node urdf_;
};

}  // namespace
}  // namespace saltus::multibody

SALTUS_PLUGIN(saltus::multibody::Arm, "arm", "a robot read from a URDF, with its root link fixed");
