#include <fmt/format.h>

#include <map>
#include <memory>
#include <saltus/plugin/contact_model.hpp>
#include <saltus/plugins.hpp>

#include "scene/library.hpp"

namespace saltus {
namespace {

/// Notes what a plugin declares.
class SettingList final : public Parameters<double> {
 public:
  explicit SettingList(std::vector<PluginSetting>& settings) : settings_(settings) {}

  void add(double& /*member*/, std::string_view key, const Spec& spec) override { real(key, "number", spec); }
  void add(Vec3<double>& /*member*/, std::string_view key, const Spec& spec) override { real(key, "vector", spec); }
  void add(Tensor<double>& /*member*/, std::string_view key, const Spec& spec) override { real(key, "array", spec); }
  void add(Signal<double>& /*member*/, std::string_view key, const Spec& spec) override { real(key, "signal", spec); }

  void option(bool& member, std::string_view key, std::string_view help) override {
    note(key, "boolean", fmt::to_string(member), {.help = help});
  }
  void option(int& member, std::string_view key, const Spec& spec) override {
    note(key, "integer", fmt::to_string(member), spec);
  }
  void option(double& member, std::string_view key, const Spec& spec) override {
    note(key, "number", spec.range.contains(member) ? fmt::to_string(member) : "", spec);
  }
  void option(std::string& member, std::string_view key, std::string_view help) override {
    note(key, "text", member.empty() ? "" : '"' + member + '"', {.help = help});
  }
  void option(Node& /*member*/, std::string_view key, std::string_view help) override {
    note(key, "any", "", {.help = help});
  }

 private:
  void real(std::string_view key, const char* type, const Spec& spec) {
    note(key, type, spec.initial ? fmt::to_string(*spec.initial) : "", spec);
    settings_.back().differentiable = true;
  }
  void note(std::string_view key, const char* type, const std::string& initial, const Spec& spec) {
    settings_.push_back({std::string(key), type, initial, std::string(spec.unit), spec.range, std::string(spec.help)});
  }

  std::vector<PluginSetting>& settings_;
};

PluginInfo inspect(const LoadedPlugin& loaded) {
  const Descriptor& descriptor = *loaded.descriptor;
  PluginInfo info{std::string(kind_name(descriptor.kind)), descriptor.name, loaded.file, descriptor.summary};
  const std::unique_ptr<Plugin<double>> plugin(descriptor.create_double());
  SettingList settings(info.settings);
  plugin->declare(settings);
  if (descriptor.kind == PluginKind::contact) {
    auto& model = static_cast<ContactModel<double>&>(*plugin);
    info.has_impulse_law = model.impulse_law() != nullptr;
    info.has_force_law = model.force_law() != nullptr;
    info.pulls = model.pulls();
  }
  return info;
}

}  // namespace

PluginList list_plugins(const std::vector<std::filesystem::path>& folders) {
  PluginList list;
  std::map<std::pair<std::string_view, std::string_view>, LoadedPlugin> chosen;
  for (const LoadedPlugin& plugin : load_all_plugins(folders, list.warnings)) {
    chosen.try_emplace({kind_name(plugin.descriptor->kind), plugin.descriptor->name}, plugin);
  }
  for (const auto& [key, plugin] : chosen) {
    try {
      list.plugins.push_back(inspect(plugin));
    } catch (const std::exception& error) {
      list.warnings.push_back(fmt::format("the {} plugin '{}' failed: {}", key.first, key.second, error.what()));
    }
  }
  return list;
}

}  // namespace saltus
