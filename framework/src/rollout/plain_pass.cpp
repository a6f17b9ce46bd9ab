#include "rollout/plain_pass.hpp"

#include "scene/program.hpp"

namespace saltus::inline rollout {

void PlainPass::add_checkpoint(std::size_t most_log_bytes) {
  if (first_dropped != none_dropped) {
    log.cut_at(checkpoints[checkpoints.size() - 1].cursor);
  } else if (log.events.size() > most_log_bytes) {
    first_dropped = rollout.tick().index;
  }
  rollout.capture(checkpoints.push());
}

void PlainPass::refill(PlainPass& original, const Checkpoint& from, long end) {
  rollout.seek(from);
  const double* numbers = from.state.numbers.data();
  for (Vector<double>* vector : rollout.engine.vectors) {
    for (std::size_t i = 0; i < vector->size(); ++i) vector->set(i, *numbers++);
  }
  log.cut_at({});
  while (!rollout.finished() && rollout.tick().index < end) {
    rollout.sample();
    rollout.step();
  }
  RolloutLog& whole = original.log;
  whole.cut_at(from.cursor);
  whole.events.insert(whole.events.end(), log.events.begin(), log.events.end());
  whole.contact_steps.insert(whole.contact_steps.end(), log.contact_steps.begin(), log.contact_steps.end());
}

}  // namespace saltus::inline rollout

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
