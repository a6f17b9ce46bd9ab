// Runs one scene of an arm, a spring and a ball under every pair of contact model and integrator.
#include <cstdio>
#include <saltus/plugins.hpp>
#include <saltus/simulate.hpp>

int main(int argc, char** argv) try {
  saltus::Scene scene = saltus::Scene::load(argc > 1 ? argv[1] : "examples/every_pair/scene.toml");
  const auto plugins = saltus::list_plugins().plugins;

  std::printf("%-10s %-17s %11s %25s\n", "contact", "integrator", "height (m)", "d height / d start height");
  for (const auto& contact : plugins) {
    for (const auto& integrator : plugins) {
      if (contact.kind != "contact" || integrator.kind != "integrator") continue;
      scene.configure("contact.type", contact.name).configure("integrator.type", integrator.name);
      const saltus::Result result = saltus::gradient(scene, {"ball.position"});
      std::printf("%-10s %-17s %11.4f %25.4f\n", contact.name.c_str(), integrator.name.c_str(), result.loss,
                  result.gradient.at("ball.position")[1]);
    }
  }
  return 0;
} catch (const saltus::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
