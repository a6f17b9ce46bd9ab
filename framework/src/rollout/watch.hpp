// A rollout in doubles that is looked at along the way.
#pragma once

#include "rollout/plain_pass.hpp"
#include "scene/program.hpp"

namespace saltus::inline rollout {

/// Runs the scene, and calls look(rollout) at `rows` instants at most, evenly spread from the start to the end.
template <class Look>
Result watch(const Scene& scene, std::size_t rows, bool keeps_tallies, Look look) {
  const std::shared_ptr<PlainPass> pass = SceneAccess::program(scene)->lease<PlainPass>();
  const Request request{{.changes = SceneAccess::changes(scene), .keeps_tallies = keeps_tallies}};
  Rollout<double>& rollout = pass->rollout;
  rollout.scorer.collects = false;
  rollout.start(request, {}, pass->log, false);

  const auto steps = static_cast<std::size_t>(rollout.timeline().steps());
  const std::size_t intervals = std::min(std::max<std::size_t>(rows, 1) - 1, steps);
  for (std::size_t row = 0;; rollout.step()) {
    const std::size_t due = intervals == 0 ? steps : row * steps / intervals;
    if (rows > 0 && static_cast<std::size_t>(rollout.tick().index) == due) {
      look(rollout);
      ++row;
    }
    rollout.sample();
    if (rollout.finished()) return rollout.result();
  }
}

}  // namespace saltus::inline rollout
