#include "jobs/learn/collect_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

constexpr long most_knots = 1'000'000;

std::vector<Quantity> targets_of(const Scene& scene, const std::string& pattern, const Node& where) {
  if (!pattern.starts_with("*.")) return {input_named(scene, pattern, where)};
  std::vector<Quantity> targets;
  for (const std::string& body : moving_bodies(scene)) {
    targets.push_back(input_named(scene, body + pattern.substr(1), where));
  }
  if (targets.empty()) where.fail("'*' stands for each body that is not fixed, and the scene has none");
  return targets;
}

void check_limit(const Draw& draw, const Array& limit, const Quantity& target, const Node& where) {
  const Extents& shape = target.shape_in_time;
  const std::size_t most_axes = draw.together ? std::min<std::size_t>(shape.size(), 1) : shape.size();
  if (limit.shape.size() > most_axes || !std::equal(limit.shape.rbegin(), limit.shape.rend(), shape.rbegin())) {
    where.fail(fmt::format("each limit must be one number, or match the last {} of {}, whose shape is [{}]",
                           draw.together ? "axis" : "axes", target.path, fmt::join(shape, ", ")));
  }
  for (const double number : limit.data) {
    if (!draw.offset && !target.range.contains(number)) {
      where.fail(fmt::format("{} cannot be {}; narrow the range", target.path, number));
    }
  }
}

Draw read_draw(const Scene& scene, const std::string& pattern, const Node& entry) {
  Draw draw{.targets = targets_of(scene, pattern, entry)};
  const bool table = entry.kind == Node::Kind::table;
  if (table) {
    entry.allow_only({"range", "offset", "together", "knots"});
    if (entry["offset"]) draw.offset = entry["offset"].as_bool();
    if (entry["together"]) draw.together = entry["together"].as_bool();
    if (entry["knots"]) draw.knots = entry["knots"].as_integer(1, most_knots);
    if (entry["knots"] && draw.targets[0].role != Quantity::Role::signal) {
      entry["knots"].fail("only a signal has knots; remove this key");
    }
  }
  const Node& range = table ? entry["range"] : entry;
  if (range.kind != Node::Kind::list || range.items.size() != 2) {
    entry.fail("write a range as [lower, upper], or as { range = [lower, upper] }");
  }
  draw.lower = range.items[0].as_array();
  draw.upper = range.items[1].as_array();
  for (const Quantity& target : draw.targets) {
    if (target.role == Quantity::Role::signal && whole_path(scene, target.path) != target.path) {
      entry.fail("a signal is drawn whole; give each limit a number for each component, as in [[-1, 0], [1, 0]]");
    }
    check_limit(draw, draw.lower, target, range);
    check_limit(draw, draw.upper, target, range);
  }
  if (draw.lower.size() == 0 || draw.upper.size() == 0) range.fail("this value has no numbers to draw");
  for (std::size_t i = 0; i < std::max(draw.lower.size(), draw.upper.size()); ++i) {
    if (draw.lower[i % draw.lower.size()] > draw.upper[i % draw.upper.size()]) {
      range.fail("the lower limit is above the upper; write [lower, upper]");
    }
  }
  return draw;
}

void read_entry(const Scene& scene, const std::string& pattern, const Node& entry, std::vector<Draw>& draws) {
  // TOML reads a path without quotes as nested tables.
  const auto holds_ranges = [](const Node& item) {
    return item.kind == Node::Kind::list || item.kind == Node::Kind::table;
  };
  if (entry.kind == Node::Kind::table && !entry["range"] && !entry.items.empty() &&
      std::all_of(entry.items.begin(), entry.items.end(), holds_ranges)) {
    for (std::size_t i = 0; i < entry.keys.size(); ++i) {
      read_entry(scene, pattern + "." + entry.keys[i], entry.items[i], draws);
    }
  } else if (entry.kind == Node::Kind::list && !entry.items.empty() && entry.items[0].kind == Node::Kind::table) {
    for (const Node& item : entry.items) draws.push_back(read_draw(scene, pattern, item));
  } else {
    draws.push_back(read_draw(scene, pattern, entry));
  }
}

}  // namespace

std::vector<std::string> moving_bodies(const Scene& scene) {
  const Node& bodies = document(scene)["body"];
  std::vector<std::string> names;
  for (std::size_t i = 0; i < bodies.keys.size(); ++i) {
    const Node& fixed = bodies.items[i]["fixed"];
    if (!fixed || !fixed.as_bool()) names.push_back(bodies.keys[i]);
  }
  return names;
}

CollectSettings read_collect_settings(const Scene& scene) {
  CollectSettings settings;
  const Node& table = document(scene)["collect"];
  if (!table) return settings;
  if (table.kind != Node::Kind::table) table.fail("must be a table of paths and their ranges");
  for (std::size_t i = 0; i < table.keys.size(); ++i) {
    const std::string& key = table.keys[i];
    const Node& entry = table.items[i];
    if (key == "every") {
      settings.every = entry.as_integer(1, 1'000'000'000);
    } else if (key == "gather") {
      settings.gather = entry.as_text();
      if (settings.gather.empty() || settings.gather.find('.') != std::string::npos) {
        entry.fail("must be the name of a model, such as \"sand\"");
      }
      if (moving_bodies(scene).empty()) entry.fail("the scene has no moving bodies to gather");
    } else if (key.find('.') == std::string::npos && entry.kind != Node::Kind::table) {
      entry.fail("is neither a path nor a setting" + suggestion(key, {"every", "gather"}));
    } else {
      read_entry(scene, key, entry, settings.draws);
    }
  }
  return settings;
}

void check_collect_table(const Scene& scene) { read_collect_settings(scene); }

}  // namespace saltus::inline jobs
