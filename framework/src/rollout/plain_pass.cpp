#include "rollout/plain_pass.hpp"

#include "scene/program.hpp"

namespace saltus {

// A scene is checked by building the pass that its first rollout will use, so that it is built only once.
const Program::Built& Program::built() {
  const std::lock_guard lock(building_);
  if (!built_) {
    const std::shared_ptr<PlainPass> pass = lease<PlainPass>();
    const Assembly<double>& assembly = pass->rollout.engine.assembly;
    built_ = {assembly.schema(), assembly.timeline, assembly.dimension(), assembly.fixed_frame_time,
              assembly.has_soft_laws};
  }
  return *built_;
}

}  // namespace saltus
