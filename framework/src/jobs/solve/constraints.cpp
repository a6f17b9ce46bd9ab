#include "jobs/solve/constraints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace saltus::inline jobs {

double first_weight(double loss, double squares) {
  return std::clamp(10 * std::max(std::abs(loss), 1.0) / std::max(squares, 1.0), 1e-6, 1e8);
}

double penalty_at(Worlds& worlds, const Search& search) {
  worlds.set_penalty(1);
  const double penalty = worlds.loss(search.best()) - search.best_loss();
  worlds.set_penalty(0);
  return penalty;
}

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

double PenaltySchedule::growth_after(double violation) {
  const double before = std::exchange(violation_, violation);
  const double fall = std::isfinite(before) ? before - violation : 0.0;
  // While the weight is far too low for the loss, what a round gains is little but grows with the weight.
  const bool gains = fall > 0.1 * before || (fall > 3 * std::abs(fall_) && fall > 1e-13 * before);
  fall_ = fall;
  fruitless_ = gains ? 0 : fruitless_ + 1;
  return violation > 0.1 * before ? 10 : 1;
}

void minimize_with_constraints(Worlds& worlds, const std::function<void()>& minimize, Search& search) {
  constexpr int most_rounds = 40;
  PenaltySchedule schedule;
  double weight = first_weight(search.best_loss(), penalty_at(worlds, search));
  worlds.set_penalty(weight);
  Result result;
  for (int round = 0; round < most_rounds && !schedule.is_stuck(); ++round) {
    search.reprice(worlds.loss(search.best()));
    minimize();
    result = worlds.result(search.best()).result;
    const double violation = greatest_violation(result);
    if (violation <= constraint_tolerance || !search.running()) break;
    const double factor = schedule.growth_after(violation);
    weight *= factor;
    worlds.update_penalty(search.best(), 1 / factor, weight);  // The multipliers stay as the weight grows.
  }
  worlds.set_penalty(0);
  search.reprice(result.loss);
}

}  // namespace saltus::inline jobs
