#include "program/project.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <saltus/plugins.hpp>

#include "base/write_file.hpp"

namespace saltus::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_name = 32;

/// The files of sdk/templates, by their paths there.
const std::map<std::string, std::string_view> templates{
#include "templates.inc"
};

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

void check_name(const std::string& kind, const std::string& name) {
  const auto allowed = [](char c) { return is_lower(c) || (c >= '0' && c <= '9') || c == '_'; };
  if (name.empty() || name.size() > longest_name || !is_lower(name[0]) || !std::ranges::all_of(name, allowed)) {
    throw InputError(fmt::format(
        "a plugin's name is up to {} lower-case letters, digits and underscores, and starts with a letter, as in "
        "soft_floor",
        longest_name));
  }
  if (kind == "contact" && (name == "type" || name == "friction" || name == "restitution")) {
    throw InputError(fmt::format("contact.{} is a key of every scene; choose another name", name));
  }
  for (const PluginInfo& plugin : list_plugins().plugins) {
    if (plugin.kind == kind && plugin.name == name) {
      throw InputError(fmt::format("there is already a {} plugin named '{}'; choose another name", kind, name));
    }
  }
}

/// soft_floor and contact give SoftFloorContact. With the kind, it cannot be a macro or the parameter T.
std::string class_name(const std::string& name, const std::string& kind) {
  std::string joined;
  bool starts_word = true;
  for (const char c : name + "_" + kind) {
    if (c != '_') joined += starts_word && is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c;
    starts_word = c == '_';
  }
  return joined;
}

std::string filled(std::string_view text, const std::string& kind, const std::string& name) {
  const std::map<std::string_view, std::string> words{
      {"my_plugin", name}, {"my_kind", kind}, {"MyPlugin", class_name(name, kind)}};
  std::string result;
  while (!text.empty()) {
    const auto word = std::ranges::find_if(words, [&](const auto& entry) { return text.starts_with(entry.first); });
    result += word == words.end() ? text.substr(0, 1) : std::string_view(word->second);
    text.remove_prefix(word == words.end() ? 1 : word->first.size());
  }
  return result;
}

}  // namespace

std::vector<fs::path> new_project(const std::string& kind, const std::string& name, bool force_law) {
  if (kind != "contact" && kind != "integrator" && kind != "loss" && kind != "model") {
    throw InputError("the kind of a plugin is contact, integrator, loss or model, as in: saltus new contact NAME");
  }
  if (force_law && kind != "contact") throw InputError("--force-law goes with the kind contact alone");
  check_name(kind, name);
  const fs::path folder = name;
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(folder, ignored)) &&
      !(fs::is_directory(folder, ignored) && fs::is_empty(folder, ignored))) {
    throw InputError(folder.string() + " already exists; remove it, or choose another name");
  }
  const std::string example = force_law ? "force_law" : kind;
  const std::pair<std::string, std::string> sources[] = {{name + ".cpp", example + "/plugin.cpp"},
                                                         {"scene.toml", example + "/scene.toml"},
                                                         {"CMakeLists.txt", "CMakeLists.txt.in"},
                                                         {"README.md", "README.md.in"}};
  std::vector<fs::path> files;
  for (const auto& [file, source] : sources) {
    write_file(files.emplace_back(folder / file), filled(templates.at(source), kind, name));
  }
  return files;
}

}  // namespace saltus::cli
