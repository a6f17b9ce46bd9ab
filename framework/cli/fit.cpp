#include <algorithm>
#include <cmath>

#include "predictions.hpp"
#include "scene/inspect.hpp"
#include "search.hpp"

namespace saltus::cli {
namespace {

/// A row for each number, since each has its own error. What the data do not determine gets no number.
Rows variable_rows(const Scene& before, const Fit& fitted) {
  Rows rows;
  for (const auto& [path, value] : fitted.variables) {
    const Quantity quantity = fitted.scene.describe(path);
    const std::vector<std::string> names = number_names(fitted.scene, path);
    const Array guess = value_before(before, path, value);
    for (std::size_t i = 0; i < value.size(); ++i) {
      const double error = fitted.standard_error.at(path)[i];
      rows.push_back({names[i], brief(guess[i]), std::isinf(error) ? "not determined" : brief(value[i]),
                      std::isfinite(error) ? fmt::format("{:.2g}", error) : "", quantity.unit});
    }
  }
  return rows;
}

class FitCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.recordings();
    arguments.wrt();
    arguments.mode();
    arguments.add("--robust", &robust_, "Discount outliers, by a Cauchy loss");
  }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    const std::vector<Recording> recordings = read_recordings(scene, session.arguments().recordings);
    session.reserve({"scene.toml", "paths.svg", "trajectory.csv"});
    const FitOptions options{.variables = session.wrt(),
                             .robust = robust_,
                             .mode = session.arguments().gradient.mode,
                             .seed = session.arguments().seed,
                             .monitor = terminal_monitor(session)};
    const Fit fitted = session.timed([&] { return fit(scene, recordings, options); });
    session.warn(fitted.warnings);

    Json& json = session.json();
    json["loss"] = fitted.loss;
    json["initial_loss"] = fitted.initial_loss;
    json["variables"] = fitted.variables;
    json["standard_error"] = fitted.standard_error;
    json["undetermined"] = fitted.undetermined;
    json["evaluations"] = fitted.evaluations;
    json["converged"] = fitted.converged();
    json["stop"] = name_of(fitted.stop);
    json["reason"] = fitted.reason;

    const std::vector<std::string> header{"variable", "guess", "fitted", "standard error", "unit"};
    const Rows rows = variable_rows(scene, fitted);
    session.table(header, rows);
    show_errors(session, fitted.evaluation, recordings);
    session.field("loss", fmt::format("{} before, {} after", brief(fitted.initial_loss), brief(fitted.loss)));
    session.field("stopped", fitted.reason);

    session.draw([&](Report& report) {
      report.add_scene(fitted.scene);
      report.add_figure("loss before", brief(fitted.initial_loss));
      report.add_figure("loss after", brief(fitted.loss));
      report.add_note(fitted.reason);
      report.add_table("Variables", header, rows);
      report_predictions(report, fitted.evaluation, recordings);
    });
    session.save(is_finished(fitted.stop));
    return status_of(fitted.stop);
  }

 private:
  bool robust_ = false;
};

const Registration<FitCommand> registration("fit", "Identify the scene's parameters from recordings");

}  // namespace
}  // namespace saltus::cli
