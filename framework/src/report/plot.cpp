#include "report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

namespace saltus::inline report {
namespace {

constexpr std::size_t fewest_points = 60, most_points = 2000;

/// Of each stretch of a line: its least value, its greatest, and a gap if it has one.
std::vector<std::size_t> extremes(const std::vector<double>& y, std::size_t stretches) {
  std::set<std::size_t> kept = {0, y.size() - 1};
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    std::size_t least = stretch * y.size() / stretches;
    std::size_t greatest = least;
    std::size_t gap = 0;
    for (std::size_t i = least; i < (stretch + 1) * y.size() / stretches; ++i) {
      if (y[i] < y[least] || std::isnan(y[least])) least = i;
      if (y[i] > y[greatest] || std::isnan(y[greatest])) greatest = i;
      if (std::isnan(y[i])) gap = i;
    }
    kept.insert({least, greatest, gap});
  }
  return {kept.begin(), kept.end()};
}

std::vector<std::size_t> kept_points(const Series& series, std::size_t points) {
  std::vector<std::size_t> all(series.y.size());
  std::iota(all.begin(), all.end(), 0);
  if (all.size() <= points) return all;
  if (series.style != Series::Style::points) return extremes(series.y, points / 2);
  // The extremes of scattered points would show only their envelope.
  std::erase_if(all, [&](std::size_t i) { return std::isnan(series.y[i]); });
  std::vector<std::size_t> spread(std::min(points, all.size()));
  for (std::size_t i = 0; i < spread.size(); ++i) spread[i] = all[i * all.size() / spread.size()];
  return spread;
}

}  // namespace

Plot thinned(const Plot& plot, std::size_t points) {
  Plot thin{plot.title, plot.x_label, plot.y_label, {}, plot.log_x, plot.log_y, plot.equal_scales, plot.marks};
  for (const Series& series : plot.series) {
    if (!series.x.empty() && series.x.size() != series.y.size()) {
      throw InputError(fmt::format("the plot '{}' has a series with {} values of x and {} of y", plot.title,
                                   series.x.size(), series.y.size()));
    }
    Series copy{
        series.label, {}, {}, series.style, series.color < 0 ? static_cast<int>(thin.series.size()) : series.color};
    for (const std::size_t i :
         kept_points(series, std::clamp(points / plot.series.size(), fewest_points, most_points))) {
      copy.x.push_back(series.x.empty() ? static_cast<double>(i) : series.x[i]);
      copy.y.push_back(series.y[i]);
    }
    thin.series.push_back(std::move(copy));
  }
  return thin;
}

const char* palette_color(std::size_t index) {
  constexpr std::array colors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333",
                                 "#8c6d31", "#6a3d9a", "#b2182b", "#7fb800", "#17becf", "#f781bf", "#1b3a7a",
                                 "#9aa1aa", "#ff8c69", "#005a32", "#b39ddb", "#c9b800", "#800050"};
  return colors[index % colors.size()];
}

}  // namespace saltus::inline report
