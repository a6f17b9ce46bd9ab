// Which plugins are installed, and what each can be told.
#pragma once

#include <filesystem>
#include <saltus/array.hpp>
#include <saltus/error.hpp>
#include <string>
#include <vector>

namespace saltus {

struct PluginSetting {
  std::string key;
  std::string type;     ///< number, vector, array, signal, boolean, integer, text or any.
  std::string initial;  ///< The default as TOML; empty if there is none or it depends on the scene.
  std::string unit;
  Range range;
  std::string help;
  bool differentiable = false;
};

struct PluginInfo {
  std::string kind;  ///< contact, integrator, loss or model.
  std::string name;
  std::filesystem::path file;  ///< Empty for a class that the program registered.
  std::string summary;
  std::vector<PluginSetting> settings;
  /// A contact plugin with either can be named as a `law`.
  bool has_impulse_law = false, has_force_law = false;
  bool pulls = false;  ///< A contact plugin that says that it may.
};

struct PluginList {
  std::vector<PluginInfo> plugins;    ///< Sorted by kind, then name.
  std::vector<std::string> warnings;  ///< One for each library that could not be loaded, with the cause.
};

/// Loads every plugin that a scene could name: registered classes, then those in `folders`, in SALTUS_PLUGIN_PATH,
/// and in the install. The first of a kind and name wins. Throws PluginError if a folder does not exist.
SALTUS_API PluginList list_plugins(const std::vector<std::filesystem::path>& folders = {});

}  // namespace saltus
