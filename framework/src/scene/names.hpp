// The top level of a scene: its reserved tables, its named ones, and the plugins that they name.
#pragma once

#include "scene/host.hpp"
#include "scene/table.hpp"

namespace saltus::inline scene {

/// A [GROUP.NAME].
struct NamedTable {
  std::string group, name;
  const Node* node = nullptr;
};

/// Checks the format, the top-level keys and the names. Gives bodies and models by name, then planes, pairs and
/// losses, so that the order in the file changes nothing.
std::vector<NamedTable> named_tables(const Node& root);

/// Loads the plugin that `type` names, or `fallback` if it is missing. A failure is reported at that key.
const Descriptor& plugin_named(PluginKind kind, const Node& type, std::string_view fallback, const SceneSource& source);

/// Whether any value in the table came from the command line.
bool has_override(const Node& table);

}  // namespace saltus::inline scene
