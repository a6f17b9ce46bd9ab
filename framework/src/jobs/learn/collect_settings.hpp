// The `[collect]` table: what to draw for each rollout, and what to record.
#pragma once

#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace saltus::inline jobs {

/// One range, applied to one path or to all that a pattern such as `*.velocity` matches.
struct Draw {
  std::vector<Quantity> targets;
  Array lower, upper;     ///< Repeated over the leading axes of the value.
  bool offset = false;    ///< The draw is added to the value, and does not replace it.
  bool together = false;  ///< All rows and all targets share one draw of the last axis.
  long knots = 5;         ///< A signal passes smoothly through this many draws.
};

struct CollectSettings {
  std::vector<Draw> draws;  ///< Applied in order.
  long every = 1;           ///< Steps from one row to the next.
  std::string gather;       ///< If set, the moving bodies are recorded as the particles of a model of this name.
};

/// Throws InputError, with the file, the line and the key.
CollectSettings read_collect_settings(const Scene& scene);

/// Refuses a wrong `[collect]` table, whichever job the scene is loaded for.
void check_collect_table(const Scene& scene);

/// The names of the bodies that are not fixed, in the order written.
std::vector<std::string> moving_bodies(const Scene& scene);

}  // namespace saltus::inline jobs
