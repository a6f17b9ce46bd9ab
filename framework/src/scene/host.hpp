// Finds and loads plugin libraries. They are never unloaded. Safe to call from any thread.
#pragma once

#include <filesystem>
#include <saltus/detail/descriptor.hpp>
#include <string>
#include <vector>

namespace saltus::inline scene {

using detail::Descriptor;
using detail::PluginKind;
using PluginPaths = std::vector<std::filesystem::path>;

/// Looks among registered classes, then in `paths`, in SALTUS_PLUGIN_PATH, and beside the core library.
/// Throws PluginError, with a suggestion if the name is unknown.
SALTUS_API const Descriptor& find_plugin(PluginKind kind, const std::string& name, const PluginPaths& paths);

/// The names of all plugins of a kind that find_plugin() would find, sorted.
SALTUS_API std::vector<std::string> plugin_names(PluginKind kind, const PluginPaths& paths);

}  // namespace saltus::inline scene
