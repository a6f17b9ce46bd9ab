#include "jobs/solve/outcome.hpp"

#include <fmt/format.h>

#include "base/share.hpp"

namespace saltus::inline jobs {

Outcome Outcome::of(const Search& search) {
  Outcome outcome{search.best(),        search.best_loss(), search.curve(),
                  search.evaluations(), search.stop(),      search.failure()};
  if (outcome.curve.back() != outcome.loss) outcome.curve.push_back(outcome.loss);
  return outcome;
}

std::vector<Outcome> share_outcomes(std::size_t count, const std::function<Outcome(std::size_t)>& task) {
  return share(count, task, [](auto& one, auto& archive) {
    archive(one.x, one.loss, one.curve, one.evaluations, one.stop, one.failure, one.violation, one.levelled,
            one.iterations, one.losses, one.violations);
  });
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

}  // namespace saltus::inline jobs
