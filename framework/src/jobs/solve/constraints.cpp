#include "jobs/solve/constraints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace saltus::inline jobs {
namespace {

/// The constraints' squares cost ten times the loss at first, where both are over 1.
double first_weight(Worlds& worlds, const Point& x) {
  const double loss = worlds.loss(x);
  worlds.update_penalty(x, 0, 1);
  return std::clamp(10 * std::max(std::abs(loss), 1.0) / std::max(worlds.loss(x) - loss, 1.0), 1e-6, 1e8);
}

}  // namespace

std::string unmet_constraints(const Result& result) {
  std::vector<std::string> unmet;
  for (const auto& [name, violation] : result.violation) {
    if (violation > constraint_tolerance)
      unmet.push_back(fmt::format("the constraint '{}' is violated by {:.3g}", name, violation));
  }
  return fmt::format("{}", fmt::join(unmet, ", "));
}

double greatest_violation(const Result& result) {
  double greatest = 0;
  for (const auto& entry : result.violation) greatest = std::max(greatest, entry.second);
  return greatest;
}

void minimize_with_constraints(Worlds& worlds, const std::function<void()>& minimize, Search& search) {
  constexpr int most_rounds = 40, most_fruitless = 5;
  constexpr double growth = 10;
  double weight = first_weight(worlds, search.best()), violation = HUGE_VAL;
  worlds.update_penalty(search.best(), 0, weight);
  Result result;
  for (int round = 0, fruitless = 0; round < most_rounds && fruitless < most_fruitless; ++round) {
    search.reprice(worlds.loss(search.best()));
    minimize();
    result = worlds.result(search.best()).result;
    const double before = std::exchange(violation, greatest_violation(result));
    if (violation <= constraint_tolerance || !search.running()) break;
    fruitless = violation > 0.9 * before ? fruitless + 1 : 0;
    // The multipliers alone converge at a rate that the weight sets. They stay the same as it grows.
    const double factor = violation > 0.1 * before ? growth : 1.0;
    weight *= factor;
    worlds.update_penalty(search.best(), 1 / factor, weight);
  }
  worlds.update_penalty(search.best(), 0, 0);
  search.reprice(result.loss);
}

}  // namespace saltus::inline jobs
