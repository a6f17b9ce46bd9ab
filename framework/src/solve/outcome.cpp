#include "solve/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/ranks.hpp"

namespace saltus {
namespace {

constexpr std::ptrdiff_t header_size = 5;

std::vector<double> pack(const Outcome& outcome) {
  std::vector<double> numbers{outcome.loss, static_cast<double>(outcome.evaluations),
                              static_cast<double>(static_cast<int>(outcome.stop)),
                              static_cast<double>(outcome.x.size()), static_cast<double>(outcome.curve.size())};
  numbers.insert(numbers.end(), outcome.x.begin(), outcome.x.end());
  numbers.insert(numbers.end(), outcome.curve.begin(), outcome.curve.end());
  numbers.insert(numbers.end(), outcome.failure.begin(), outcome.failure.end());
  return numbers;
}

Outcome unpack(const std::vector<double>& numbers) {
  const auto x = numbers.begin() + header_size;
  const auto curve = x + static_cast<std::ptrdiff_t>(numbers[3]);
  const auto failure = curve + static_cast<std::ptrdiff_t>(numbers[4]);
  return {.x = Point(x, curve),
          .loss = numbers[0],
          .curve = std::vector(curve, failure),
          .evaluations = static_cast<long>(numbers[1]),
          .stop = static_cast<Stop>(static_cast<int>(numbers[2])),
          .failure = std::string(failure, numbers.end())};
}

}  // namespace

Outcome Outcome::of(const Search& search) {
  Outcome outcome{search.best(),        search.best_loss(), search.curve(),
                  search.evaluations(), search.stop(),      search.failure()};
  if (outcome.curve.back() != outcome.loss) outcome.curve.push_back(outcome.loss);
  return outcome;
}

std::vector<Outcome> share_outcomes(std::size_t count, const std::function<Outcome(std::size_t)>& task) {
  std::vector<Outcome> outcomes;
  for (const auto& numbers : share_numbers(count, [&](std::size_t index) { return pack(task(index)); })) {
    outcomes.push_back(unpack(numbers));
  }
  return outcomes;
}

std::string reason_for(Stop stop, long iterations, const std::string& failure) {
  switch (stop) {
    case Stop::converged:
      return "converged: no step lowers the loss further";
    case Stop::iteration_limit:
      return fmt::format("reached the limit of {} iterations; `iterations` under [optimize] sets it", iterations);
    case Stop::flat:
      return "the gradient is zero: the loss does not depend on the variables here";
    case Stop::failed:
      return "the search could not go on from its best point: " + failure;
    case Stop::interrupted:
      break;
  }
  return "interrupted: this is the best point so far";
}

void append_distinct(std::vector<std::string>& warnings, const std::vector<std::string>& more) {
  for (const std::string& warning : more) {
    if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(warning);
  }
}

}  // namespace saltus
