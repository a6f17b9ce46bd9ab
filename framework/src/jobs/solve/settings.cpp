#include "jobs/solve/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

constexpr std::array<const char*, 5> method_names{"auto", "levenberg_marquardt", "lbfgs", "gradient_descent", "adam"};
constexpr long most_iterations = 100'000'000;
constexpr long most_starts = 100'000;

/// One side of a bound, repeated to the variable's shape. A lone number may be infinite.
Array read_limit(const Node& node, const Quantity& quantity) {
  if (node.kind == Node::Kind::real && std::isinf(node.number)) return Array::filled(quantity.shape, node.number);
  const Array given = node.as_array();
  if (!given.shape.empty() && given.shape != quantity.shape && given.shape != quantity.shape_in_time) {
    node.fail(fmt::format("a bound is one number, or has the shape of '{}', which is [{}]", quantity.path,
                          fmt::join(quantity.shape, ", ")));
  }
  Array limit = Array::filled(quantity.shape, 0.0);
  for (std::size_t i = 0; i < limit.size(); ++i) limit[i] = given[i % given.size()];
  return limit;
}

/// A path may be one quoted key, or nested tables, which is what an unquoted `ball.mass = [1, 2]` makes.
void read_bounds(const Scene& scene, const Node& node, const std::string& path, std::vector<Bound>& bounds) {
  if (node.kind == Node::Kind::table) {
    for (std::size_t i = 0; i < node.keys.size(); ++i) {
      read_bounds(scene, node.items[i], path.empty() ? node.keys[i] : path + "." + node.keys[i], bounds);
    }
    return;
  }
  if (path.empty()) node.fail("must be a table, as in { \"ball.velocity\" = [-20, 20] }");
  const Quantity quantity = input_named(scene, path, node);
  if (node.kind != Node::Kind::list || node.items.size() != 2) node.fail("must be [lower, upper]");
  Bound bound{path, read_limit(node.items[0], quantity), read_limit(node.items[1], quantity), node};
  for (std::size_t i = 0; i < bound.lower.size(); ++i) {
    if (bound.lower[i] == HUGE_VAL || bound.upper[i] == -HUGE_VAL)
      node.fail("leaves no finite value; write [-inf, inf] for no bounds");
    if (bound.lower[i] > bound.upper[i]) {
      node.fail(fmt::format("the lower bound {} is above the upper bound {}; write [lower, upper]", bound.lower[i],
                            bound.upper[i]));
    }
  }
  // `--set` writes nested tables beside the file's quoted key, and the later one counts.
  std::erase_if(bounds, [&](const Bound& earlier) { return earlier.path == path; });
  bounds.push_back(std::move(bound));
}

Method read_method(const Node& node) {
  if (!node) return Method::automatic;
  const std::string& name =
      node.as_choice({method_names[0], method_names[1], method_names[2], method_names[3], method_names[4]});
  return static_cast<Method>(std::ranges::find(method_names, name) - method_names.begin());
}

void read_grid_keys(const Node& table, OptimizeSettings& settings) {
  if (const Node& node = table["coarse_to_fine"]) {
    settings.coarse_to_fine = node.as_bool();
    if (settings.coarse_to_fine && settings.method != Method::automatic && settings.method != Method::lbfgs) {
      node.fail(fmt::format("works with \"lbfgs\", not with \"{}\"; remove one of them", name_of(settings.method)));
    }
  }
  if (const Node& node = table["smoothness"]) {
    settings.smoothness = node.as_number(non_negative);
    if (settings.smoothness > 0 && settings.method == Method::levenberg_marquardt) {
      node.fail("does not work with \"levenberg_marquardt\"; use \"lbfgs\"");
    }
  }
}

}  // namespace

std::string name_of(Method method) { return method_names[static_cast<std::size_t>(method)]; }

OptimizeSettings read_optimize_table(const Scene& scene) {
  OptimizeSettings settings;
  const Node& table = document(scene)["optimize"];
  if (!table) return settings;
  table.allow_only(
      {"variables", "bounds", "method", "iterations", "starts", "spread", "rate", "coarse_to_fine", "smoothness"});
  listed_variables(scene);
  if (table["bounds"]) read_bounds(scene, table["bounds"], "", settings.bounds);
  settings.method = read_method(table["method"]);
  if (table["iterations"]) settings.iterations = table["iterations"].as_integer(0, most_iterations);
  if (table["starts"]) settings.starts = table["starts"].as_integer(1, most_starts);
  if (table["spread"]) settings.spread = table["spread"].as_number(positive);
  if (table["rate"]) {
    settings.rate = table["rate"].as_number(positive);
  } else if (settings.method == Method::gradient_descent || settings.method == Method::adam) {
    table["method"].fail(fmt::format("{} needs a step size; add one, as in rate = 0.01", name_of(settings.method)));
  }
  read_grid_keys(table, settings);
  return settings;
}

void check_optimize_table(const Scene& scene) { read_optimize_table(scene); }

}  // namespace saltus::inline jobs
