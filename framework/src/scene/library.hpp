// One plugin library, and the folders in which they are looked for.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "scene/host.hpp"

namespace saltus::inline scene {

struct LoadedPlugin {
  const Descriptor* descriptor = nullptr;
  std::filesystem::path file;  ///< Empty if the program registered it.
};

std::string_view kind_name(PluginKind kind);

/// Throws PluginError unless the descriptor is complete, and of this ABI. `source` is for messages.
void check_descriptor(const Descriptor& descriptor, const std::string& source);

/// Loads a library for good, and checks its descriptor. Throws PluginError.
const Descriptor& load_library(const std::filesystem::path& file);

/// `saltus` beside the core library, wherever that has been moved.
const std::filesystem::path& installed_folder();

/// Each plugin that find_plugin() could give, with those of a name in its order of preference.
/// Why a library could not be loaded goes into `problems`.
std::vector<LoadedPlugin> load_all_plugins(const std::vector<std::filesystem::path>& paths,
                                           std::vector<std::string>& problems);

}  // namespace saltus::inline scene
