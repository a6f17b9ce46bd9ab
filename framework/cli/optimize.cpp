#include <algorithm>

#include "scene/inspect.hpp"
#include "search.hpp"

namespace saltus::cli {
namespace {

bool has_several_terms(const Scene& scene) {
  return document(scene)["loss"].keys.size() > 1 || !document(scene)["constraint"].keys.empty();
}

/// On a logarithmic axis it leaves out what is rounding beside the greatest value, which would flatten the rest.
Plot plot_of(const std::string& title, const std::string& y_label, const History& history, const Values& curves) {
  double least = 0, greatest = 0;
  for (const auto& [name, curve] : curves) {
    least = std::min(least, std::ranges::min(curve.data));
    greatest = std::max(greatest, std::ranges::max(curve.data));
  }
  Plot plot{.title = title, .x_label = "iteration", .y_label = y_label, .log_y = least == 0 && greatest > 0};
  for (const auto& [name, curve] : curves) {
    plot.series.push_back({name, history.iterations, curve.data, Series::Style::line_and_points});
    for (double& y : plot.series.back().y) y = plot.log_y && y < 1e-14 * greatest ? 0.0 : y;
  }
  return plot;
}

void add_terms(const Optimum& optimum, Report& report) {
  const auto add = [&](const char* title, const char* kind, const Values& curves) {
    Rows rows;
    for (const auto& [name, curve] : curves) rows.push_back({name, brief(curve[0]), brief(curve.data.back())});
    if (!rows.empty()) report.add_table(title, {kind, "before", "after"}, rows);
  };
  add("Losses", "loss", optimum.history.losses);
  add("Violations", "constraint", optimum.history.violation);
}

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
    session.reserve({"scene.toml", "loss.svg", "losses.svg", "violation.svg", "paths.svg", "trajectory.csv"});
    const OptimizeOptions options{.variables = session.wrt(),
                                  .gradient = session.arguments().gradient,
                                  .seed = session.arguments().seed,
                                  .monitor = terminal_monitor(session),
                                  .keeps_history = !session.arguments().out.empty() && has_several_terms(scene)};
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
      add_terms(optimum, report);
      report.add_motion(scene, optimum.scene);
      Plot whole = loss_plot(optimum.curve);
      if (!optimum.result.violation.empty()) whole.title += ", with the constraints' penalty";
      report.add_plot("loss", whole);
      const History& history = optimum.history;
      if (history.losses.size() > 1) report.add_plot("losses", plot_of("Each loss", "value", history, history.losses));
      if (!history.violation.empty())
        report.add_plot("violation", plot_of("Each constraint", "violation", history, history.violation));
    });
    session.save(is_finished(optimum.stop));
    return status_of(optimum.stop);
  }
};

const Registration<Optimize> registration("optimize", "Minimise the scene's loss");

}  // namespace
}  // namespace saltus::cli
