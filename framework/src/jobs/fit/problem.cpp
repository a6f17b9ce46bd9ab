#include "jobs/fit/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/abridged.hpp"
#include "formats/recording/handling.hpp"
#include "jobs/fit/median.hpp"
#include "jobs/fit/noise.hpp"
#include "jobs/fit/priors.hpp"
#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

constexpr std::size_t most_numbers = 256;

/// Every recording must give the tracking losses something to compare, and set no signal that is a variable.
void check_suits(const Scene& scene, const Recording& recording, const std::vector<std::string>& variables) {
  const std::vector<TrackedPath> compared = tracked_paths(scene);
  bool tracked = false;
  for (const auto& entry : recording.values) {
    tracked = tracked || std::ranges::count(compared, entry.first, &TrackedPath::whole_path) > 0;
    for (const std::string& path : variables) {
      if (whole_path(scene, path) == entry.first && scene.describe(entry.first).role == Quantity::Role::signal) {
        throw InputError(
            fmt::format("it sets the signal {}, so that cannot be fitted; remove the one or the other", entry.first));
      }
    }
  }
  if (!tracked) throw InputError("it has no column for the `of` of any tracking loss, so there is nothing to compare");
}

/// Names a loss beside the tracking ones that is no sum of squares.
void check_squares(const FitProblem& problem) {
  const std::vector<std::string> others = loss_names(problem.scene, false);
  for (const std::string& name : others) {
    std::vector<std::string> rest = others;
    std::erase(rest, name);
    try {
      if (Objective(without_losses(problem.scene, rest).following(problem.recordings.front()), {}).residual_count() > 0)
        continue;
    } catch (const Error&) {  // The fit meets this too, and a guess that diverges may still lead somewhere.
      continue;
    }
    document(problem.scene)["loss"][name].fail("is no sum of squares, which a fit needs; remove this loss");
  }
}

/// For motion in SI units.
double rounding_of(const Scene& scene) {
  double weight = 0;
  for (const std::string& name : loss_names(scene, true)) weight += std::ranges::max(scene.get(name + ".weight").data);
  return 1e-8 * std::sqrt(weight);
}

double loss_of_standing_still(const FitProblem& problem) {
  double sum = 0;
  for (const TrackedPath& tracked : tracked_paths(problem.scene)) {
    const Array weight = problem.scene.get(tracked.loss + ".weight");
    for (const Recording& recording : problem.recordings) {
      const auto found = recording.values.find(tracked.whole_path);
      if (found == recording.values.end()) continue;
      const Array& rows = found->second;
      const std::size_t count = recording.time.size(), width = rows.size() / count;
      for (std::size_t i = 0; i < tracked.indices.size(); ++i) {
        for (std::size_t row = 0, at = tracked.indices[i]; row < count; ++row) {
          const double change = rows[row * width + at] - rows[at];
          if (!std::isnan(change)) sum += weight[i % weight.size()] * change * change / static_cast<double>(count);
        }
      }
    }
  }
  return sum / static_cast<double>(problem.recordings.size());
}

}  // namespace

void FitProblem::add_state(InitialState state) {
  // A state moves only its own recording's share of the loss, so it takes larger steps to matter as much.
  space.insert(space.end(), state.guess.size(), {.size = std::sqrt(static_cast<double>(recordings.size()))});
  start.insert(start.end(), state.guess.begin(), state.guess.end());
  deviation.insert(deviation.end(), state.deviation.begin(), state.deviation.end());
  states.push_back(std::move(state));
}

Values FitProblem::by_path(const std::vector<double>& numbers) const {
  Values values;
  auto next = numbers.begin();
  for (const std::string& path : variables) {
    Array& value = values[path] = scene.get(path);
    std::copy_n(next, value.size(), value.data.begin());
    next += static_cast<std::ptrdiff_t>(value.size());
  }
  return values;
}

std::vector<std::string> FitProblem::names() const {
  std::vector<std::string> names;
  for (const std::string& path : variables) {
    const std::vector<std::string> components = number_names(scene, path);
    names.insert(names.end(), components.begin(), components.end());
  }
  return names;
}

double loss_of_noise(const FitProblem& problem) {
  std::vector<double> losses(problem.recordings.size(), 0.0);
  for (const TrackedPath& tracked : tracked_paths(problem.scene)) {
    const Array weight = problem.scene.get(tracked.loss + ".weight");
    // A quaternion's numbers move by half the angle.
    const double factor = problem.scene.describe(tracked.path).layout == Layout::quaternion ? 2 : 1;
    for (std::size_t index = 0; index < losses.size(); ++index) {
      const Values& values = problem.recordings[index].values;
      const auto rows = values.find(tracked.whole_path);
      for (std::size_t i = 0; rows != values.end() && i < tracked.indices.size(); ++i) {
        const double noise = factor * noise_of_first(column(rows->second, tracked.indices[i]));
        losses[index] += weight[i % weight.size()] * noise * noise;
      }
    }
  }
  return median(std::move(losses));
}

std::size_t count_impacts(const FitProblem& problem, const Point& x) {
  Scene scene = problem.scene.following(problem.recordings.front());
  set_all(scene, problem.variables, x);
  set_all(scene, problem.states.front().paths, std::span(x).subspan(problem.shared));
  return simulate(scene).impacts.size();
}

FitProblem pose_fit(const Scene& scene, const std::vector<Recording>& recordings, const FitOptions& options,
                    const OptimizeSettings& settings, std::vector<std::string>& warnings) {
  check_recordings(recordings);
  FitProblem problem{.scene = scene,
                     .recordings = recordings,
                     .variables = variables_or_default(scene, options.variables),
                     .derivatives = options.mode == Mode::finite ? Derivatives::differences : Derivatives::jets};
  if (loss_names(scene, true).empty()) {
    throw InputError(
        "the scene does not say what to compare with the recordings; add a [loss.NAME] table with "
        "type = \"tracking\" and of = \"PATH\"");
  }
  if (!document(scene)["constraint"].keys.empty())
    warnings.emplace_back("a fit does not make constraints hold; use `bounds`");
  if (options.mode == Mode::reverse) warnings.emplace_back("a fit takes its Jacobian in forward mode, not in reverse");
  problem.space = bind_variables(problem.scene, problem.variables, settings.bounds, warnings);
  problem.shared = problem.space.size();
  if (problem.shared > most_numbers) {
    throw InputError(
        fmt::format("the variables hold {} numbers, and a fit takes {} at most; for more, give the "
                    "tracking loss a `file` and use optimize",
                    problem.shared, most_numbers));
  }
  problem.bodies = RealBodies(problem.scene, problem.variables, problem.space, warnings);
  problem.deviation = prior_deviations(problem.scene, problem.variables, problem.space, settings.priors);
  for (const std::string& path : problem.variables) {
    const Array value = problem.scene.get(path);
    problem.start.insert(problem.start.end(), value.data.begin(), value.data.end());
  }
  for (const Recording& recording : recordings) {
    naming(recording, [&] {
      check_suits(problem.scene, recording, problem.variables);
      problem.add_state(state_to_estimate(problem.scene, recording, FirstRow::noisy, problem.variables, warnings));
    });
  }
  check_squares(problem);
  problem.rounding = rounding_of(problem.scene);
  problem.motion = loss_of_standing_still(problem);
  return problem;
}

}  // namespace saltus::inline jobs
