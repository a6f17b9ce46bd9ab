#include "command.hpp"

namespace saltus::cli {
namespace {

class Run : public Command {
  void declare(Arguments& arguments) override { arguments.scene(); }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    Report* report = session.report();
    session.show(session.timed([&] { return simulate(scene); }));
    if (report != nullptr) report->add_motion(scene);
    return 0;
  }
};

const Registration<Run> registration("run", "Simulate a scene");

}  // namespace
}  // namespace saltus::cli
