// A rollout's result, as JSON and as text.
#include <fmt/format.h>

#include "command.hpp"
#include "formats/abridged.hpp"

namespace saltus::cli {
namespace {

constexpr std::size_t most_states_shown = 16;
constexpr std::size_t most_impacts_shown = 8;

Values as_values(const std::map<std::string, double>& numbers) { return {numbers.begin(), numbers.end()}; }

Rows rows_of(const Values& values, std::size_t most) {
  Rows rows;
  for (const auto& [path, value] : values) {
    if (rows.size() == most) {
      rows.push_back({fmt::format("and {} more", values.size() - most), "--json has them all"});
      break;
    }
    rows.push_back({path, brief(value)});
  }
  return rows;
}

Rows rows_of(const std::vector<Impact>& impacts) {
  Rows rows;
  for (const Impact& impact : impacts) {
    if (rows.size() == most_impacts_shown) {
      rows.push_back({"", fmt::format("and {} more", impacts.size() - most_impacts_shown)});
      break;
    }
    rows.push_back({fmt::format("{:.6f}", impact.time), impact.between[0] + ", " + impact.between[1],
                    brief(impact.impulse), remark_on(impact)});
  }
  return rows;
}

}  // namespace

std::string brief(const Array& value) { return abridged(value); }

Json to_json(const Result& result) {
  Json impacts = Json::array();
  for (const Impact& impact : result.impacts) {
    impacts.emplace_back(Json{{"time", impact.time},
                              {"between", Json::array({impact.between[0], impact.between[1]})},
                              {"impulse", impact.impulse},
                              {"speed", impact.speed},
                              {"grazing", impact.grazing},
                              {"simultaneous", impact.simultaneous},
                              {"flat", impact.flat}});
  }
  Json json;
  json["loss"] = result.loss;
  json["losses"] = as_values(result.losses);
  json["violation"] = as_values(result.violation);
  json["final"] = result.final;
  json["impacts"] = std::move(impacts);
  json["approximate_steps"] = result.approximate_steps;
  if (!result.gradient.empty()) json["gradient"] = result.gradient;
  return json;
}

void Session::show(const Result& result) {
  warn(result.warnings);
  json().update(to_json(result));
  if (arguments().json) return;

  field("loss", fmt::format("{:.10g}", result.loss));
  if (result.approximate_steps > 0) field("approximate steps", std::to_string(result.approximate_steps));
  if (result.losses.size() > 1) table({"loss", "value"}, rows_of(as_values(result.losses), most_states_shown));
  if (!result.violation.empty())
    table({"constraint", "violation"}, rows_of(as_values(result.violation), most_states_shown));
  if (!result.gradient.empty()) table({"gradient by", "value"}, rows_of(result.gradient, result.gradient.size()));
  table({"at the end", "value"}, rows_of(result.final, most_states_shown));
  if (!result.impacts.empty()) table({"impact at (s)", "between", "impulse (N s)"}, rows_of(result.impacts));
}

void Session::show(const Spread& spread) {
  if (spread.count == 0) return;
  Json& shown = json()["spread"];
  shown["count"] = spread.count;
  shown["standard_deviation"] = spread.deviation;
  shown["least"] = spread.least;
  shown["greatest"] = spread.greatest;
  field(fmt::format("loss in {} draws", spread.count),
        fmt::format("{} to {}, with a standard deviation of {}", brief(spread.least), brief(spread.greatest),
                    brief(spread.deviation)));
}

}  // namespace saltus::cli
