// Finds the launch that lands an arrow on its tip and leaves it standing.
// usage: example_arrow SCENE [SEED [OUT]]
#include <charconv>
#include <cmath>
#include <cstdio>
#include <random>
#include <saltus/optimize.hpp>
#include <saltus/report.hpp>
#include <string>

#include "landing.hpp"

namespace {

/// The scene's shot, thrown a little differently for each seed.
saltus::Scene careless_shot(saltus::Scene scene, unsigned long seed) {
  std::mt19937_64 engine(seed);
  for (const char* path : {"arrow.orientation", "arrow.velocity", "arrow.angular_velocity"}) {
    saltus::Array value = scene.get(path);
    for (double& number : value.data) number += static_cast<double>(engine() % 2001) / 2000 - 0.5;
    scene.set(path, value);
  }
  return scene;
}

/// Optimises `stage`, starting from the launch in `scene`, and puts the new launch there.
void improve(const char* name, saltus::Scene stage, saltus::Scene& scene) {
  for (const char* path : {"arrow.position", "arrow.orientation", "arrow.velocity", "arrow.angular_velocity"}) {
    stage.set(path, scene.get(path));
  }
  const saltus::Optimum optimum = saltus::optimize(stage);
  for (const auto& [path, value] : optimum.variables) scene.set(path, value);
  std::printf("%-26s loss %9.3g -> %9.3g in %ld evaluations\n", name, optimum.initial_loss, optimum.result.loss,
              optimum.evaluations);
}

/// Once the arrow lies flat, no small change of the launch stands it up, so the gradient is of no use. Each stage
/// therefore ends before it can fall.
saltus::Scene solve(const saltus::Scene& task) {
  saltus::Scene flight = task, landing = task, solution = task;
  flight.configure("landing.collide", "false").configure("world.duration", "1.2");
  flight.set("lean.weight", 1.0).set("backspin.weight", 1.0).set("upright.weight", 0.0).set("still.weight", 0.0);
  landing.configure("world.duration", "1.45").configure("optimize.iterations", "8");

  improve("flight, without the ground", flight, solution);
  improve("a quarter second standing", landing, solution);
  improve("half a second standing", task, solution);
  return solution;
}

}  // namespace

int main(int count, char** words) try {
  unsigned long seed = 0;
  const std::string_view seed_text = count > 2 ? words[2] : "0";
  const auto [end, fault] = std::from_chars(seed_text.begin(), seed_text.end(), seed);
  if (count < 2 || count > 4 || fault != std::errc() || end != seed_text.end()) {
    std::fputs("usage: example_arrow SCENE [SEED [OUT]]\n", stderr);
    return 2;
  }
  const saltus::Scene start = careless_shot(saltus::Scene::load(words[1]), seed);
  const saltus::Scene solution = solve(start);

  const Landing landing = judge_landing(solution);
  std::printf("lands at %.3f s; the tip stays within %.1f mm of the spot, and %s\n", landing.time, 1000 * landing.miss,
              landing.tip_only ? "nothing else touches" : "the tail touches too");
  std::printf("half a second later it leans %.2f degrees and turns at %.3f rad/s: %s\n", landing.lean, landing.spin,
              landing.stands() ? "it stands" : "it fails");
  if (count > 3) {
    saltus::Report report(words[3], "An arrow that lands on its tip");
    report.protect(words[1]);
    report.add_scene(solution);
    report.add_motion(start, solution);
    report.write();
  }
  return landing.stands() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "arrow: %s\n", error.what());
  return 2;
}
