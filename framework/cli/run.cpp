#include "command.hpp"

namespace saltus::cli {
namespace {

class Run : public Command {
  void declare(Arguments& arguments) override { arguments.scene(); }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    session.reserve({"trajectory.csv", "paths.svg"});
    const Result result = session.timed([&] { return simulate(scene); });
    session.show(result);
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
