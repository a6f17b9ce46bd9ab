// The public derivatives of a rollout.
#include "rollout/gradient_warnings.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

Result differentiate(Evaluator& evaluator) {
  std::vector<double> derivatives(evaluator.size());
  evaluator.gradient(evaluator.request.start, derivatives);
  Result result = evaluator.result();
  result.gradient = evaluator.unpack(derivatives);
  warn_of_chaos(evaluator, derivatives, result);
  return result;
}

}  // namespace

Result gradient(const Scene& scene, const std::vector<std::string>& wrt, const GradientOptions& options) {
  Evaluator evaluator(scene, variables_or_default(scene, wrt), options);
  return differentiate(evaluator);
}

Result pull_back(const Scene& scene, const Trajectory& derivative, const std::vector<std::string>& wrt,
                 const GradientOptions& options) {
  Evaluator evaluator(scene, variables_or_default(scene, wrt), options);
  Request& request = evaluator.request;
  const Timeline& timeline = SceneAccess::program(evaluator.scene())->timeline();
  request.scores_scene = false;
  for (const double time : derivative.time) {
    const double earliest = request.times.empty() ? 0.0 : request.times.back() - timeline.tolerance();
    if (!(time >= 0.0 && timeline.nearest(time) >= earliest && time <= timeline.duration() * (1.0 + 1e-9))) {
      throw InputError(fmt::format("pull_back: the times must rise from 0 to at most {} s, but one is {}",
                                   timeline.duration(), time));
    }
    request.times.push_back(timeline.nearest(time));
  }
  for (const auto& [path, rows] : derivative.values) {
    Selection selection = evaluator.schema().observed(path);
    if (rows.size() != derivative.time.size() * element_count(selection.quantity.shape_in_time)) {
      throw InputError(fmt::format("pull_back: {} needs {} for each of the {} times", path,
                                   shape_text(selection.quantity.shape_in_time), derivative.time.size()));
    }
    if (const std::string fault = range_fault(rows, {}); !fault.empty())
      throw InputError(fmt::format("pull_back: {} {}", path, fault));
    request.keeps_tallies =
        request.keeps_tallies || evaluator.schema().entries[selection.entry].source.kind == Source::Kind::tally;
    request.weights.push_back({std::move(selection), &rows});
  }
  return differentiate(evaluator);
}

}  // namespace saltus
