// The three tasks of Zhong, Han and Brikis (2022): each contact model's gradient beside the exact one, then the throw
// and the strike optimised. `--study FOLDER` adds the rest of the paper, with plots.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "study.hpp"

namespace paper {
namespace {

/// Relative, or absolute where the exact value is zero.
double error_of(double got, double exact) { return std::abs(got - exact) / (exact == 0 ? 1.0 : std::abs(exact)); }

std::string cell(double got, double exact) {
  return fmt::format("{:.5g}{}", std::abs(got) < 1e-12 ? 0.0 : got, error_of(got, exact) > 0.02 ? " *" : "  ");
}

/// Returns the largest error of `toi`.
double show_gradients(const Task& task, Output& output) {
  Row header{"model", "loss  "};
  Row exact{"exact", cell(task.exact_loss, task.exact_loss)};
  for (const std::string& path : task.paths) header.push_back(path + "  ");
  for (const double derivative : task.exact_gradient) exact.push_back(cell(derivative, derivative));
  std::vector<Row> rows{exact};
  double worst = 0;
  for (const auto& [name, scene] : models_of(task)) {
    const saltus::Result result = saltus::gradient(scene, task.paths);
    rows.push_back({name, cell(result.loss, task.exact_loss)});
    for (std::size_t i = 0; i < task.paths.size(); ++i) {
      const double derivative = result.gradient.at(task.paths[i])[0];
      rows.back().push_back(cell(derivative, task.exact_gradient[i]));
      if (name == "toi") worst = std::max(worst, error_of(derivative, task.exact_gradient[i]));
    }
  }
  output.table(task.title + ", and its gradient", header, rows);
  return worst;
}

Row optimized(const Task& task) {
  const auto start = std::chrono::steady_clock::now();
  const saltus::Optimum optimum = saltus::optimize(task.scene);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return {task.name,
          std::to_string(optimum.variables.at(task.variable).size()),
          optimum.method,
          fmt::format("{:.6g}", optimum.initial_loss),
          fmt::format("{:.6g}", optimum.result.loss),
          fmt::format("{:.6g}", task.least_loss),
          std::to_string(optimum.evaluations),
          fmt::format("{:.3f}", time.count())};
}

void run(Output& output) {
  const std::vector<Task> all = tasks();
  double worst = 0;
  for (const Task& task : all) worst = std::max(worst, show_gradients(task, output));
  output.note(fmt::format("* is over 2% from the exact value. The largest relative error under toi: {:.1e}", worst));

  std::vector<Row> optima;
  for (const Task& task : all) {
    if (!task.variable.empty()) optima.push_back(optimized(task));
  }
  output.table("Optimised under toi, by Ceres",
               {"task", "variables", "method", "first loss", "final loss", "exact optimum", "evaluations", "seconds"},
               optima);
  if (!output.report) return;

  for (const Task& task : all) {
    output.report->add_heading(task.title);
    study_steps(task, output);
    study_stiffness(task, output);
    if (!task.variable.empty()) study_descent(task, output);
  }
  output.report->write();
}

}  // namespace
}  // namespace paper

int main(int argc, char** argv) {
  const bool study = argc == 3 && std::string(argv[1]) == "--study";
  if (argc != 1 && !study) {
    fmt::print(stderr, "usage: example_paper [--study FOLDER]\n");
    return 2;
  }
  try {
    paper::Output output;
    if (study) output.report.emplace(argv[2], "Gradients through contact: three tasks");
    paper::run(output);
    if (study) fmt::print("\nThe plots are in {}/report.html\n", argv[2]);
    return 0;
  } catch (const saltus::Error& error) {
    fmt::print(stderr, "example_paper: {}\n", error.what());
    return 1;
  }
}
