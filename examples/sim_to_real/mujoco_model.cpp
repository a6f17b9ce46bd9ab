// MuJoCo as a model that steps itself, so that collect() and simulate() drive it like any other.
#include "mujoco_model.hpp"

#include <mujoco/mujoco.h>

#include <saltus/sdk.hpp>

namespace {

using namespace saltus;

struct Mechanism {
  std::shared_ptr<mjModel> model;
};

Mechanism read_mechanism(const Node& file) {
  std::array<char, 1000> error{};
  mjModel* const model = mj_loadXML(file.as_file().c_str(), nullptr, error.data(), error.size());
  if (model == nullptr) file.fail(error.data());
  return {{model, mj_deleteModel}};
}

template <class T>
class Mujoco final : public Model<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(file_, "file", "MJCF, whose time step divides the scene's");
    p.add(position_, "position", {.initial = 0, .unit = "rad"});
    p.add(velocity_, "velocity", {.initial = 0, .unit = "rad/s"});
    p.add(torque_, "torque", {.unit = "N m"});
  }

  void build(ModelSetup<T>& setup) override {
    if (is_differentiated<T>) setup.fail("file", "MuJoCo is the truth here, and gives no derivatives");
    model_ = setup.template shared<Mechanism>("file", [&] { return read_mechanism(file_); })->model;
    const double substeps = setup.step() / model_->opt.timestep;
    if (std::abs(substeps - std::round(substeps)) > 1e-6 * substeps)
      setup.fail("file", "its time step must divide the scene's");
    data_.reset(mj_makeData(model_.get()), mj_deleteData);
    setup.expect(position_, {{static_cast<std::size_t>(model_->nq)}});
    setup.expect(velocity_, {{static_cast<std::size_t>(model_->nv)}});
    setup.expect(torque_, velocity_.shape);
    position_id_ = setup.field(position_);
    velocity_id_ = setup.field(velocity_);
    setup.steps_itself(true);
  }

  void step(Step<T>& step) override {
    const Vector<T>& q = step.now(position_id_);
    const Vector<T>& v = step.now(velocity_id_);
    const std::size_t positions = q.size(), velocities = v.size();
    mj_resetData(model_.get(), data_.get());  // Forgets the warm start, so that the state is all there is.
    for (std::size_t i = 0; i < positions; ++i) data_->qpos[i] = value(q[i]);
    for (std::size_t i = 0; i < velocities; ++i) {
      data_->qvel[i] = value(v[i]);
      data_->qfrc_applied[i] = value(torque_[i]);
    }
    for (long k = std::lround(step.length() / model_->opt.timestep); k > 0; --k) mj_step(model_.get(), data_.get());
    next_.assign({data_->qpos, positions});
    step.replace(position_id_, next_);
    next_.assign({data_->qvel, velocities});
    step.replace(velocity_id_, next_);
  }

 private:
  Node file_;
  Tensor<T> position_, velocity_;
  Signal<T> torque_;
  std::shared_ptr<mjModel> model_;
  std::shared_ptr<mjData> data_;
  StateId position_id_, velocity_id_;
  Vector<T> next_;
};

}  // namespace

void register_mujoco_model() { saltus::register_plugin<Mujoco>("mujoco", "joints that MuJoCo moves"); }
