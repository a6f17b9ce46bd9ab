// The kit's checks that suit any scene.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <saltus/audit.hpp>

#include "conformance_checks.hpp"

namespace saltus::conformance {
namespace {

/// Forward mode takes a pass for every four numbers, so longer values are left to the finite differences.
constexpr std::size_t most_forward_numbers = 64;

/// Numbers between 0.5 and 1.5 with no pattern that a symmetry could cancel.
Array uneven(const Extents& shape, double phase) {
  Array numbers = Array::filled(shape, 0.0);
  for (double& number : numbers.data) number = 1.0 + 0.5 * std::sin(phase += 2.4);
  return numbers;
}

double dot(const Array& a, const Array& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

double largest(const Array& numbers) {
  double found = 0;
  for (const double number : numbers.data) found = std::max(found, std::abs(number));
  return found;
}

/// One number from a rollout, and its gradient.
class Measured {
 public:
  Measured(const Scene& scene, Measure measure) : scene_(scene), measure_(measure) {
    for (const Quantity& quantity : scene.quantities()) {
      if (quantity.role == Quantity::Role::result || element_count(quantity.shape) == 0) continue;
      // Without rolling or spinning friction the contacts have no such rows, and a law need not know them.
      const bool turns = quantity.path.ends_with(".rolling_friction") || quantity.path.ends_with(".spinning_friction");
      if (turns && scene.get(quantity.path)[0] == 0.0) continue;
      if (std::isinf(largest(scene.get(quantity.path)))) continue;  // A limit that is absent cannot be nudged.
      inputs.push_back(quantity);
      if (quantity.role != Quantity::Role::state) continue;
      Extents shape = quantity.shape;
      shape.insert(shape.begin(), 1);
      weights_.values[quantity.path] = uneven(shape, static_cast<double>(inputs.size()));
    }
    weights_.time = {scene.duration()};
    value = at(scene);
  }

  double at(const Scene& scene) const {
    const Result result = simulate(scene);
    if (measure_ == Measure::loss) return result.loss;
    double sum = 0;
    for (const auto& [path, weights] : weights_.values) sum += dot(weights, result.final.at(path));
    return sum;
  }

  Values derivatives(Mode mode, std::size_t longest = ~std::size_t{0}) const {
    std::vector<std::string> wrt;
    for (const Quantity& input : inputs) {
      if (element_count(input.shape) <= longest) wrt.push_back(input.path);
    }
    if (measure_ == Measure::loss) return gradient(scene_, wrt, {mode}).gradient;
    return pull_back(scene_, weights_, wrt, {mode}).gradient;
  }

  /// With the input moved along a direction; nothing where the scene refuses that value.
  std::optional<double> moved(const Quantity& input, const Array& direction, double distance) const {
    Array numbers = scene_.get(input.path);
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += distance * direction[i];
    try {
      return at(Scene(scene_).set(input.path, numbers));
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  std::vector<Quantity> inputs;
  double value = 0;

 private:
  Scene scene_;
  Measure measure_;
  Trajectory weights_;
};

struct Comparison {
  bool agrees = false;
  std::optional<double> contradiction;  ///< The derivative by differences. Without either, the path has a kink.
};

/// One distance may cross a step of a staircase, and another may drown in rounding: any that agrees will do.
Comparison compare(const Measured& measured, const Quantity& input, const Array& direction, double size,
                   double derivative) {
  Comparison comparison;
  for (const double share : {1e-6, 1e-8, 1e-4, 1e-2}) {
    const double distance = share * size;
    const double rounding = 1e-13 * std::abs(measured.value) / distance;
    const auto close = [&](double a, double b) { return std::abs(a - b) <= 1e-3 * std::abs(b) + rounding; };
    std::vector<double> sides;
    for (const double step : {distance, -distance}) {
      if (const auto there = measured.moved(input, direction, step)) sides.push_back((*there - measured.value) / step);
    }
    if (sides.empty()) continue;
    const double mean = 0.5 * (sides.front() + sides.back());
    if (close(derivative, mean) || close(derivative, sides.front()) || close(derivative, sides.back())) return {true};
    if (!comparison.contradiction && close(sides.front(), sides.back())) comparison.contradiction = mean;
  }
  return comparison;
}

/// The energy gained by the end, over the energy in play.
double energy_gain(const Scene& scene) {
  const Array energy = simulate(scene, {.rows = 2, .paths = {"world.energy"}}).trajectory.values.at("world.energy");
  return (energy.data.back() - energy[0]) / std::max(largest(energy), 1e-9);
}

}  // namespace

Finding check_derivatives(const std::vector<Scene>& scenes, Measure measure, const std::vector<std::string>& skipped) {
  int agreed = 0;
  int untestable = 0;
  std::vector<std::string> faults;
  for (const Scene& scene : scenes) {
    const Measured measured(scene, measure);
    const Values derivatives = measured.derivatives(Mode::reverse);
    for (const Quantity& input : measured.inputs) {
      if (std::ranges::count(skipped, input.path) > 0) continue;
      const Array direction = uneven(input.shape, 0.0);
      const double derivative = dot(derivatives.at(input.path), direction);
      const double size = largest(scene.get(input.path));
      // A default that follows other values may be no single number, and then cannot be nudged.
      const bool settable = input.given || measured.moved(input, direction, 0.0) == measured.value;
      const Comparison found =
          settable ? compare(measured, input, direction, size > 0.0 ? size : 1.0, derivative) : Comparison{};
      agreed += found.agrees ? 1 : 0;
      untestable += found.agrees || found.contradiction ? 0 : 1;
      if (!found.agrees && found.contradiction) {
        faults.push_back(
            fmt::format("{} ({:.6g}, by differences {:.6g})", input.path, derivative, *found.contradiction));
      }
    }
  }
  if (faults.empty()) {
    const std::string rest = untestable > 0 ? fmt::format("; {} could not be compared", untestable) : "";
    return {agreed > 0, fmt::format("{} derivatives match finite differences{}", agreed, rest)};
  }
  const std::size_t count = faults.size();
  faults.resize(std::min<std::size_t>(count, 4));
  return {false, fmt::format("{} wrong, such as {}; look for a value() in a computation, or work skipped at zero",
                             count, fmt::join(faults, ", "))};
}

Finding check_modes(const std::vector<Scene>& scenes, Measure measure) {
  double worst = 0;
  std::string worst_path;
  for (const Scene& scene : scenes) {
    const Measured measured(scene, measure);
    const Values reverse = measured.derivatives(Mode::reverse, most_forward_numbers);
    double scale = 1e-300;
    for (const auto& [path, derivative] : reverse) scale = std::max(scale, largest(derivative));
    for (auto& [path, derivative] : measured.derivatives(Mode::forward, most_forward_numbers)) {
      for (std::size_t i = 0; i < derivative.size(); ++i) derivative[i] -= reverse.at(path)[i];
      const double error = largest(derivative) / std::max(largest(reverse.at(path)), 1e-3 * scale);
      if (error > worst) std::tie(worst, worst_path) = std::tie(error, path);
    }
  }
  if (worst <= 1e-4) return {true, fmt::format("forward and reverse mode differ by {:.1e}", worst)};
  return {false, fmt::format("forward and reverse mode differ by {:.1e} in {}; put close decisions through the event "
                             "log, and test a kernel's transpose",
                             worst, worst_path)};
}

Finding check_determinism(const std::vector<Scene>& scenes) {
  std::vector<Result> first;
  for (const Scene& scene : scenes) first.push_back(simulate(scene));
  for (std::size_t i = 0; i < scenes.size(); ++i) {
    const Result again = simulate(scenes[i]);
    if (again.final != first[i].final || again.loss != first[i].loss) {
      return {false, "a second run differs; keep nothing in a member or a global from one step to the next"};
    }
  }
  return {true, "a second run is the same, bit for bit"};
}

Finding check_energy(const std::vector<Scene>& scenes) {
  double worst = 0;
  for (const Scene& scene : scenes) {
    const double gain = energy_gain(scene);
    worst = std::max(worst, gain);
    if (gain <= 1e-6) continue;
    const double finer = energy_gain(Scene(scene).configure("world.steps", std::to_string(16 * scene.steps())));
    if (finer > std::max(gain / 3.0, 1e-4)) {
      return {false,
              fmt::format("it adds {:.3g}% of the energy, and {:.3g}% at 16 times the steps", 100 * gain, 100 * finer)};
    }
  }
  if (worst <= 1e-6) return {true, "it adds none"};
  return {true, fmt::format("it adds up to {:.1e} of the energy, but only through the step's error", worst)};
}

Finding check_audit(const Scene& scene, const std::vector<std::string>& wrt) {
  const Audit found = audit(scene, wrt);
  const auto is_caveat = [](const std::string& warning) { return warning.starts_with("gradients through "); };
  const bool warns = std::ranges::any_of(found.result.warnings, is_caveat);
  std::vector<PathAudit> paths = found.paths;  // The wrong ones go last, next to the remark on them.
  std::stable_partition(paths.begin(), paths.end(),
                        [](const PathAudit& path) { return path.verdict != Verdict::wrong; });
  std::vector<std::string> verdicts;
  bool wrong = false;
  for (const PathAudit& path : paths) {
    verdicts.push_back(fmt::format("{} is {}", path.path, verdict_name(path.verdict)));
    wrong = wrong || path.verdict == Verdict::wrong;
  }
  const char* remark = !wrong ? "" : warns ? ", as its gradient_caveat() warns" : ", with no gradient_caveat()";
  return {!wrong || warns, fmt::format("{}{}", fmt::join(verdicts, ", "), remark)};
}

}  // namespace saltus::conformance
