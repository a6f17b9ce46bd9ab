// The kit's checks. Each throws what the rollouts throw.
#pragma once

#include <saltus/simulate.hpp>

namespace saltus::conformance {

struct Finding {
  bool passed = false;
  std::string text;
};

/// What the derivative checks differentiate.
enum class Measure { loss, final_state };

// On any scene. The first two go through every path that can be differentiated.
Finding check_derivatives(const std::vector<Scene>& scenes, Measure measure, const std::vector<std::string>& skipped);
Finding check_modes(const std::vector<Scene>& scenes, Measure measure);
Finding check_determinism(const std::vector<Scene>& scenes);
Finding check_energy(const std::vector<Scene>& scenes);
Finding check_audit(const Scene& scene, const std::vector<std::string>& wrt);

/// What makes the kit's own scenes use the plugin.
struct Bench {
  explicit Bench(LoadOptions options);

  LoadOptions load;
  double standoff = 0;  ///< m: a gap across which the plugin does not push. The scenes add it to theirs.
};

std::vector<Scene> derivative_scenes(const Bench& bench);
/// One of those has a box that just touches. The least change of these paths decides which of its corners do.
std::vector<std::string> tied_paths();
std::vector<Scene> energy_scenes(const Bench& bench);
Scene audit_scene(const Bench& bench);
Finding check_momentum(const Bench& bench);
Finding check_rebound(const Bench& bench);
Finding check_pulling(const Bench& bench, bool declared);
Finding check_rest(const Bench& bench);
Finding check_friction(const Bench& bench);
Finding check_frame(const Bench& bench);
Finding check_scale(const Bench& bench);
Finding check_convergence(const Bench& bench);

}  // namespace saltus::conformance
