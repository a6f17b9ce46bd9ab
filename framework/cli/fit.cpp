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

/// Those that are no single number, which the table of the variables has already.
Rows combination_rows(const Fit& fitted) {
  constexpr std::size_t most_terms = 3;
  Rows rows;
  for (const auto& [terms, value, error] : fitted.determined) {
    if (terms.size() == 1) continue;
    std::string sum = terms.front().first;
    for (std::size_t i = 1; i < std::min(terms.size(), most_terms); ++i) {
      sum += fmt::format(" {} {:.3g} {}", terms[i].second < 0 ? '-' : '+', std::abs(terms[i].second), terms[i].first);
    }
    if (terms.size() > most_terms) sum += fmt::format(" and {} more", terms.size() - most_terms);
    rows.push_back({brief(value), fmt::format("{:.2g}", error), sum});
  }
  return rows;
}

void add_uncertainty(Json& json, const Fit& fitted) {
  json["standard_error"] = fitted.standard_error;
  json["explains_data"] = fitted.explains_data;
  json["rank"] = fitted.rank();
  json["undetermined"] = fitted.undetermined;
  json["determined"] = Json::array();
  for (const auto& [terms, value, error] : fitted.determined) {
    Json combination;
    for (const auto& [name, coefficient] : terms) combination["terms"][name] = coefficient;
    combination["value"] = value;
    combination["standard_error"] = error;
    json["determined"].push_back(combination);
  }
  json["covariance"]["names"] = fitted.names;
  json["covariance"]["matrix"] = fitted.covariance;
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
    add_uncertainty(json, fitted);
    json["evaluations"] = fitted.evaluations;
    json["converged"] = fitted.converged();
    json["stop"] = name_of(fitted.stop);
    json["reason"] = fitted.reason;

    const std::vector<std::string> header{"variable", "guess", "fitted", "standard error", "unit"};
    const Rows rows = variable_rows(scene, fitted);
    session.table(header, rows);
    const std::vector<std::string> combination_header{"value", "standard error", "determined only as"};
    const Rows combinations = combination_rows(fitted);
    if (!combinations.empty()) session.table(combination_header, combinations);
    show_errors(session, fitted.evaluation, recordings);
    if (is_finished(fitted.stop)) session.field("rank", fmt::format("{} of {}", fitted.rank(), fitted.names.size()));
    session.field("loss", fmt::format("{} before, {} after", brief(fitted.initial_loss), brief(fitted.loss)));
    session.field("stopped", fitted.reason);

    session.draw([&](Report& report) {
      report.add_scene(fitted.scene);
      report.add_figure("loss before", brief(fitted.initial_loss));
      report.add_figure("loss after", brief(fitted.loss));
      report.add_note(fitted.reason);
      report.add_table("Variables", header, rows);
      if (!combinations.empty()) report.add_table("Combinations", combination_header, combinations);
      report.add_array("covariance", fitted.covariance);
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
