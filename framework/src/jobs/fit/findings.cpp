#include "jobs/fit/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace saltus::inline jobs {
namespace {

using Names = std::vector<std::string>;

std::string listed(Names names) {
  constexpr std::size_t most = 4;
  if (names.size() > most) {
    names[most - 1] = fmt::format("{} more numbers", names.size() - most + 1);
    names.resize(most);
  }
  if (names.size() == 1) return names.front();
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

void warn_of_persistence(const FitProblem& problem, const Uncertainty& uncertainty, Fit& result) {
  // Below 0.01% of the motion, the residuals are the integrator's or the file's last digits.
  const double persistent_loss = uncertainty.persistent_share * result.loss;
  const bool visible = persistent_loss > std::max(1e-8 * problem.motion, std::pow(problem.rounding, 2));
  result.explains_data = !visible || uncertainty.widening < 2 || uncertainty.persistent_share < 0.02;
  if (result.explains_data) return;
  result.warnings.push_back(fmt::format(
      "the model cannot explain the recordings down to white noise: {:.2g}% of the loss is errors that persist from "
      "row "
      "to row. The standard errors are widened for that, by up to {:.0f} times, but cannot cover a bias that the "
      "variables have absorbed. Look at the plots for an effect that the scene lacks, or a parameter to add",
      std::min(100 * uncertainty.persistent_share, 99.0), uncertainty.widening));
}

void warn_of_undetermined(const FitProblem& problem, const Names& names, const Uncertainty& uncertainty, Fit& result) {
  Names idle, tied;
  for (const std::vector<std::size_t>& group : uncertainty.undetermined) {
    Names& all = result.undetermined.emplace_back();
    for (const std::size_t i : group) {
      all.push_back(names[i]);
      if (std::isinf(uncertainty.standard_error[i])) (group.size() == 1 ? idle : tied).push_back(names[i]);
    }
  }
  if (!idle.empty()) {
    result.warnings.push_back(fmt::format("the recordings do not determine {}: the predictions do not depend on {}",
                                          listed(idle), idle.size() == 1 ? "it" : "them"));
  }
  if (!tied.empty()) {
    result.warnings.push_back(fmt::format(
        "the recordings cannot tell {} apart: they determine {} combinations of the {} numbers, and all else stays as "
        "near its guess as those allow. For an error on each number, give them a `prior` under [optimize]",
        listed(tied), result.rank(), problem.shared));
  }
}

void warn_of_values(const FitProblem& problem, const Point& x, const Names& names, const Uncertainty& uncertainty,
                    Fit& result) {
  Names vague, surprising;
  for (std::size_t i = 0; i < problem.shared; ++i) {
    const Axis& axis = problem.space[i];
    const double error = uncertainty.standard_error[i];
    if (!std::isfinite(error) || problem.is_fixed(i)) continue;
    if (x[i] == axis.lower || x[i] == axis.upper) {
      result.warnings.push_back(fmt::format("{} ends on its bound, {}", names[i], x[i]));
    } else if (error > std::max(axis.stretch(x[i]), std::abs(x[i])) && std::isinf(problem.deviation[i])) {
      vague.push_back(names[i]);
    }
    if (std::abs(x[i] - problem.start[i]) > 4 * problem.deviation[i]) surprising.push_back(names[i]);
  }
  if (!vague.empty()) {
    result.warnings.push_back(
        fmt::format("the recordings barely determine {}: the standard error exceeds the size", listed(vague)));
  }
  if (!surprising.empty()) {
    result.warnings.push_back(fmt::format(
        "the recordings move {} by over 4 standard deviations of the prior; check the guess, or widen the prior",
        listed(surprising)));
  }
}

}  // namespace

void state_findings(const FitProblem& problem, const Point& x, const Uncertainty& uncertainty, Fit& result) {
  const Names& names = result.names;
  result.standard_error = problem.by_path(uncertainty.standard_error);
  result.covariance.data = uncertainty.covariance;
  for (const Uncertainty::Combination& found : uncertainty.determined) {
    Fit::Combination& combination =
        result.determined.emplace_back(Fit::Combination{.standard_error = found.standard_error});
    for (const auto& [i, coefficient] : found.terms) {
      combination.terms.emplace_back(names[i], coefficient);
      combination.value += coefficient * x[i];
    }
  }
  warn_of_persistence(problem, uncertainty, result);
  warn_of_undetermined(problem, names, uncertainty, result);
  warn_of_values(problem, x, names, uncertainty, result);
}

}  // namespace saltus::inline jobs
