#include "search.hpp"

namespace saltus::cli {
namespace {

class Optimize final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.wrt();
    arguments.mode();
    arguments.memory();
  }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    session.reserve({"scene.toml", "loss.svg", "paths.svg", "trajectory.csv"});
    const OptimizeOptions options{.variables = session.wrt(),
                                  .gradient = session.arguments().gradient,
                                  .seed = session.arguments().seed,
                                  .monitor = terminal_monitor(session)};
    const Optimum optimum = session.timed([&] { return optimize(scene, options); });
    session.show(optimum.result);
    session.show(optimum.spread);
    add_search(session.json(), optimum);

    Rows rows;
    for (const auto& [path, value] : optimum.variables) {
      rows.push_back({path, brief(value_before(scene, path, value)), brief(value)});
    }
    const std::vector<std::string> header{"variable", "before", "after"};
    session.table(header, rows);
    session.field("loss", fmt::format("{} before, {} after", brief(optimum.initial_loss), brief(optimum.result.loss)));
    session.field("method", fmt::format("{}, {} evaluations", optimum.method, optimum.evaluations));
    session.field("stopped", optimum.reason);

    session.draw([&](Report& report) {
      report.add_scene(optimum.scene);
      report.add_figure("loss before", brief(optimum.initial_loss));
      report.add_figure("loss after", brief(optimum.result.loss));
      report.add_note(fmt::format("{}, {} evaluations; {}", optimum.method, optimum.evaluations, optimum.reason));
      report.add_table("Variables", header, rows);
      report.add_motion(scene, optimum.scene);
      report.add_plot("loss", loss_plot(optimum.curve));
    });
    session.save(is_finished(optimum.stop));
    return status_of(optimum.stop);
  }
};

const Registration<Optimize> registration("optimize", "Minimise the scene's loss");

}  // namespace
}  // namespace saltus::cli
