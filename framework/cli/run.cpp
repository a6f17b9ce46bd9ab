#include "command.hpp"

namespace saltus::cli {
namespace {

class Run : public Command {
  void declare(Arguments& arguments) override { arguments.scene(); }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    session.reserve({"trajectory.csv", "paths.svg"});
    const RandomizedResult found = session.timed([&] {
      return is_randomized(scene) ? simulate_randomized(scene, session.arguments().seed)
                                  : RandomizedResult{simulate(scene)};
    });
    const Result& result = found.result;
    session.show(result);
    session.show(found.spread);
    session.draw([&](Report& report) {
      report.add_figure("loss", brief(result.loss));
      report.add_motion(scene);
    });
    return 0;
  }
};

const Registration<Run> registration("run", "Simulate a scene");

}  // namespace
}  // namespace saltus::cli
