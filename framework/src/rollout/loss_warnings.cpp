#include "rollout/loss_warnings.hpp"

#include <fmt/format.h>

#include "scene/inspect.hpp"
#include "scene/program.hpp"
#include "scene/results.hpp"

namespace saltus::inline rollout {
namespace {

std::string label_of(const std::string& name, bool is_constraint) {
  return fmt::format("the {} '{}'", is_constraint ? "constraint" : "loss", name);
}

/// Nothing if it is no path, as it need not be in a plugin's loss.
std::optional<Selection> observed(const Schema& schema, const Node& path) {
  try {
    return path.kind == Node::Kind::text ? std::optional(schema.observed(path.text)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool is_varied(const Schema& schema, const Selection& read, const std::vector<std::string>& variables) {
  const std::size_t width = element_count(schema.entries[read.entry].quantity.shape_in_time);
  return std::ranges::any_of(variables, [&](const std::string& path) {
    const Selection varied = schema.input(path);
    if (varied.entry != read.entry) return false;
    return varied.whole || read.whole || std::ranges::any_of(varied.indices, [&](std::size_t index) {
             return std::ranges::binary_search(read.indices, index % width);
           });
  });
}

/// The whole path that the loss reads, if the variables cannot change the loss.
std::optional<Quantity> constant_input(const Scene& scene, const WrittenLoss& loss,
                                       const std::vector<std::string>& variables) {
  const Schema& schema = SceneAccess::program(scene)->schema();
  const auto is_own = [&](const std::string& path) { return path.starts_with(loss.name + '.'); };
  const Node& time = loss.table["time"];
  const bool at_start = (time.kind == Node::Kind::integer || time.kind == Node::Kind::real) && time.number == 0;
  const auto is_constant = [&](const std::optional<Selection>& read) {
    if (!read || is_varied(schema, *read, variables)) return false;
    const Entry& entry = schema.entries[read->entry];
    if (entry.quantity.role == Quantity::Role::state) return at_start;
    return entry.quantity.role != Quantity::Role::result && !entry.follows;
  };
  const std::optional<Selection> of = observed(schema, loss.table["of"]);
  if (!is_constant(of) || (loss.table["to"] && !is_constant(observed(schema, loss.table["to"]))) ||
      std::ranges::any_of(variables, is_own)) {
    return std::nullopt;
  }
  return scene.describe(schema.entries[of->entry].quantity.path);
}

bool is_unset_signal(const Quantity& quantity) { return quantity.role == Quantity::Role::signal && !quantity.given; }

void warn_of_constants(const Scene& scene, const std::vector<std::string>& variables, bool of_unset_signals,
                       std::vector<std::string>& warnings) {
  for (const WrittenLoss& loss : losses_and_constraints(scene)) {
    const std::optional<Quantity> read = constant_input(scene, loss, variables);
    if (!read || is_unset_signal(*read) != of_unset_signals) continue;
    const std::string applied = read->path.substr(0, read->path.find('.')) + ".applied_torque";
    const bool has_motors = read->path.ends_with(".torque") && SceneAccess::program(scene)->schema().find(applied);
    warnings.push_back(fmt::format("no variable can change {}: it reads {}, which {}{}",
                                   label_of(loss.name, loss.is_constraint), read->path,
                                   of_unset_signals ? "the scene leaves at its default" : "is no variable",
                                   has_motors ? "; what servos and actuators apply is in " + applied : ""));
  }
}

}  // namespace

std::vector<WrittenLoss> losses_and_constraints(const Scene& scene) {
  std::vector<WrittenLoss> all;
  for (const bool is_constraint : {true, false}) {
    const Node& group = document(scene)[is_constraint ? "constraint" : "loss"];
    for (std::size_t k = 0; k < group.items.size(); ++k) all.push_back({group.keys[k], group.items[k], is_constraint});
  }
  return all;
}

void warn_of_forces_at_impacts(const Assembly<double>& assembly, Result& result) {
  const double step = assembly.timeline.duration() / static_cast<double>(assembly.timeline.grid_steps());
  for (const LossPart<double>& loss : assembly.losses) {
    if (!loss.schedule.reads_force) continue;
    const std::string& name = loss.section->name();
    const Node& table = assembly.reading.source.root[loss.is_constraint ? "constraint" : "loss"][name];
    const std::optional<Selection> read = observed(assembly.schema(), table["of"]);
    // The mean of a force over time is an impulse, which is finite.
    if (!read || table["type"].text == "linear" || loss.weight == 0) continue;
    const Entry& entry = assembly.schema().entries[read->entry];
    if (!is_step_mean(entry.source)) continue;
    const std::string owner = entry.quantity.path.substr(0, entry.quantity.path.rfind('.'));
    const std::vector<double>& times = loss.schedule.times;
    const auto found = std::ranges::find_if(result.impacts, [&](const Impact& impact) {
      const bool is_read = times.empty() || (impact.time >= times.front() - step && impact.time <= times.back());
      return is_read && impact.impulse > 0 && std::ranges::any_of(impact.between, [&](const std::string& side) {
               return side == owner || side.starts_with(owner + '.');
             });
    });
    if (found == result.impacts.end()) continue;
    result.warnings.push_back(fmt::format(
        "{} reads {} across the hard impact of {} and {} at t = {:.6g} s, where it grows without bound as the step "
        "shrinks; use {}.contact_impulse, or soften the contact with law = \"compliant\" in a [pair]",
        label_of(name, loss.is_constraint), entry.quantity.path, found->between[0], found->between[1], found->time,
        owner));
  }
}

void warn_of_unset_signals(const Scene& scene, const std::vector<std::string>& variables,
                           std::vector<std::string>& warnings) {
  warn_of_constants(scene, variables, true, warnings);
}

void warn_of_idle_losses(const Scene& scene, const std::vector<std::string>& variables,
                         std::vector<std::string>& warnings) {
  warn_of_constants(scene, variables, false, warnings);
}

}  // namespace saltus::inline rollout
