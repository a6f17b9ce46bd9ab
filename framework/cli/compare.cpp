#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <saltus/compare.hpp>

#include "audit_text.hpp"
#include "formats/abridged.hpp"
#include "scene/defaults.hpp"
#include "search.hpp"

namespace saltus::cli {
namespace {

/// PATH=A,B,C or PATH=[A, B, C]. A value may itself be a list.
void parse_sweep(const std::string& text, CompareOptions& options) {
  const std::size_t equals = text.find('=');
  std::string list = equals == std::string::npos ? "" : text.substr(equals + 1);
  std::erase(list, ' ');
  if (list.starts_with('[') && list.ends_with(']') &&
      (list.starts_with("[[") || list.find('[', 1) == std::string::npos)) {
    list = list.substr(1, list.size() - 2);
  }
  options.sweep_path = text.substr(0, equals);
  options.sweep_values.assign(1, "");
  int depth = 0;
  for (const char c : list) {
    depth += c == '[' ? 1 : c == ']' ? -1 : 0;
    if (c == ',' && depth == 0) {
      options.sweep_values.emplace_back();
    } else {
      options.sweep_values.back() += c;
    }
  }
  if (std::count(options.sweep_values.begin(), options.sweep_values.end(), "") > 0) {
    throw InputError("--sweep takes PATH=VALUES, as in world.steps=100,1000,10000");
  }
}

/// Empty unless all are numbers.
std::vector<double> numbers_of(const std::vector<std::string>& values) {
  std::vector<double> numbers(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const char* end = values[i].data() + values[i].size();
    if (std::from_chars(values[i].data(), end, numbers[i]).ptr != end) return {};
  }
  return numbers;
}

Json model_json(const ComparedModel& model) {
  if (!model.failure.empty()) return Json{{"failure", model.failure}};
  Json json = to_json(model.audit);
  json["distance"] = model.distance;
  json["seconds"] = model.seconds;
  json["warnings"] = model.audit.result.warnings;
  for (const double error : model.sweep_errors) json["sweep_errors"].push_back(error);
  if (const std::optional<Optimum>& optimum = model.optimum) {
    json["optimize"] = Json{{"loss", optimum->result.loss},
                            {"replayed_loss", model.replayed_loss},
                            {"curve", Array(Extents{optimum->curve.size()}, optimum->curve)}};
    add_search(json["optimize"], *optimum);
  }
  return json;
}

class CompareCommand : public Command {
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.wrt();
    arguments.add("--sweep", &sweep_,
                  "PATH=VALUES: each gradient's error against a setting, as in world.steps=100,1000");
    arguments.add("--optimize", &options_.optimize,
                  "Also optimize under each model, and replay each solution under toi");
    declare_reference_steps(arguments, options_.reference_steps);
  }

  int run(Session& session) override {
    if (!sweep_.empty()) parse_sweep(sweep_, options_);
    const Scene& scene = session.scene();
    session.reserve();
    options_.seed = session.arguments().seed;
    options_.monitor.progress = [&](const Progress& now) { session.progress(now.stage); };
    const Comparison comparison = session.timed([&] { return compare(scene, session.wrt(), options_); });
    models_ = &comparison.models;

    session.warn(comparison.warnings);
    for (const ComparedModel& model : comparison.models) {
      session.json()["models"][model.name] = model_json(model);
      if (!model.failure.empty()) session.warn(model.name + " failed: " + model.failure);
    }
    show_gradients(session);
    if (!sweep_.empty()) show_sweep(session);
    if (options_.optimize) show_optima(session);
    const auto succeeded = [](const ComparedModel& model) { return model.failure.empty(); };
    session.draw([&](Report& report) {
      if (!succeeded(comparison.models[0])) return;
      report.add_heading(fmt::format("The scene under {}", default_contact));
      report.add_motion(Scene(scene).configure("contact.type", default_contact));
    });
    return std::ranges::any_of(comparison.models, succeeded) ? 0 : 1;
  }

  void show(Session& session, const std::string& title, const std::vector<std::string>& header, const Rows& rows) {
    session.table(header, rows);
    session.draw([&](Report& report) { report.add_table(title, header, rows); });
  }

  void show_gradients(Session& session) {
    Rows rows;
    for (const ComparedModel& model : *models_) {
      if (!model.failure.empty()) rows.push_back({model.name, "", "", "", "", "failed", "", ""});
      for (const PathAudit& path : model.audit.paths) {
        const bool first = &path == model.audit.paths.data();
        rows.push_back({first ? model.name : "", first ? brief(model.audit.result.loss) : "", path.path,
                        gradient_text(path.gradient), error_text(path), verdict_text(path),
                        first ? percent(model.distance) : "",
                        first ? fmt::format("{:.3g} ms", 1e3 * model.seconds) : ""});
      }
    }
    show(session, "Gradients", {"model", "loss", "path", "gradient", "error", "verdict", "from toi", "time"}, rows);
    for (const ComparedModel& model : *models_) {
      const long count = model.audit.result.approximate_steps;
      if (count > 0) session.field("approximate steps under " + model.name, std::to_string(count));
    }
  }

  void show_sweep(Session& session) {
    const std::vector<std::string>& values = options_.sweep_values;
    const std::vector<double> x = numbers_of(values);
    session.json()["sweep"] =
        Json{{"path", options_.sweep_path}, {"values", x.empty() ? Json(values) : Json(Array(Extents{x.size()}, x))}};
    std::vector<std::string> header{"error at " + options_.sweep_path};
    header.insert(header.end(), values.begin(), values.end());
    const auto [lowest, highest] = std::minmax_element(x.begin(), x.end());
    Plot plot{.title = "The gradient's error",
              .x_label = options_.sweep_path + (x.empty() ? ", in the order given" : ""),
              .y_label = "relative error (at least 1e-6)",
              .log_x = !x.empty() && *lowest > 0 && *highest >= 10 * *lowest,
              .log_y = true};
    Rows rows;
    for (const ComparedModel& model : *models_) {
      if (!model.failure.empty()) continue;
      rows.push_back({model.name});
      Series& series = plot.series.emplace_back(Series{model.name, x, {}, Series::Style::line_and_points});
      for (const double error : model.sweep_errors) {
        rows.back().push_back(percent(error));
        series.y.push_back(error < 1e-6 ? 1e-6 : error);
      }
    }
    show(session, "Sweep", header, rows);
    session.draw([&](Report& report) { report.add_plot("sweep", plot); });
  }

  void show_optima(Session& session) {
    Rows rows;
    Plot curves{.title = "Loss under each model", .x_label = "iteration", .y_label = "loss", .log_y = true};
    std::map<std::string, Plot> solutions;
    for (const ComparedModel& model : *models_) {
      if (!model.optimum) continue;
      const Optimum& optimum = *model.optimum;
      std::vector<std::string> solution;
      for (const auto& [path, value] : optimum.variables) {
        solution.push_back(gradient_text(value));
        if (value.size() > 12) add_solution(solutions, model.name, path, value);
      }
      rows.push_back({model.name, brief(optimum.result.loss), brief(model.replayed_loss),
                      std::to_string(optimum.evaluations), fmt::format("{}", fmt::join(solution, "; "))});
      curves.series.push_back({model.name, {}, optimum.curve});
      curves.log_y = curves.log_y && optimum.result.loss >= 0;
    }
    show(session, "Solutions", {"model", "best loss", "replayed under toi", "evaluations", "solution"}, rows);
    session.draw([&](Report& report) {
      report.add_plot("losses", curves);
      for (const auto& [name, plot] : solutions) report.add_plot("solution." + name, plot);
      for (const ComparedModel& model : *models_) {
        if (!model.optimum) continue;
        for (const auto& [path, value] : model.optimum->variables)
          report.add_array(fmt::format("solution.{}.{}", model.name, path), value);
      }
    });
  }

  /// One plot for each column of a signal, with a line for each model.
  static void add_solution(std::map<std::string, Plot>& plots, const std::string& model, const std::string& path,
                           const Array& value) {
    const std::size_t width = value.size() / value.shape[0];
    for (std::size_t index = 0; index < std::min<std::size_t>(width, 3); ++index) {
      const std::string name = width == 1 ? path : fmt::format("{}.{}", path, index);
      Plot& plot =
          plots.try_emplace(name, Plot{"Solution: " + path, "row", width == 1 ? path : fmt::format("column {}", index)})
              .first->second;
      plot.series.push_back({.label = model, .y = column(value, index)});
    }
  }

  std::string sweep_;
  CompareOptions options_;
  const std::vector<ComparedModel>* models_ = nullptr;
};

const Registration<CompareCommand> registration("compare", "Audit a scene under every contact model, side by side");

}  // namespace
}  // namespace saltus::cli
