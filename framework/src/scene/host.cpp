#include "scene/host.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <tuple>

#include "formats/text.hpp"
#include "scene/library.hpp"

namespace saltus {
namespace {

namespace fs = std::filesystem;

struct Registry {
  std::mutex mutex;
  std::list<Descriptor> registered;  ///< The latest first. None is removed, as scenes refer to them.
  std::map<std::tuple<PluginKind, std::string, PluginPaths>, const Descriptor*> found;
};

Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

bool is_named(const Descriptor& descriptor, PluginKind kind, std::string_view name) {
  return descriptor.kind == kind && descriptor.name == name;
}

/// What the user gave, as absolute paths. As with PATH, the variable may list folders that do not exist.
PluginPaths given_places(const PluginPaths& paths) {
  PluginPaths places;
  std::error_code ignored;
  for (const fs::path& path : paths) {
    if (!fs::exists(path, ignored)) throw PluginError(path.string() + ": this plugin folder does not exist");
    places.push_back(fs::absolute(path, ignored));
  }
  const char* variable = std::getenv("SALTUS_PLUGIN_PATH");
  if (variable == nullptr) return places;
  std::istringstream entries(variable);
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (!entry.empty()) places.push_back(fs::absolute(entry, ignored));
  }
  return places;
}

/// The libraries in a folder, sorted; or the place itself if it is a file.
PluginPaths libraries_in(const fs::path& place) {
  std::error_code failure;
  if (fs::is_regular_file(place, failure)) return {place};
  PluginPaths files;
  for (fs::directory_iterator entry(place, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure)) {
    std::error_code ignored;
    if (entry->path().extension() == ".so" && entry->is_regular_file(ignored)) files.push_back(entry->path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string usual_file(PluginKind kind, std::string_view name) {
  return fmt::format("{}_{}.so", kind_name(kind), name);
}

void load_place(const fs::path& place, std::vector<LoadedPlugin>& plugins, std::vector<std::string>& problems) {
  std::error_code ignored;
  if (!fs::exists(place, ignored)) problems.push_back(place.string() + ": this plugin folder does not exist");
  const std::size_t first = plugins.size();
  for (const fs::path& file : libraries_in(place)) {
    try {
      plugins.push_back({&load_library(file), file});
    } catch (const PluginError& error) {
      problems.emplace_back(error.what());
    }
  }
  std::stable_partition(plugins.begin() + static_cast<std::ptrdiff_t>(first), plugins.end(), [](const auto& plugin) {
    return plugin.file.filename() == usual_file(plugin.descriptor->kind, plugin.descriptor->name);
  });
}

/// By the name of its file. If that file is there and cannot be loaded, no other may stand in for it unnoticed.
const Descriptor* find_by_file(const fs::path& place, PluginKind kind, const std::string& name) {
  std::error_code ignored;
  const bool is_file = fs::is_regular_file(place, ignored);
  const fs::path file = is_file ? place : place / usual_file(kind, name);
  if (name.find('/') != std::string::npos || !fs::is_regular_file(file, ignored)) return nullptr;
  const Descriptor& descriptor = load_library(file);
  return is_named(descriptor, kind, name) ? &descriptor : nullptr;
}

const Descriptor& search(PluginKind kind, const std::string& name, const PluginPaths& paths) {
  std::vector<std::string> problems;
  for (const fs::path& place : given_places(paths)) {
    if (const Descriptor* descriptor = find_by_file(place, kind, name)) return *descriptor;
    std::vector<LoadedPlugin> plugins;
    load_place(place, plugins, problems);
    for (const LoadedPlugin& plugin : plugins) {
      if (is_named(*plugin.descriptor, kind, name)) return *plugin.descriptor;
    }
  }
  if (const Descriptor* descriptor = find_by_file(installed_folder(), kind, name)) return *descriptor;

  std::vector<std::string> names = plugin_names(kind, paths);
  std::erase(names, name);
  std::string message =
      fmt::format("there is no {} plugin named {}{}", kind_name(kind), in_quotes(name),
                  names.empty() ? "; " + installed_folder().string() + " has none" : suggestion(name, names));
  message += message.ends_with('?') ? " " : ". ";
  message += "For a plugin of your own, give its folder with --plugin-path";
  for (const std::string& problem : problems) message += "\n  " + problem;
  throw PluginError(message);
}

std::vector<LoadedPlugin> load_given_plugins(const PluginPaths& paths, std::vector<std::string>& problems) {
  std::vector<LoadedPlugin> plugins;
  {
    const std::lock_guard lock(registry().mutex);
    for (const Descriptor& descriptor : registry().registered) plugins.push_back({&descriptor, {}});
  }
  for (const fs::path& place : given_places(paths)) load_place(place, plugins, problems);
  return plugins;
}

}  // namespace

void detail::register_descriptor(const Descriptor& descriptor) {
  check_descriptor(descriptor, "register_plugin");
  const std::lock_guard lock(registry().mutex);
  registry().registered.push_front(descriptor);
}

const Descriptor& scene::find_plugin(PluginKind kind, const std::string& name, const PluginPaths& paths) {
  const auto key = std::make_tuple(kind, name, given_places(paths));
  Registry& known = registry();
  {
    const std::lock_guard lock(known.mutex);
    for (const Descriptor& descriptor : known.registered) {
      if (is_named(descriptor, kind, name)) return descriptor;
    }
    if (const auto found = known.found.find(key); found != known.found.end()) return *found->second;
  }
  const Descriptor& descriptor = search(kind, name, paths);
  const std::lock_guard lock(known.mutex);
  known.found.emplace(key, &descriptor);
  return descriptor;
}

std::vector<std::string> scene::plugin_names(PluginKind kind, const PluginPaths& paths) {
  std::set<std::string> names;
  std::vector<std::string> problems;
  for (const LoadedPlugin& plugin : load_given_plugins(paths, problems)) {
    if (plugin.descriptor->kind == kind) names.insert(plugin.descriptor->name);
  }
  // Installed files bear their plugins' names, so none is loaded just to be named.
  const std::string prefix = fmt::format("{}_", kind_name(kind));
  for (const fs::path& file : libraries_in(installed_folder())) {
    const std::string stem = file.stem().string();
    if (stem.starts_with(prefix)) names.insert(stem.substr(prefix.size()));
  }
  return {names.begin(), names.end()};
}

std::vector<LoadedPlugin> scene::load_all_plugins(const PluginPaths& paths, std::vector<std::string>& problems) {
  std::vector<LoadedPlugin> plugins = load_given_plugins(paths, problems);
  load_place(installed_folder(), plugins, problems);
  return plugins;
}

}  // namespace saltus
