#include "jobs/solve/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "jobs/solve/shooting/guess.hpp"
#include "scene/inspect.hpp"
#include "scene/wildcards.hpp"

namespace saltus::inline jobs {
namespace {

constexpr std::array<const char*, 5> method_names{"auto", "levenberg_marquardt", "lbfgs", "gradient_descent", "adam"};
constexpr long most_iterations = 100'000'000;
constexpr long most_starts = 100'000;
constexpr long most_samples = 1'000'000, most_segments = 100'000;

/// One side of a bound or a deviation, repeated to the variable's shape. A lone number may be infinite.
Array read_limit(const Node& node, const Quantity& quantity) {
  if (node.kind == Node::Kind::real && std::isinf(node.number)) return Array::filled(quantity.shape, node.number);
  const Array given = node.as_array();
  if (!given.shape.empty() && given.shape != quantity.shape && given.shape != quantity.shape_in_time) {
    node.fail(fmt::format("must be one number, or have the shape of '{}', which is [{}]", quantity.path,
                          fmt::join(quantity.shape, ", ")));
  }
  Array limit = Array::filled(quantity.shape, 0.0);
  for (std::size_t i = 0; i < limit.size(); ++i) limit[i] = given[i % given.size()];
  return limit;
}

Prior read_prior(const Scene& scene, const std::string& path, const Node& node) {
  if (node.kind == Node::Kind::text && node.text.ends_with('%')) {
    double percent = 0;
    const char* end = node.text.data() + node.text.find_last_not_of(" %") + 1;
    if (std::from_chars(node.text.data(), end, percent).ptr != end || !(percent > 0) || std::isinf(percent)) {
      node.fail("must be a share above zero, as in \"10%\"");
    }
    if (!path.empty()) input_named(scene, path, node);
    return {path, {}, percent / 100, node};
  }
  if (path.empty()) node.fail(R"(must be a share such as "10%", or a table such as { "ball.mass" = 0.1 })");
  const Array deviation = read_limit(node, input_named(scene, path, node));
  if (!std::ranges::all_of(deviation.data, [](double number) { return number > 0; })) {
    node.fail("a standard deviation must be above zero; equal `bounds` hold a number still");
  }
  return {path, deviation, 0, node};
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

void read_segments(const Scene& scene, const Node& table, OptimizeSettings& settings) {
  check_guess(scene);
  const Node& node = table["segments"];
  if (!node) return;
  settings.segments = static_cast<std::size_t>(node.as_integer(1, most_segments));
  if (settings.segments == 1) return;
  if (settings.method != Method::automatic && settings.method != Method::levenberg_marquardt) {
    node.fail(fmt::format("works with \"levenberg_marquardt\", not with \"{}\"; remove one of them",
                          name_of(settings.method)));
  }
  if (settings.smoothness > 0) node.fail("does not work with `smoothness`; remove one of them");
}

}  // namespace

void read_bound(const Scene& scene, const std::string& path, const Node& node, std::vector<Bound>& bounds) {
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

std::string name_of(Method method) { return method_names[static_cast<std::size_t>(method)]; }

OptimizeSettings read_optimize_table(const Scene& scene) {
  OptimizeSettings settings;
  const Node& table = document(scene)["optimize"];
  if (!table) return settings;
  table.allow_only({"variables", "bounds", "prior", "method", "iterations", "starts", "spread", "rate",
                    "coarse_to_fine", "smoothness", "tolerance", "segments", "guess", "samples"});
  listed_variables(scene);
  if (table["bounds"] && table["bounds"].kind != Node::Kind::table) {
    table["bounds"].fail("must be a table, as in { \"ball.velocity\" = [-20, 20] }");
  }
  for (const auto& [path, node] : values_by_path(scene, table["bounds"]))
    read_bound(scene, path, *node, settings.bounds);
  for (const auto& [path, node] : values_by_path(scene, table["prior"]))
    settings.priors.push_back(read_prior(scene, path, *node));
  settings.method = read_method(table["method"]);
  if (table["iterations"]) settings.iterations = table["iterations"].as_integer(0, most_iterations);
  if (table["starts"]) settings.starts = table["starts"].as_integer(1, most_starts);
  if (table["spread"]) settings.spread = table["spread"].as_number(positive);
  if (table["rate"]) {
    settings.rate = table["rate"].as_number(positive);
  } else if (settings.method == Method::gradient_descent || settings.method == Method::adam) {
    table["method"].fail(fmt::format("{} needs a step size; add one, as in rate = 0.01", name_of(settings.method)));
  }
  if (table["tolerance"]) settings.tolerance = table["tolerance"].as_number(zero_to_one);
  if (table["samples"]) settings.samples = static_cast<std::size_t>(table["samples"].as_integer(0, most_samples));
  read_grid_keys(table, settings);
  read_segments(scene, table, settings);
  return settings;
}

void check_optimize_table(const Scene& scene) { read_optimize_table(scene); }

}  // namespace saltus::inline jobs
