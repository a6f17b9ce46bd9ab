// Closes the gap between a simple model of an arm and MuJoCo with a residual network, then plans through both models
// and plays the plans on MuJoCo.
#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <saltus/learn.hpp>
#include <saltus/optimize.hpp>
#include <saltus/report.hpp>

#include "mujoco_model.hpp"

namespace {

using namespace saltus;

constexpr long training_rollouts = 1000, unseen_rollouts = 100;
constexpr std::size_t joints = 2;
const std::string angles = "arm.position", speeds = "arm.velocity", torques = "arm.torque";

Array row_of(const Array& rows, std::size_t row) { return {rows[row * joints], rows[row * joints + 1]}; }
double distance(const Array& a, const Array& b) { return std::hypot(a[0] - b[0], a[1] - b[1]); }

std::vector<double> column_of(const Array& rows, std::size_t column) {
  std::vector<double> numbers;
  for (std::size_t i = column; i < rows.size(); i += joints) numbers.push_back(rows[i]);
  return numbers;
}

Values motion(const Scene& scene, const std::vector<std::string>& paths) {
  return simulate(scene, {.rows = static_cast<std::size_t>(scene.steps()) + 1, .paths = paths}).trajectory.values;
}

/// The state one step after each row of the recording.
Values single_steps(const Scene& model, const Recording& truth) {
  Values next;
  for (std::size_t row = 0; row + 1 < truth.time.size(); ++row) {
    Recording step{.time = {0, truth.time[row + 1] - truth.time[row]}};
    for (const auto& [path, rows] : truth.values) {
      step.values[path] = {{2, joints}, {&rows.data[row * joints], &rows.data[row * joints] + 2 * joints}};
    }
    const Values final = simulate(model.following(step)).final;
    for (const std::string& path : {angles, speeds}) {
      next[path].data.insert(next[path].data.end(), final.at(path).data.begin(), final.at(path).data.end());
    }
  }
  return next;
}

struct Errors {
  double angle = 0, speed = 0;    ///< Mean squares, after one step.
  std::vector<double> deviation;  ///< rad: at each time, the mean distance of the joint angles.
  double mean_deviation = 0;
};

Errors judge(const Scene& model, const std::vector<Recording>& unseen) {
  const std::size_t rows = unseen[0].time.size();
  const auto count = static_cast<double>(unseen.size()), numbers = count * static_cast<double>((rows - 1) * joints);
  Errors errors{.deviation = std::vector<double>(rows)};
  for (const Recording& truth : unseen) {
    const Values next = single_steps(model, truth);
    const Array rollout = motion(model.following(truth), {angles}).at(angles);
    for (std::size_t row = 1; row < rows; ++row) {
      const auto miss = [&](const std::string& path) {
        return distance(row_of(next.at(path), row - 1), row_of(truth.values.at(path), row));
      };
      errors.angle += std::pow(miss(angles), 2) / numbers;
      errors.speed += std::pow(miss(speeds), 2) / numbers;
      errors.deviation[row] += distance(row_of(rollout, row), row_of(truth.values.at(angles), row)) / count;
    }
  }
  for (const double deviation : errors.deviation) errors.mean_deviation += deviation / static_cast<double>(rows - 1);
  return errors;
}

struct Study {
  Report& report;
  Scene truth, simple, learned;

  void say(const std::string& line) const {
    fmt::print("{}\n", line);
    report.add_note(line);
  }

  void show_errors(const std::vector<Recording>& unseen) const {
    const Errors before = judge(simple, unseen), after = judge(learned, unseen);
    report.add_heading(fmt::format("On {} rollouts that training never saw", unseen.size()));
    const auto line = [&](const char* what, double without, double with) {
      say(fmt::format("{}: {:.3g} for the simple model, {:.3g} with the residual, which is {:.0f} times lower.", what,
                      without, with, without / with));
    };
    line("One-step MSE of the angles (rad^2)", before.angle, after.angle);
    line("One-step MSE of the speeds (rad^2/s^2)", before.speed, after.speed);
    line("Mean deviation of the angles over one second (rad)", before.mean_deviation, after.mean_deviation);
    say(fmt::format("The residual closes {:.1f}% of the gap in trajectories.",
                    100 * (1 - after.mean_deviation / before.mean_deviation)));
    report.add_plot("deviation", {.title = "Mean deviation from MuJoCo",
                                  .x_label = "time (s)",
                                  .y_label = "joint angles (rad)",
                                  .series = {{"simple", unseen[0].time, before.deviation},
                                             {"learned", unseen[0].time, after.deviation}},
                                  .log_y = true});
  }

  void show_rollout(const Recording& real) const {
    const Array plain = motion(simple.following(real), {angles}).at(angles);
    const Array corrected = motion(learned.following(real), {angles}).at(angles);
    const Array plain_steps = single_steps(simple, real).at(speeds),
                corrected_steps = single_steps(learned, real).at(speeds);
    const std::vector<double> step_times(real.time.begin() + 1, real.time.end());
    for (std::size_t joint = 0; joint < joints; ++joint) {
      const std::string name = joint == 0 ? "shoulder" : "elbow";
      report.add_plot(
          name, {.title = "The " + name + " in one unseen rollout",
                 .x_label = "time (s)",
                 .y_label = "angle (rad)",
                 .series = {{"simple", real.time, column_of(plain, joint)},
                            {"learned", real.time, column_of(corrected, joint)},
                            {"MuJoCo", real.time, column_of(real.values.at(angles), joint), Series::Style::dashed}}});
      Series given{"learned", step_times, {}, Series::Style::line, 1},
          needed{"needed", step_times, {}, Series::Style::dashed, 2};
      for (std::size_t i = joint; i < plain_steps.size(); i += joints) {
        given.y.push_back(corrected_steps[i] - plain_steps[i]);
        needed.y.push_back(real.values.at(speeds)[i + joints] - plain_steps[i]);
      }
      report.add_plot(name + "_correction", {.title = "Each step's correction of the " + name,
                                             .x_label = "time (s)",
                                             .y_label = "speed (rad/s)",
                                             .series = {given, needed}});
    }
  }

  /// Where the hand goes when MuJoCo is given a plan's torques.
  Series play(const std::string& label, const Array& plan) const {
    Scene real = truth;
    real.configure(torques, fmt::format("{{ value = [0, 0], pieces = {} }}", plan.shape[0])).set(torques, plan);
    const Array poses = motion(real, {angles}).at(angles);
    Series path{.label = label};
    for (std::size_t row = 0; row < poses.shape[0]; ++row) {
      const Array hand = motion(Scene(simple).set(angles, row_of(poses, row)), {"arm.hand.position"}).begin()->second;
      path.x.push_back(hand[0]);
      path.y.push_back(hand[1]);
    }
    return path;
  }

  void show_plans() const {
    report.add_heading("A reach, planned through each model and played on MuJoCo");
    const Array target = simple.get("reach.value");
    Plot plot{.title = "The hand on MuJoCo", .x_label = "x (m)", .y_label = "y (m)", .equal_scales = true};
    for (const auto& [name, model] : {std::pair("simple", simple), std::pair("learned", learned)}) {
      const Scene planned = optimize(model).scene;
      const Array expected = motion(planned, {"arm.hand.position"}).begin()->second;
      const Series& path = plot.series.emplace_back(play(fmt::format("{} plan", name), planned.get(torques)));
      say(fmt::format("The {} model's plan ends {:.1f} mm from the target in that model, and {:.1f} mm on MuJoCo.",
                      name, 1e3 * distance(row_of(expected, expected.shape[0] - 1), target),
                      1e3 * distance({path.x.back(), path.y.back()}, target)));
    }
    plot.series.push_back({"target", {target[0]}, {target[1]}, Series::Style::points});
    report.add_plot("reach", plot);
  }
};

void run(const std::filesystem::path& out) {
  register_mujoco_model();
  const std::filesystem::path folder = EXAMPLE_FOLDER;
  Report report(out, "From simulation to reality, with a residual network");
  Study study{report, Scene::load(folder / "truth.toml"), Scene::load(folder / "simple.toml")};

  const Collection data = collect(study.truth, {.count = training_rollouts, .seed = 1});
  const Training training = train(study.simple, data.recordings, {.iterations = 60'000});
  for (const std::string& warning : training.warnings) study.say(warning);
  study.learned = add_training(report, study.simple, training);

  const Collection unseen = collect(study.truth, {.count = unseen_rollouts, .seed = 2});
  study.show_errors(unseen.recordings);
  study.show_rollout(unseen.recordings[0]);
  study.show_plans();
  report.write();
  fmt::print("report: {}\n", (out / "report.html").string());
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) {
    std::fputs("usage: example_sim_to_real OUT\n", stderr);
    return 2;
  }
  try {
    run(words[1]);
  } catch (const saltus::Error& error) {
    fmt::print(stderr, "sim_to_real: {}\n", error.what());
    return 1;
  }
}
