#include "judge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <saltus/simulate.hpp>
#include <saltus/threads.hpp>

namespace granular {
namespace {

using namespace saltus;

constexpr std::size_t judged_frames = 100, start = given_frames - 1;

double frame_time(const Scene& scene) { return scene.duration() / static_cast<double>(scene.steps()); }
double square(double x) { return x * x; }

/// x(frame, number), of positions [frame][grain][axis].
auto reader(const Array& positions) {
  return [&positions, size = positions.size() / positions.shape[0]](std::size_t frame, std::size_t number) {
    return positions[frame * size + number];
  };
}

Scene lasting(const Scene& network, std::size_t frames) {
  const double duration = static_cast<double>(frames) * frame_time(network);
  return Scene(network).configure("world",
                                  fmt::format("{{ gravity = [{}], duration = {}, steps = {} }}",
                                              fmt::join(network.get("world.gravity").data, ", "), duration, frames));
}

/// Sets the state that says what the last six frames were.
Scene starting_at(Scene scene, const Recording& truth, std::size_t frame) {
  const auto x = reader(truth.values.at("sand.position"));
  const double dt = frame_time(scene);
  const Array gravity = scene.get("world.gravity");
  Array position = scene.get("sand.position"), velocity = position, past = scene.get("sand.past_acceleration");
  for (std::size_t i = 0; i < position.size(); ++i) {
    position[i] = x(frame, i);
    velocity[i] = (1.5 * x(frame, i) - 2 * x(frame - 1, i) + 0.5 * x(frame - 2, i)) / dt;
    for (std::size_t ago = 0; ago < past.shape[0]; ++ago) {
      const std::size_t k = frame - ago;
      past[ago * position.size() + i] = (x(k, i) - 2 * x(k - 1, i) + x(k - 2, i)) / (dt * dt) - gravity[i % 2];
    }
  }
  return scene.set("sand.position", position).set("sand.velocity", velocity).set("sand.past_acceleration", past);
}

void judge_steps(const Scene& one_frame, const Recording& truth, Errors& errors) {
  const auto x = reader(truth.values.at("sand.position"));
  const std::size_t end = truth.time.size() - 1;
  for (std::size_t frame = start; frame < end; ++frame) {
    const Array next = simulate(starting_at(one_frame, truth, frame)).final.at("sand.position");
    const auto count = static_cast<double>((end - start) * next.size());
    for (std::size_t i = 0; i < next.size(); ++i) {
      errors.step += square(next[i] - x(frame + 1, i)) / count;
      errors.step_unaccelerated += square(2 * x(frame, i) - x(frame - 1, i) - x(frame + 1, i)) / count;
    }
  }
}

void judge_rollout(const Scene& network, const Recording& truth, Errors& errors) {
  const Array rollout = roll_out(network, truth, start, truth.time.size() - given_frames);
  const auto x = reader(truth.values.at("sand.position")), predicted = reader(rollout);
  const Array gravity = network.get("world.gravity"), walls = network.get("sand.bounds");
  const std::size_t size = rollout.size() / rollout.shape[0];
  const auto count = static_cast<double>(judged_frames * size);
  for (std::size_t frame = 1; frame <= judged_frames; ++frame) {
    const auto k = static_cast<double>(frame);
    for (std::size_t i = 0; i < size; ++i) {
      const double fall = gravity[i % 2] * square(frame_time(network)) * k * (k + 1) / 2;
      const double flown = x(start, i) + k * (x(start, i) - x(start - 1, i)) + fall;
      errors.rollout += square(predicted(frame, i) - x(start + frame, i)) / count;
      errors.rollout_free_flight += square(flown - x(start + frame, i)) / count;
      errors.rollout_standing += square(x(start, i) - x(start + frame, i)) / count;
    }
  }
  std::size_t inside = 0;
  for (std::size_t i = 0; i < rollout.size(); i += 2) {
    inside +=
        rollout[i] >= walls[0] && rollout[i] <= walls[1] && rollout[i + 1] >= walls[2] && rollout[i + 1] <= walls[3];
  }
  errors.share_inside = 2 * static_cast<double>(inside) / static_cast<double>(rollout.size());
}

}  // namespace

Array roll_out(const Scene& network, const Recording& truth, std::size_t frame, std::size_t frames) {
  const Scene scene = starting_at(lasting(network, frames), truth, frame);
  return simulate(scene, {.rows = frames + 1, .paths = {"sand.position"}}).trajectory.values.at("sand.position");
}

Errors judge(const Scene& network, const std::vector<Recording>& truth) {
  const Scene one_frame = lasting(network, 1);
  std::vector<Errors> each(truth.size());
  parallel_for(truth.size(), [&](std::size_t k) {
    judge_steps(one_frame, truth[k], each[k]);
    judge_rollout(network, truth[k], each[k]);
  });
  Errors mean;
  for (const auto member : {&Errors::step, &Errors::step_unaccelerated, &Errors::rollout, &Errors::rollout_free_flight,
                            &Errors::rollout_standing, &Errors::share_inside}) {
    for (const Errors& errors : each) mean.*member += errors.*member / static_cast<double>(each.size());
  }
  return mean;
}

Plot snapshots(const Scene& network, const Recording& truth, std::string title) {
  const std::size_t frames = truth.time.size() - given_frames;
  const Array rollout = roll_out(network, truth, start, frames), walls = network.get("sand.bounds");
  const auto x = reader(truth.values.at("sand.position")), predicted = reader(rollout);
  Plot plot{
      .title = std::move(title), .x_label = "x (m)", .y_label = "y (m), later frames lower", .equal_scales = true};
  Series actual{.label = "true grains", .style = Series::Style::points};
  Series learned{.label = "network", .style = Series::Style::points};
  Series box;
  const double width = walls[1] - walls[0], height = 0.7;
  double floor = 0;
  for (const std::size_t frame : {frames, frames / 2, frames / 4, std::size_t{0}}) {
    for (std::size_t i = 0; i < rollout.size() / rollout.shape[0]; i += 2) {
      actual.x.push_back(x(start + frame, i));
      actual.y.push_back(floor + x(start + frame, i + 1));
      learned.x.push_back(1.1 * width + predicted(frame, i));
      learned.y.push_back(floor + predicted(frame, i + 1));
    }
    for (const double left : {walls[0], walls[0] + 1.1 * width}) {
      box.x.insert(box.x.end(), {left, left, left + width, left + width, NAN});
      box.y.insert(box.y.end(), {floor + 0.8 * height, floor, floor, floor + 0.8 * height, NAN});
    }
    floor += height;
  }
  plot.series = {actual, learned, box};
  return plot;
}

}  // namespace granular
