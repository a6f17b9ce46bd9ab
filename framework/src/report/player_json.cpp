// The motion as data for the page. Long lists of coordinates are float32, in base64.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/markup.hpp"
#include "report/motion.hpp"

namespace saltus::inline report {
namespace {

using Point = Animation::Point;

constexpr std::size_t most_impacts = 500;
constexpr std::size_t most_named = 16;

class Floats {
 public:
  void add(const Point& point) { numbers_.insert(numbers_.end(), point.begin(), point.end()); }
  std::string json() const {
    return '"' + base64({reinterpret_cast<const char*>(numbers_.data()), numbers_.size() * sizeof(float)}) + '"';
  }

 private:
  std::vector<float> numbers_;
};

template <class Items, class ToJson>
std::string list_of(const Items& items, const ToJson& to_json, std::size_t most = SIZE_MAX) {
  std::string list;
  for (std::size_t k = 0; k < std::min(items.size(), most); ++k) list += (k == 0 ? "" : ",") + to_json(items[k]);
  return '[' + list + ']';
}

template <class Numbers>
std::string numbers(const Numbers& values) {
  return fmt::format("[{}]", fmt::join(values, ","));
}

std::string solid_json(const DrawnMotion& motion, const Animation::Solid& solid) {
  Floats position, axes;
  for (const Point& point : solid.position) position.add(point);
  // Particles never turn, and there may be thousands.
  const bool turns =
      std::any_of(solid.axes.begin(), solid.axes.end(), [&](const auto& at) { return at != solid.axes[0]; });
  for (std::size_t k = 0; k < (turns ? solid.axes.size() : 1); ++k) {
    for (const Point& axis : solid.axes[k]) axes.add(axis);
  }
  return fmt::format(R"({{"name":{},"kind":{},"color":"{}","radius":{},"half":{},"fixed":{},"position":{},"axes":{}}})",
                     quote_json(solid.name), quote_json(solid.kind), motion.color_of(solid.name), solid.radius,
                     numbers(solid.half), solid.fixed, position.json(), axes.json());
}

std::string take_json(const DrawnMotion& motion, const DrawnMotion::Take& take) {
  const Animation& animation = take.animation;
  std::vector<std::string> trails;
  for (const auto& [owner, points] : take.trails) {
    Floats position;
    for (const Point& point : points) position.add(point);
    trails.push_back(fmt::format(R"({{"color":"{}","position":{}}})", motion.color_of(owner), position.json()));
  }
  Floats markers;
  for (std::size_t frame = 0; frame < animation.time.size(); ++frame) {
    for (const Animation::Marker& marker : animation.markers) markers.add(marker.position[frame]);
  }
  return fmt::format(
      R"({{"trails":[{}],"time":{},"solids":{},"markers":{},"markerColors":{},"lines":{}}})", fmt::join(trails, ","),
      numbers(animation.time), list_of(animation.solids, [&](const auto& solid) { return solid_json(motion, solid); }),
      markers.json(),
      list_of(animation.markers, [&](const auto& marker) { return quote_json(motion.color_of(marker.name)); }),
      list_of(animation.lines, numbers<std::array<std::size_t, 2>>));
}

std::string film_json(const Film& film) {
  return fmt::format(R"({{"caption":{},"time":{},"frames":{}}})", quote_json(film.caption), numbers(film.time),
                     list_of(film.frames, [](const std::string& png) { return '"' + png_address(png) + '"'; }));
}

std::string impact_json(const Impact& impact) {
  return fmt::format(R"({{"time":{},"between":{}}})", impact.time, list_of(impact.between, quote_json));
}

}  // namespace

std::string player_json(const DrawnMotion& motion, const std::vector<Film>& films) {
  const auto owner_json = [&](const std::string& name) {
    return fmt::format(R"({{"name":{},"color":"{}"}})", quote_json(name), motion.color_of(name));
  };
  const bool shapes = motion.has_shapes();
  return fmt::format(
      R"({{"duration":{},"planar":{},"up":{},"owners":{},"goals":{},"impacts":{},"after":{},"before":{},"films":{}}})",
      motion.scene.duration(), motion.planar(), motion.up, list_of(motion.owners, owner_json, most_named),
      list_of(motion.goals, numbers<Point>), list_of(motion.after.result.impacts, impact_json, most_impacts),
      shapes ? take_json(motion, motion.after) : "null",
      shapes && motion.before ? take_json(motion, *motion.before) : "null", list_of(films, film_json));
}

}  // namespace saltus::inline report
