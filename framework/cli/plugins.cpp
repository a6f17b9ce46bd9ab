#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <saltus/plugins.hpp>

#include "command.hpp"

namespace saltus::cli {
namespace {

Json to_json(const PluginInfo& plugin) {
  Json settings = Json::array();
  for (const PluginSetting& setting : plugin.settings) {
    settings.emplace_back(Json{{"key", setting.key},
                               {"type", setting.type},
                               {"default", setting.initial.empty() ? Json() : Json(setting.initial)},
                               {"unit", setting.unit},
                               {"lower", setting.range.lower},
                               {"upper", setting.range.upper},
                               {"differentiable", setting.differentiable},
                               {"help", setting.help}});
  }
  return Json{{"kind", plugin.kind},
              {"name", plugin.name},
              {"file", plugin.file.string()},
              {"summary", plugin.summary},
              {"impulse_law", plugin.has_impulse_law},
              {"settings", std::move(settings)}};
}

std::string describe(const PluginSetting& setting) {
  const Range& range = setting.range;
  std::vector<std::string> facts = {setting.type};
  if (!setting.unit.empty()) facts.push_back(setting.unit);
  if (std::isfinite(range.lower) && std::isfinite(range.upper)) {
    facts.push_back(fmt::format("{:g} to {:g}", range.lower, range.upper));
  } else if (std::isfinite(range.lower)) {
    facts.push_back(fmt::format("{} {:g}", range.excludes_lower ? ">" : ">=", range.lower));
  } else if (std::isfinite(range.upper)) {
    facts.push_back(fmt::format("<= {:g}", range.upper));
  }
  if (!setting.initial.empty()) facts.push_back("default " + setting.initial);
  return fmt::format("{}{}({})", setting.help, setting.help.empty() ? "" : " ", fmt::join(facts, ", "));
}

class Plugins : public Command {
  void declare(Arguments&) override {}

  int run(Session& session) override {
    const PluginList list = session.timed([&] { return list_plugins(session.arguments().load.plugin_paths); });
    session.warn(list.warnings);
    session.json()["plugins"] = Json::array();
    for (const PluginInfo& plugin : list.plugins) {
      session.json()["plugins"].push_back(to_json(plugin));
      Rows rows = {{plugin.kind + " " + plugin.name, plugin.summary}, {"", plugin.file.string()}};
      for (const PluginSetting& setting : plugin.settings) rows.push_back({"  " + setting.key, describe(setting)});
      session.table({}, rows);
    }
    return 0;
  }
};

const Registration<Plugins> registration("plugins", "List the installed plugins, with their settings");

}  // namespace
}  // namespace saltus::cli
