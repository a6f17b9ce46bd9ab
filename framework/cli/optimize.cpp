#include "search.hpp"

namespace saltus::cli {
namespace {

class Optimize final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.wrt();
    arguments.mode();
  }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    Report* report = session.report();
    if (report != nullptr) report->reserve({"scene.toml", "loss.svg", "paths.svg", "trajectory.csv"});
    const OptimizeOptions options{.variables = session.wrt(),
                                  .gradient = session.arguments().gradient,
                                  .seed = session.arguments().seed,
                                  .monitor = terminal_monitor(session)};
    const Optimum optimum = session.timed([&] { return optimize(scene, options); });

    Json& json = session.json();
    session.show(optimum.result);
    json["initial_loss"] = optimum.initial_loss;
    json["evaluations"] = optimum.evaluations;
    json["converged"] = optimum.converged();
    json["stop"] = name_of(optimum.stop);
    json["reason"] = optimum.reason;
    json["method"] = optimum.method;
    json["variables"] = optimum.variables;

    Rows rows;
    for (const auto& [path, value] : optimum.variables) {
      rows.push_back({path, brief(value_before(scene, path, value)), brief(value)});
    }
    const std::vector<std::string> header{"variable", "before", "after"};
    session.table(header, rows);
    session.field("loss", fmt::format("{} before, {} after", brief(optimum.initial_loss), brief(optimum.result.loss)));
    session.field("method", fmt::format("{}, {} evaluations", optimum.method, optimum.evaluations));
    session.field("stopped", optimum.reason);

    if (report != nullptr) {
      report->add_scene(optimum.scene);
      report->add_figure("loss before", brief(optimum.initial_loss));
      report->add_figure("loss after", brief(optimum.result.loss));
      report->add_note(fmt::format("{}, {} evaluations; {}", optimum.method, optimum.evaluations, optimum.reason));
      report->add_table("Variables", header, rows);
      report->add_motion(scene, optimum.scene);
      report->add_plot("loss", loss_plot(optimum.curve));
    }
    return optimum.stop == Stop::failed ? 1 : 0;
  }
};

const Registration<Optimize> registration("optimize", "Minimise the scene's loss");

}  // namespace
}  // namespace saltus::cli
