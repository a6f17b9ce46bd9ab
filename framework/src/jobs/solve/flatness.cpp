#include "jobs/solve/flatness.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace saltus::inline jobs {
namespace {

bool all_zero(std::span<const double> gradient) {
  return std::ranges::all_of(gradient, [](double number) { return number == 0; });
}

}  // namespace

void warn_of_unchanged_losses(const Beginning& first, const Result& last, std::vector<std::string>& warnings) {
  std::vector<std::string> unchanged;
  for (const auto& [name, before] : first.losses) {
    if (std::abs(last.losses.at(name) - before) <= 1e-10 * std::abs(before)) unchanged.push_back(name);
  }
  if (unchanged.size() == first.losses.size()) return;
  for (const std::string& name : unchanged) {
    const auto is_named = [&](const std::string& warning) {
      return warning.find("loss '" + name + "'") != std::string::npos;
    };
    const bool matters = std::abs(last.losses.at(name)) > 1e-6 * std::abs(last.loss) + 1e-20;
    if (!matters || std::ranges::any_of(warnings, is_named) || std::ranges::any_of(last.warnings, is_named)) continue;
    warnings.push_back(
        fmt::format("no variable changed the loss '{}'; if it waits for a contact that never happens, set `samples` "
                    "under [optimize]",
                    name));
  }
}

std::string explain_flatness(Worlds& worlds, const Outcome& best, const Beginning& first,
                             std::vector<std::string>& warnings) {
  Objective& objective = worlds.nominal();
  const Values gradients = objective.unpack(first.gradient);
  const auto idle = [&](const auto& entry) { return all_zero(entry.second.data); };
  // Reaching zero exactly is how a sum of squares ends at its best.
  if (best.loss == 0 && objective.residual_count() > 0) return "";
  Point gradient(first.gradient.size());
  try {
    worlds.gradient(best.x, gradient);
  } catch (const JobError&) {  // The search has met this too, and gives it as its reason.
    return "";
  }
  const bool touched = worlds.touches(best.x);
  const bool stayed = best.curve.front() == best.loss;
  const bool lost_contact = first.touched && !touched;
  if (all_zero(gradient) && (stayed || lost_contact || (all_zero(first.gradient) && !touched))) {
    const char* cause = touched ? "the loss does not depend on the variables here"
                                : "nothing touches, and without that the loss does not depend on the variables";
    return fmt::format(
        "the gradient is zero: {}. Start from other values, or set `samples` or `starts` under [optimize]", cause);
  }
  for (const auto& entry : objective.unpack(gradient)) {
    if (idle(entry) && idle(*gradients.find(entry.first))) {
      warnings.push_back(fmt::format("the gradient by {} is zero, at the start and at the end", entry.first));
    }
  }
  return "";
}

}  // namespace saltus::inline jobs
