#include "jobs/solve/worlds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/distinct.hpp"
#include "base/share.hpp"
#include "jobs/learn/seeds.hpp"
#include "scene/inspect.hpp"
#include "scene/wildcards.hpp"

namespace saltus::inline jobs {
namespace {

constexpr long default_draws = 16, most_draws = 100'000;

struct Randomization {
  std::size_t count = 0;
  std::vector<Bound> ranges;
};

Randomization read_randomize_table(const Scene& scene) {
  const Node& table = document(scene)["randomize"];
  if (!table) return {};
  if (table.kind != Node::Kind::table) table.fail("must be a table");
  Randomization out{
      static_cast<std::size_t>(table["count"] ? table["count"].as_integer(1, most_draws) : default_draws)};
  for (const auto& [path, node] : values_by_path(scene, table)) {
    if (path == "count") continue;
    read_bound(scene, path, *node, out.ranges);
    try {
      Scene(scene).set(path, out.ranges.back().lower).set(path, out.ranges.back().upper);
    } catch (const InputError& error) {
      node->fail(error.what());
    }
  }
  if (out.ranges.empty())
    table.fail("draws nothing; add a path with its range, as in \"contact.friction\" = [0.3, 0.6]");
  return out;
}

/// One column of a Latin hypercube: a share in each of `count` equal parts of 0 to 1, in a random order. A few draws
/// then span every range.
std::vector<double> stratified_shares(std::size_t count, std::uint64_t seed) {
  std::vector<double> shares(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double uniform = uniform_from(derived_seed(seed, 2 * i));
    shares[i] = (static_cast<double>(i) + uniform) / static_cast<double>(count);
    std::swap(shares[i], shares[derived_seed(seed, 2 * i + 1) % (i + 1)]);
  }
  return shares;
}

std::vector<Scene> draw_scenes(const Scene& scene, const std::vector<std::string>& variables, std::uint64_t seed) {
  const Randomization table = read_randomize_table(scene);
  std::vector<Scene> scenes(table.count, scene);
  std::uint64_t column = 0;
  for (const Bound& range : table.ranges) {
    for (const std::string& path : variables) {
      if (!common_numbers(scene, path, range.path).empty())
        range.written.fail("is drawn, so it cannot also be the variable " + path);
    }
    std::vector<Array> values(table.count, range.lower);
    for (std::size_t i = 0; i < range.lower.size(); ++i) {
      const std::vector<double> shares = stratified_shares(table.count, derived_seed(seed, column++));
      for (std::size_t k = 0; k < table.count; ++k) values[k][i] = std::lerp(range.lower[i], range.upper[i], shares[k]);
    }
    for (std::size_t k = 0; k < table.count; ++k) scenes[k].set(range.path, values[k]);
  }
  return scenes;
}

/// What of a draw's result counts in the whole.
struct Summary {
  Values losses, violation;
  long approximate_steps = 0;
  std::vector<std::string> warnings;
};

Spread spread_of(const std::vector<double>& losses, double mean) {
  double squares = 0;
  for (const double loss : losses) squares += (loss - mean) * (loss - mean);
  return {std::ssize(losses), std::sqrt(squares / static_cast<double>(losses.size())), std::ranges::min(losses),
          std::ranges::max(losses)};
}

}  // namespace

void check_randomize_table(const Scene& scene) { read_randomize_table(scene); }

Worlds::Worlds(const Scene& scene, const std::vector<std::string>& paths, const GradientOptions& options,
               std::uint64_t seed)
    : scene_(scene),
      paths_(paths),
      options_(options),
      nominal_(scene, paths, options),
      draws_(draw_scenes(with_tables_for(scene, paths), paths, seed)),
      penalties_(draws_.size()) {}

template <class Task, class Members>
auto Worlds::for_each(Task task, Members members) {
  if (draws_.empty()) return std::vector<decltype(task(nominal_))>{task(nominal_)};
  // The draws share one pool of simulations, so the memory grows with the threads and not with the draws.
  const auto in_draw = [&](std::size_t index) {
    Objective objective(draws_[index], paths_, options_);
    objective.set_penalty(penalties_[index]);
    return task(objective);
  };
  return share(draws_.size(), in_draw, members);
}

std::vector<double> Worlds::mean_of(const std::function<std::vector<double>(Objective&)>& task) {
  const std::vector<std::vector<double>> all = for_each(task, [](auto& one, auto& archive) { archive(one); });
  std::vector<double> mean(all.front().size(), 0.0);
  for (const std::vector<double>& one : all) {
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += one[i] / static_cast<double>(all.size());
  }
  return mean;
}

double Worlds::loss(std::span<const double> x) {
  return mean_of([&](Objective& objective) { return std::vector{objective.loss(x)}; })[0];
}

bool Worlds::touches(std::span<const double> x) {
  return mean_of([&](Objective& objective) {
           objective.loss(x);
           return std::vector{objective.touched() ? 1.0 : 0.0};
         })[0] > 0;
}

double Worlds::gradient(std::span<const double> x, std::span<double> gradient) {
  if (draws_.empty()) return nominal_.gradient(x, gradient);
  const std::vector<double> mean = mean_of([&](Objective& objective) {
    std::vector<double> numbers(x.size() + 1);
    numbers.back() = objective.gradient(x, std::span(numbers).first(x.size()));
    return numbers;
  });
  std::copy_n(mean.begin(), x.size(), gradient.begin());
  return mean.back();
}

SumOfSquares Worlds::squares(const Space& space, Derivatives how) {
  const std::size_t count = std::max<std::size_t>(draws_.size(), 1);
  const auto evaluate = [this, &space, how, count](const Point& x, bool derivatives) {
    const auto term = [&](Objective& objective) {
      Residuals found = evaluate_residuals(objective, space, x, derivatives ? how : Derivatives::none, x.size());
      found.scale(1 / std::sqrt(static_cast<double>(count)));
      return reduce(found, x.size());
    };
    return for_each(term, [](auto& one, auto& archive) { archive(one.loss, one.residual, one.jacobian); });
  };
  return {space.size(), std::vector<std::size_t>(count, 0), evaluate};
}

RandomizedResult Worlds::result(std::span<const double> x) {
  nominal_.loss(x);
  Result whole = nominal_.result();
  if (draws_.empty()) return {whole, {}};
  const auto summarize = [&](Objective& objective) {
    objective.loss(x);
    const Result one = objective.result();
    return Summary{{one.losses.begin(), one.losses.end()},
                   {one.violation.begin(), one.violation.end()},
                   one.approximate_steps,
                   one.warnings};
  };
  const std::vector<Summary> all = for_each(summarize, [](auto& one, auto& archive) {
    archive(one.losses, one.violation, one.approximate_steps, one.warnings);
  });

  whole.loss = 0;
  whole.approximate_steps = 0;
  whole.losses.clear();
  whole.violation.clear();
  const auto count = static_cast<double>(all.size());
  std::vector<double> losses;
  bool told = false;  // Each draw would warn of its impacts at their own times, so one speaks for all.
  for (const Summary& one : all) {
    double& loss = losses.emplace_back();
    for (const auto& [name, value] : one.losses) {
      whole.losses[name] += value[0] / count;
      loss += value[0];
    }
    for (const auto& [name, value] : one.violation) whole.violation[name] = std::max(whole.violation[name], value[0]);
    whole.loss += loss / count;
    whole.approximate_steps += one.approximate_steps;
    const std::size_t before = whole.warnings.size();
    if (!told) append_distinct(whole.warnings, one.warnings);
    for (std::string& warning : std::span(whole.warnings).subspan(before))
      warning.insert(0, fmt::format("in draw {}: ", losses.size()));
    told = told || whole.warnings.size() > before;
  }
  return {whole, spread_of(losses, whole.loss)};
}

void Worlds::set_penalty(double weight) {
  std::ranges::fill(penalties_, Penalty{weight});
  if (draws_.empty()) nominal_.set_penalty({weight});
}

void Worlds::update_penalty(std::span<const double> x, double scale, double weight) {
  const auto next = [&](Objective& objective) {
    objective.loss(x);
    Penalty penalty{weight, objective.misses()};
    for (Misses& shifts : penalty.shifts) {
      for (double& shift : shifts.numbers) shift *= scale;
    }
    return penalty;
  };
  const std::size_t count = document(scene_)["loss"].keys.size() + document(scene_)["constraint"].keys.size();
  penalties_ = for_each(next, [&]<class One>(One& one, auto& archive) {
    if constexpr (!std::is_const_v<One>) one.shifts.resize(count);
    archive(one.weight);
    for (auto& shifts : one.shifts) archive(shifts.numbers, shifts.width);
  });
  if (draws_.empty()) nominal_.set_penalty(penalties_.front());
}

}  // namespace saltus::inline jobs

namespace saltus {

bool is_randomized(const Scene& scene) { return static_cast<bool>(document(scene)["randomize"]); }

RandomizedResult simulate_randomized(const Scene& scene, std::uint64_t seed, const std::vector<std::string>& wrt,
                                     const GradientOptions& options) {
  Worlds worlds(scene, paths_matching(scene, wrt), options, seed);
  const std::vector<double>& x = worlds.nominal().start();
  RandomizedResult out = worlds.result(x);
  if (wrt.empty()) return out;
  std::vector<double> gradient(x.size());
  worlds.gradient(x, gradient);
  out.result.gradient = worlds.nominal().unpack(gradient);
  return out;
}

}  // namespace saltus
