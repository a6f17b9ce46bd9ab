#include <algorithm>
#include <limits>

#include "command.hpp"
#include "jobs/audit/refinement.hpp"
#include "scene/program.hpp"

namespace saltus::cli {
namespace {

class Grad : public Command {
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.wrt();
    arguments.mode();
    arguments.memory();
    arguments.add("--repeat", &repeats_, "Compute it N times, and report the best time", {.lower = 1, .upper = 1e9});
  }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    const std::vector<std::string> wrt = session.wrt();
    session.reserve({"trajectory.csv", "paths.svg"});

    const CommonArguments& arguments = session.arguments();
    RandomizedResult found;
    const Result& result = found.result;
    double best = std::numeric_limits<double>::infinity();
    for (long repeat = 1; repeat <= repeats_; ++repeat) {
      if (repeat > 1) session.progress("gradient " + std::to_string(repeat) + " of " + std::to_string(repeats_));
      const double start = Session::now();
      found = is_randomized(scene) ? simulate_randomized(scene, arguments.seed, wrt, arguments.gradient)
                                   : RandomizedResult{gradient(scene, wrt, arguments.gradient)};
      best = std::min(best, Session::now() - start);
    }
    session.add_seconds(best);
    if (!is_randomized(scene)) warn_if_unconverged(scene, wrt, arguments.gradient, found.result);
    SceneAccess::program(scene)->empty_pools();  // Printing a long gradient takes as much memory again.
    if (repeats_ > 1) session.field("best time (s)", brief(best));
    session.show(result);
    session.show(found.spread);

    session.draw([&](Report& report) {
      report.add_figure("loss", brief(result.loss));
      report.add_gradient(result.gradient);
      report.add_motion(scene);
    });
    return 0;
  }

  long repeats_ = 1;
};

const Registration<Grad> registration("grad", "Simulate a scene and differentiate its loss");

}  // namespace
}  // namespace saltus::cli
