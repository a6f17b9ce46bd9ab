#include "study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace paper {
namespace {

using saltus::Array;
using saltus::Plot;
using saltus::Scene;
using saltus::Series;

constexpr int descent_steps = 1000;
constexpr double rounding = 1e-12;  // Smaller errors are drawn as this.

/// Over all the task's paths, relative to the exact gradient's length.
double gradient_error(const Task& task, const saltus::Result& result) {
  double error = 0;
  double length = 0;
  for (std::size_t i = 0; i < task.paths.size(); ++i) {
    error = std::hypot(error, result.gradient.at(task.paths[i])[0] - task.exact_gradient[i]);
    length = std::hypot(length, task.exact_gradient[i]);
  }
  return error / length;
}

void add_point(Series& series, double x, double error) {
  series.x.push_back(x);
  series.y.push_back(std::max(error, rounding));
}

/// Lines that lie on each other would hide all but the last, so they become one with all their names.
Plot merged(Plot plot) {
  std::vector<Series> distinct;
  for (const Series& series : plot.series) {
    const auto coincides = [&](const Series& other) {
      return std::equal(series.y.begin(), series.y.end(), other.y.begin(), other.y.end(),
                        [](double a, double b) { return !(std::abs(a - b) > 1e-3 * std::abs(a) + 1e-9); });
    };
    const auto twin = std::find_if(distinct.begin(), distinct.end(), coincides);
    if (twin == distinct.end()) {
      distinct.push_back(series);
    } else {
      twin->label += ", " + series.label;
    }
  }
  plot.series = distinct;
  return plot;
}

/// The mean of each ten steps, since the compliant model's cosine swings from one step to the next.
Series by_tens(const std::string& label, const std::vector<double>& values) {
  Series series{label};
  for (std::size_t first = 0; first + 10 <= values.size(); first += 10) {
    series.x.push_back(static_cast<double>(first) + 4.5);
    series.y.push_back(std::accumulate(values.data() + first, values.data() + first + 10, 0.0) / 10);
  }
  return series;
}

double dot(const Array& a, const Array& b) {
  return std::inner_product(a.data.begin(), a.data.end(), b.data.begin(), 0.0);
}

struct Descent {
  Array solution;
  std::vector<double> losses;
  std::vector<double> cosines;  ///< With the true gradient, while that is not next to zero.
};

/// Plain gradient descent, as the paper does it. `toi` gives the true gradient at each point.
Descent descend(const Task& task, Scene scene) {
  const std::string& path = task.variable;
  Scene truth = task.scene;
  Descent descent{scene.get(path)};
  double first_length = 0;
  for (int step = 0;; ++step) {
    const saltus::Result result = saltus::gradient(scene.set(path, descent.solution), {path});
    descent.losses.push_back(result.loss);
    if (step == descent_steps) return descent;
    const Array& reported = result.gradient.at(path);
    const Array exact = saltus::gradient(truth.set(path, descent.solution), {path}).gradient.at(path);
    const double length = std::sqrt(dot(exact, exact));
    if (step == 0) first_length = length;
    descent.cosines.push_back(
        length > 1e-6 * first_length ? dot(reported, exact) / std::sqrt(dot(reported, reported)) / length : NAN);
    for (std::size_t i = 0; i < reported.size(); ++i) descent.solution[i] -= task.rate * reported[i];
  }
}

/// The strike's force along x against time.
Series control(const std::string& label, const Array& force) {
  Series series{label};
  for (std::size_t row = 0; row < force.shape[0]; ++row) {
    series.x.push_back((static_cast<double>(row) + 0.5) / static_cast<double>(force.shape[0]));
    series.y.push_back(force[2 * row]);
  }
  return series;
}

void add_controls(const std::string& stem, Plot plot, Output& output) {
  const BestStrike best = best_strike();
  Series optimal{"optimal", plot.series[0].x, {}, Series::Style::dashed};
  for (const double time : optimal.x) optimal.y.push_back(best.force(time));
  plot.series.push_back(optimal);
  output.report->add_plot(stem, merged(plot));
}

}  // namespace

std::vector<saltus::ContactChoice> models_of(const Task& task) {
  const std::set<std::string> compared{"toi",    "toi+convex", "toi+impulse", "compliant",
                                       "convex", "impulse",    "lcp",         "pbd"};
  std::vector<saltus::ContactChoice> choices = saltus::contact_choices(task.scene);
  std::erase_if(choices, [&](const saltus::ContactChoice& choice) { return !compared.contains(choice.name); });
  return choices;
}

void study_steps(const Task& task, Output& output) {
  Plot gradients{task.name + ": the gradient's error", "steps", "relative error", {}, true, true};
  Plot losses{task.name + ": the loss's error", "steps", "relative error", {}, true, true};
  // Multiples, so that each piece of a force keeps its length.
  const std::vector<long> factors{1, 3, 7, 19, 47, 101, 301};
  std::vector<Row> rows;
  for (auto& [name, scene] : models_of(task)) {
    Series gradient{name, {}, {}, Series::Style::line_and_points};
    Series loss = gradient;
    for (const long factor : factors) {
      const long steps = factor * task.scene.steps();
      const saltus::Result result = saltus::gradient(scene.configure("world.steps", std::to_string(steps)), task.paths);
      add_point(gradient, static_cast<double>(steps), gradient_error(task, result));
      add_point(loss, static_cast<double>(steps), std::abs(result.loss / task.exact_loss - 1));
    }
    rows.push_back({name});
    for (const double error : {loss.y.front(), loss.y.back(), gradient.y.front(), gradient.y.back()}) {
      rows.back().push_back(error > rounding ? fmt::format("{:.2g}", error) : "<1e-12");
    }
    gradients.series.push_back(gradient);
    losses.series.push_back(loss);
  }
  const long few = task.scene.steps();
  const long many = few * factors.back();
  output.table(fmt::format("The {}: relative errors as the step shrinks", task.name),
               {"model", fmt::format("loss, {} steps", few), fmt::format("loss, {}", many),
                fmt::format("gradient, {}", few), fmt::format("gradient, {}", many)},
               rows);
  output.report->add_plot(task.name + ".steps.loss", merged(losses));
  output.report->add_plot(task.name + ".steps.gradient", merged(gradients));
}

void study_stiffness(const Task& task, Output& output) {
  Plot plot{task.name + ": the compliant model's gradient", "stiffness (N/m)", "relative error", {}, true, true};
  Row header{"steps"};
  std::vector<Row> rows;
  for (const long factor : {1, 100}) {
    const std::string steps = std::to_string(factor * task.scene.steps());
    Scene scene = task.scene;
    scene.configure("contact.type", "compliant").configure("world.steps", steps);
    Series& series = plot.series.emplace_back(Series{steps + " steps", {}, {}, Series::Style::line_and_points});
    rows.push_back({steps});
    for (int power = 3; power <= 8; ++power) {
      if (factor == 1) header.push_back(fmt::format("1e{}", power));
      const double stiffness = std::pow(10.0, power);
      add_point(
          series, stiffness,
          gradient_error(task, saltus::gradient(scene.set("contact.compliant.stiffness", stiffness), task.paths)));
      rows.back().push_back(fmt::format("{:.2g}", series.y.back()));
    }
  }
  output.table(fmt::format("The {}: the compliant gradient's relative error, by stiffness in N/m", task.name), header,
               rows);
  output.report->add_plot(task.name + ".stiffness", plot);
}

void study_descent(const Task& task, Output& output) {
  const auto replayed = [&](const Array& value) {
    return saltus::simulate(Scene(task.scene).set(task.variable, value)).loss;
  };
  Plot losses{task.name + ": gradient descent", "step", "loss", {}, false, task.least_loss == 0};
  Plot cosines{task.name + ": the cosine with the true gradient", "step", "cosine, the mean of ten steps"};
  Plot descent_controls{"The force that gradient descent learns", "time (s)", "force along x (N)"};
  Plot ceres_controls{"The force that Ceres learns", "time (s)", "force along x (N)"};
  std::vector<Row> rows;
  for (const auto& [name, scene] : models_of(task)) {
    const Descent descent = descend(task, scene);
    const saltus::Optimum optimum = saltus::optimize(scene);
    const Array& solution = optimum.variables.at(task.variable);
    const auto turn =
        std::find_if(descent.cosines.begin(), descent.cosines.end(), [](double cosine) { return cosine <= 0; });
    rows.push_back({name, fmt::format("{:.3f}", descent.cosines[0]),
                    turn == descent.cosines.end() ? "never" : std::to_string(turn - descent.cosines.begin()),
                    fmt::format("{:.6g}", descent.losses.back()), fmt::format("{:.6g}", replayed(descent.solution)),
                    fmt::format("{:.6g}", optimum.result.loss), fmt::format("{:.6g}", replayed(solution)),
                    std::to_string(optimum.evaluations)});
    if (name.find('+') != std::string::npos) continue;  // Their lines would lie on that of `toi`.
    losses.series.push_back({name, {}, descent.losses});
    cosines.series.push_back(by_tens(name, descent.cosines));
    if (solution.shape.size() < 2) continue;
    descent_controls.series.push_back(control(name, descent.solution));
    ceres_controls.series.push_back(control(name, solution));
  }
  output.table(fmt::format("The {}: {} steps of gradient descent at the rate {}, and Ceres. The least loss is {:.6g}",
                           task.name, descent_steps, task.rate, task.least_loss),
               {"model", "first cosine", "cosine <= 0 at", "descent", "under toi", "Ceres", "under toi", "evaluations"},
               rows);
  output.report->add_plot(task.name + ".descent", merged(losses));
  output.report->add_plot(task.name + ".cosine", merged(cosines));
  if (ceres_controls.series.empty()) return;
  add_controls(task.name + ".force.descent", descent_controls, output);
  add_controls(task.name + ".force.ceres", ceres_controls, output);
}

}  // namespace paper
