// Teaches a graph network to move grains, judges it on throws that it never saw, and aims a throw through it.
//
//   example_granular train OUT      collects, trains, and judges the new weights
//   example_granular shipped OUT    judges the weights beside this file
//   example_granular ablation OUT   trains briefly, with one setting changed at a time
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <saltus/learn.hpp>
#include <saltus/optimize.hpp>

#include "judge.hpp"

namespace granular {
namespace {

using namespace saltus;
using Rows = std::vector<std::vector<std::string>>;

constexpr long training_throws = 300, unseen_throws = 20;
constexpr std::uint64_t training_seed = 1, unseen_seed = 2;

Scene load(const char* name, const std::vector<std::string>& overrides = {}) {
  return Scene::load(std::filesystem::path(EXAMPLE_FOLDER) / name, {.overrides = overrides});
}

void show(Report& report, const std::string& title, const std::vector<std::string>& header, const Rows& rows) {
  fmt::print("\n{}\n{:<16}\n", title, fmt::join(header, " "));
  for (const auto& row : rows) fmt::print("{:<16}\n", fmt::join(row, " "));
  report.add_table(title, header, rows);
}

Training teach(const Scene& network, const Collection& data, long iterations, std::filesystem::path checkpoint = {}) {
  TrainOptions options{.iterations = iterations, .batch = 4, .rate = 2e-3, .final_rate = 2e-5, .checks = 20};
  options.checkpoint = std::move(checkpoint);
  options.monitor.progress = [](const Progress& now) {
    if (now.done % 2000 != 0) return;
    fmt::print(stderr, "iteration {} of {}, validation loss {:.4f}\n", now.done, now.total, *now.loss);
  };
  return train(network, data.recordings, options);
}

const std::vector<std::string> error_header{
    "", "one step", "no acceleration", "100 frames", "free flight", "standing still", "in the box"};

std::vector<std::string> error_row(std::string label, const Errors& errors) {
  std::vector<std::string> row{std::move(label)};
  for (const double error :
       {errors.step, errors.step_unaccelerated, errors.rollout, errors.rollout_free_flight, errors.rollout_standing}) {
    row.push_back(fmt::format("{:.2e}", error));
  }
  row.push_back(fmt::format("{:.2f}%", 100 * errors.share_inside));
  return row;
}

/// Four piles' worth of grains, 15 wide and 8 high, in a box twice as wide.
void enlarge(Scene& grains, Scene& network) {
  std::vector<std::string> positions;
  for (int k = 0; k < 120; ++k) {
    const int column = k % 15, row = k / 15;
    positions.push_back(fmt::format("[{}, {}]", 0.9 + 0.044 * column, 0.03 + 0.044 * row));
    grains.configure(fmt::format("body.g{}", k),
                     fmt::format("{{ shape = 'sphere', radius = 0.02, mass = 0.05, inertia = 1e3, position = {} }}",
                                 positions.back()));
  }
  grains.configure("right.point", "[2.4, 0]");
  network.configure("sand.position", fmt::format("[{}]", fmt::join(positions, ", ")));
  network.configure("sand.bounds", "[[0, 2.4], [0, 0.8]]");
}

void compare(Report& report, Scene grains, Scene network) {
  network.configure("sand.launch", "[0, 0]");
  Rows rows;
  const auto add = [&](const std::string& stem, long throws) {
    const Collection unseen = collect(grains, {.count = throws, .seed = unseen_seed});
    const std::string label = fmt::format("{} grains", network.get("sand.position").shape[0]);
    rows.push_back(error_row(label, judge(network, unseen.recordings)));
    report.add_plot(stem, snapshots(network, unseen.recordings[0], "An unseen throw of " + label));
  };
  add("rollout", unseen_throws);
  enlarge(grains, network);
  add("larger", unseen_throws / 4);
  show(report, "Mean squared error of position (m^2), on unseen throws", error_header, rows);
}

double true_landing(Scene grains, const Array& launch, std::size_t count) {
  for (std::size_t k = 0; k < count; ++k) grains.set(fmt::format("g{}.velocity", k), launch);
  const Values final = simulate(grains).final;
  double sum = 0;
  for (std::size_t k = 0; k < count; ++k) sum += final.at(fmt::format("g{}.position", k))[0];
  return sum / static_cast<double>(count);
}

void aim(Report& report, const Scene& grains, const Scene& network) {
  const auto row = [&](const char* label, const Scene& scene) -> std::vector<std::string> {
    const Array launch = scene.get("sand.launch");
    return {label, fmt::format("{:.3f}", launch[0]),
            fmt::format("{:.3f}", simulate(scene).final.at("sand.center_of_mass")[0]),
            fmt::format("{:.3f}", true_landing(grains, launch, scene.get("sand.position").shape[0]))};
  };
  show(report, fmt::format("The throw that lands the pile's centre at x = {} m", network.get("landing.value")[0]),
       {"", "speed (m/s)", "network (m)", "true grains (m)"},
       {row("first guess", network), row("optimised", optimize(network).scene)});
}

void ablate(Report& report, const Scene& grains) {
  const Collection data = collect(grains, {.count = training_throws, .seed = training_seed});
  const Collection unseen = collect(grains, {.count = unseen_throws, .seed = unseen_seed});
  Rows rows;
  for (const std::string change :
       {"blocks=3", "blocks=1", "blocks=6", "radius=0.045", "radius=0.09", "noise=0", "noise=5e-4"}) {
    const Scene network = load("network.toml", {"sand." + change});
    const Scene trained = with_weights(network, teach(network, data, 10'000), report.file(change + ".safetensors"));
    rows.push_back(error_row(change, judge(trained, unseen.recordings)));
  }
  show(report, "Mean squared error of position (m^2), after short runs", error_header, rows);
}

void run(const std::string& job, const std::filesystem::path& out) {
  Report report(out, "A graph network learns to move grains");
  const Scene grains = load("grains.toml");
  if (job == "ablation") {
    ablate(report, grains);
  } else {
    std::vector<std::string> overrides;
    if (job == "train") {
      const Scene untrained = load("network.toml");
      const Collection data = collect(grains, {.count = training_throws, .seed = training_seed});
      add_training(report, untrained, teach(untrained, data, 60'000, out / "training.checkpoint"));
      report.write();
      overrides.push_back("sand.weights=" + std::filesystem::absolute(out / "weights.safetensors").string());
    }
    const Scene network = load("throw.toml", overrides);
    compare(report, grains, network);
    aim(report, grains, network);
  }
  report.write();
  fmt::print("\nreport: {}\n", (out / "report.html").string());
}

}  // namespace
}  // namespace granular

int main(int count, char** words) {
  const std::string job = count == 3 ? words[1] : "";
  if (job != "train" && job != "shipped" && job != "ablation") {
    std::fputs("usage: example_granular train|shipped|ablation OUT\n", stderr);
    return 2;
  }
  try {
    granular::run(job, words[2]);
  } catch (const saltus::Error& error) {
    fmt::print(stderr, "granular: {}\n", error.what());
    return 1;
  }
}
