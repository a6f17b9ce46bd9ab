#include "formats/recording/format.hpp"

#include <functional>

#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

/// Visits a table whose keys are paths. Written without quotes, a path is a nest of tables.
void for_each_path(const Node& table, const std::string& prefix,
                   const std::function<void(const std::string&, const Node&)>& visit) {
  if (table && table.kind != Node::Kind::table) table.fail("must be a table whose keys are paths");
  for (std::size_t i = 0; i < table.keys.size(); ++i) {
    if (table.items[i].kind == Node::Kind::table) {
      for_each_path(table.items[i], prefix + table.keys[i] + ".", visit);
    } else {
      visit(prefix + table.keys[i], table.items[i]);
    }
  }
}

std::vector<std::string> headers_of(const Node& node) {
  if (node.kind != Node::Kind::list) return {node.as_text()};
  std::vector<std::string> headers;
  for (const Node& item : node.items) {
    for (std::string& header : headers_of(item)) headers.push_back(std::move(header));
  }
  return headers;
}

Unit unit_of(const Node& node) {
  if (node.kind != Node::Kind::text) {
    if (node.as_number() == 0) node.fail("a scale cannot be zero; for millimetres it is 0.001");
    return {node.as_number()};
  }
  const std::optional<Unit> unit = parse_unit(node.text);
  if (!unit) node.fail(in_quotes(node.text) + R"( is no known unit; give one such as "mm" or "deg/s", or a factor)");
  return *unit;
}

}  // namespace

RecordingFormat read_recording_format(const Node& table) {
  RecordingFormat format;
  if (!table) return format;
  table.allow_only({"time", "columns", "scale", "horizon", "initial"});
  if (table["time"]) format.time = table["time"].as_text();
  if (table["horizon"]) format.horizon = table["horizon"].as_number(positive);
  if (table["initial"]) table["initial"].as_choice({"first_row", "fit"});
  for_each_path(table["columns"], "", [&](const std::string& path, const Node& node) {
    format.columns.push_back({path, headers_of(node), &node});
  });
  for_each_path(table["scale"], "", [&](const std::string& path, const Node& node) {
    format.scales.push_back({path, unit_of(node), &node});
    if (path == "time" && format.scales.back().unit.scale < 0) node.fail("must be above 0");
  });
  return format;
}

}  // namespace saltus::inline formats
