#include "jobs/solve/plateau.hpp"

#include "base/share.hpp"
#include "jobs/solve/constraints.hpp"
#include "scene/program.hpp"

namespace saltus::inline jobs {
namespace {

/// The first half of the generations explore, and the rest refine the best few.
constexpr std::size_t generations = 8, parents = 4;
/// How far a contact is, in units of the variables, is not known; so the draws take each of these shares of the spread.
constexpr std::array reaches{1.0, 0.25, 0.5, 2.0, 0.125};

struct Sample {
  Point x;
  double loss = HUGE_VAL;
};

/// Where there is a signal to vary, the initial state stays: noise in a pose would only drop a robot or sink it.
Space sampled_space(Space space, const std::vector<Quantity>& variables, const Point& center) {
  if (std::ranges::count(variables, Quantity::Role::signal, &Quantity::role) == 0) return space;
  std::size_t i = 0;
  for (const Quantity& variable : variables) {
    for (const std::size_t end = i + element_count(variable.shape); i < end; ++i) {
      if (variable.role == Quantity::Role::state) space[i].lower = space[i].upper = center[i];
    }
  }
  return space;
}

std::vector<bool> periodic_signals(const Scene& scene, const std::vector<Quantity>& variables) {
  const Schema& schema = SceneAccess::program(scene)->schema();
  std::vector<bool> periodic;
  for (const Quantity& variable : variables) {
    const Pieces& pieces = schema.entries[schema.input(variable.path).entry].pieces;
    periodic.push_back(pieces.period > 0 && pieces.count > 1 && variable.shape.size() > variable.shape_in_time.size() &&
                       variable.shape.front() == pieces.count);
  }
  return periodic;
}

}  // namespace

void sample_for_start(Worlds& worlds, const Space& space, const Sampling& sampling, Search& search) {
  const Point center = search.best();
  const Scene scene = worlds.nominal().scene_at(center);
  const std::vector<Quantity>& variables = worlds.nominal().variables();
  const Space sampled = sampled_space(space, variables, center);
  const std::vector<bool> periodic = periodic_signals(scene, variables);
  const double squares = penalty_at(worlds, search);
  const Penalty penalty{first_weight(search.best_loss(), squares)};
  const auto sample_at = [&](Point x) {
    Objective objective(scene, worlds.paths(), {.mode = Mode::finite});
    objective.set_penalty(penalty);
    Sample sample{std::move(x)};
    try {
      sample.loss = objective.loss(sample.x);
    } catch (const Error&) {  // It overlaps or diverges.
    }
    return sample;
  };

  const double merit = is_randomized(scene) ? sample_at(center).loss : search.best_loss() + penalty.weight * squares;
  // Were a weak oscillation drawn too, it would win by standing almost still.
  const std::size_t reach_count = std::ranges::count(periodic, true) > 0 ? 1 : reaches.size();
  std::vector<Sample> best;
  for (std::size_t generation = 0; generation < generations && search.running(); ++generation) {
    const std::size_t first = generation * sampling.count / generations;
    const std::size_t count = (generation + 1) * sampling.count / generations - first;
    // While nothing is better than the first guess, there is nothing to refine.
    const bool explores = 2 * generation < generations || best.empty() || !(best.front().loss < merit);
    const double spread = sampling.spread * (explores ? 1.0 : std::pow(0.7, generation));
    const auto draw = [&](std::size_t i) {
      return sample_at(draw_around(sampled, variables, explores ? center : best[i % best.size()].x,
                                   spread * reaches[i % reach_count], sampling.seed, first + i, periodic));
    };
    for (Sample& sample : share(count, draw, [](auto&one, auto&archive) { archive(one.x, one.loss); })) {
      search.record(sample.x, HUGE_VAL);
      best.push_back(std::move(sample));
    }
    std::ranges::stable_sort(best, {}, &Sample::loss);
    best.resize(std::min(best.size(), parents));
  }

  worlds.set_penalty(penalty.weight);
  search.reprice(HUGE_VAL);
  for (const Sample& sample : best) {
    try {
      search.record(sample.x, worlds.loss(sample.x));
    } catch (const Error&) {  // In one of the draws.
    }
  }
  worlds.set_penalty(0);
  search.reprice(worlds.loss(search.best()));
}

}  // namespace saltus::inline jobs
