#include "scene/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/document/labels.hpp"

namespace saltus::inline scene {
namespace {

constexpr long newest_format = 1;
constexpr std::size_t most_named_tables = 100'000;
constexpr std::size_t most_planes = 1000;  ///< Each is endless, so one body can touch them all.

void check_format(const Node& format) {
  if (format && format.as_integer(1, std::numeric_limits<int>::max()) > newest_format) {
    format.fail(fmt::format("this saltus reads scenes up to format {}, not {}; install a newer saltus", newest_format,
                            format.number));
  }
}

void check_name(const NamedTable& table, std::map<std::string, std::string>& taken) {
  if (table.node->kind != Node::Kind::table) {
    table.node->fail(fmt::format("stands directly under [{0}]; give it a name, as in [{0}.NAME]", table.group));
  }
  if (is_reserved(table.name)) {
    table.node->fail(fmt::format("the name '{}' is reserved; choose another", table.name));
  }
  if (table.name.empty() || table.name.find_first_of(".,=") != std::string::npos || table.name.starts_with('"')) {
    table.node->fail("a name cannot be empty, start with a quote, or hold '.', ',' or '='; choose another");
  }
  if (const auto [first, added] = taken.emplace(table.name, table.group); !added) {
    table.node->fail(fmt::format("there is a {} of this name too; names must be unique", first->second));
  }
}

}  // namespace

std::vector<NamedTable> named_tables(const Node& root) {
  check_format(root["format"]);
  std::vector<std::string> known(reserved_names.begin(), reserved_names.end());
  known.insert(known.end(), named_groups.begin(), named_groups.end());
  root.allow_only(known);

  std::vector<NamedTable> tables;
  std::map<std::string, std::string> taken;
  for (const std::string group : named_groups) {
    const Node& members = root[group];
    if (members && members.kind != Node::Kind::table) members.fail(fmt::format("write each one as [{}.NAME]", group));
    if (tables.size() + members.keys.size() > most_named_tables) {
      members.fail(fmt::format("a scene may have at most {} named tables", most_named_tables));
    }
    if (group == "plane" && members.keys.size() > most_planes) {
      members.fail(fmt::format("a scene may have at most {} planes; make walls of fixed boxes", most_planes));
    }
    const auto first = group == "model" ? 0 : static_cast<long>(tables.size());
    for (std::size_t i = 0; i < members.keys.size(); ++i) {
      tables.push_back({group, members.keys[i], &members.items[i]});
      check_name(tables.back(), taken);
    }
    std::sort(tables.begin() + first, tables.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  }
  return tables;
}

const Descriptor& plugin_named(PluginKind kind, const Node& type, std::string_view fallback,
                               const SceneSource& source) {
  const std::string name = type || fallback.empty() ? type.as_text() : std::string(fallback);
  try {
    return *static_cast<const Descriptor*>(
        source.cache
            ->get(fmt::format("descriptor {} {}", static_cast<int>(kind), name),
                  [&] { return std::make_shared<const Descriptor>(find_plugin(kind, name, source.plugin_paths)); })
            .get());
  } catch (const PluginError& error) {
    if (!type) throw;
    throw PluginError(fmt::format("{}: {}: {}", type.origin, type.path, error.what()));
  }
}

bool has_override(const Node& table) {
  return std::any_of(table.items.begin(), table.items.end(),
                     [](const Node& item) { return item.origin.starts_with("--set") || has_override(item); });
}

}  // namespace saltus::inline scene
