#include "report/page_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "report/markup.hpp"
#include "report/plot.hpp"
#include "report/thin_mesh.hpp"

namespace saltus::inline report {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_impacts = 500;
constexpr std::size_t addable_points = 80'000;
constexpr std::size_t most_triangles = 60'000, fewest_triangles = 100;

std::string text_of(const Json& json) {
  return boost::replace_all_copy(json.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
}

/// What assets/data.js turns into a typed array of that name.
template <class Number, class From>
Json packed(const char* type, const std::vector<From>& from) {
  const std::vector<Number> numbers(from.begin(), from.end());
  return {{"packed", type},
          {"bytes", base64({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)})}};
}

template <class From>
Json floats(const std::vector<From>& numbers) {
  return packed<float>("Float32Array", numbers);
}

template <class From>
Json indices(const std::vector<From>& numbers) {
  return std::ranges::all_of(numbers, [](From index) { return index <= UINT16_MAX; })
             ? packed<std::uint16_t>("Uint16Array", numbers)
             : packed<std::uint32_t>("Uint32Array", numbers);
}

/// In single precision, unless that would show, as with the drift of an energy.
Json plotted(const std::vector<double>& numbers, bool logarithmic) {
  double lower = INFINITY;
  double upper = -INFINITY;
  for (const double number : numbers) {
    lower = std::fmin(lower, number);
    upper = std::fmax(upper, number);
  }
  const double size = std::max(-lower, upper);
  const bool single = !logarithmic && size < 1e30 && (size == 0 || upper - lower > 1e-3 * size + 1e-30);
  return single ? floats(numbers) : packed<double>("Float64Array", numbers);
}

Json json_of(const Plot& plot) {
  constexpr std::array styles = {"line", "dashed", "points", "line_and_points", "steps"};
  Json all = Json::array();
  const std::vector<double>* x = nullptr;
  for (const Series& series : plot.series) {
    all.push_back({{"label", without_folders(series.label)},
                   {"style", styles.at(static_cast<std::size_t>(series.style))},
                   {"color", palette_color(series.color)},
                   {"y", plotted(series.y, plot.log_y)}});
    if (x == nullptr || *x != series.x) all.back()["x"] = plotted(series.x, plot.log_x);
    x = &series.x;
  }
  return {{"title", without_folders(plot.title)},
          {"x", {{"label", without_folders(plot.x_label)}, {"log", plot.log_x}}},
          {"y", {{"label", without_folders(plot.y_label)}, {"log", plot.log_y}}},
          {"equalScales", plot.equal_scales},
          {"marks", plot.marks},
          {"series", std::move(all)}};
}

/// A plot of each path, with the index that picks each of its series. A path that is too large has null.
Json addable_paths(const DrawnMotion& motion) {
  std::size_t columns = 0;
  for (const auto& [path, described] : motion.paths) columns += described.addable ? described.labels.size() : 0;
  Json all = Json::array();
  for (const Quantity& quantity : motion.scene.quantities()) {
    const auto found = motion.paths.find(quantity.path);
    if (found == motion.paths.end() || !found->second.addable) {
      if (found != motion.paths.end() || quantity.role == Quantity::Role::result)
        all.push_back({{"path", quantity.path}});
      continue;
    }
    const std::size_t curves = found->second.labels.size();
    all.push_back(
        {{"path", quantity.path},
         {"named", found->second.named},
         {"plot", json_of(thinned(history_of(motion, quantity.path, curves), addable_points * curves / columns))}});
  }
  return all;
}

std::array<double, 3> numbers_of(const Vec3<double>& point) { return {point.x, point.y, point.z}; }

/// The quaternion is in the order of three.js.
std::array<double, 7> numbers_of(const Animation::Pose& pose) {
  const auto& [at, turn] = pose;
  return {at.x, at.y, at.z, turn.v.x, turn.v.y, turn.v.z, turn.w};
}

std::array<double, 7> numbers_of(const Animation::Contact& contact) {
  const auto& [at, force, sticks] = contact;
  return {at.x, at.y, at.z, force.x, force.y, force.z, sticks ? 1.0 : 0.0};
}

template <class Items>
std::vector<double> flattened(const Items& items) {
  std::vector<double> numbers;
  for (const auto& item : items) std::ranges::copy(numbers_of(item), std::back_inserter(numbers));
  return numbers;
}

/// Holds each mesh once, however many links and takes use it.
class Meshes {
 public:
  std::size_t index_of(const TriangleMesh& mesh) {
    const auto same = std::ranges::find_if(meshes_, [&](const TriangleMesh* other) {
      return other == &mesh || (other->vertices == mesh.vertices && other->triangles == mesh.triangles);
    });
    if (same != meshes_.end()) return same - meshes_.begin();
    meshes_.push_back(&mesh);
    return meshes_.size() - 1;
  }

  Json json() const {
    std::size_t total = 1;
    for (const TriangleMesh* mesh : meshes_) total += mesh->triangles.size();
    Json all = Json::array();
    for (const TriangleMesh* mesh : meshes_) {
      const TriangleMesh thin =
          thin_mesh(*mesh, std::max(fewest_triangles, most_triangles * mesh->triangles.size() / total));
      all.push_back({{"vertices", floats(thin.vertices)}, {"triangles", indices(thin.triangles)}});
    }
    return all;
  }

 private:
  std::vector<const TriangleMesh*> meshes_;
};

Json solid_json(const Animation::Solid& solid, Meshes& meshes) {
  constexpr std::array kinds = {"sphere", "capsule", "box", "cylinder", "ellipsoid", "hull", "plane"};
  const Visual& look = solid.look;
  Json json = {{"kind", look.mesh ? "mesh" : kinds.at(static_cast<std::size_t>(look.shape.kind))},
               {"radius", look.shape.radius},
               {"half", numbers_of(look.shape.half)},
               {"pose", numbers_of(pose_of(look.shape.position, look.shape.rotation))},
               {"bodies", solid.bodies},
               {"covered", solid.covered}};
  if (look.color) json["color"] = *look.color;
  if (look.mesh) json.update({{"mesh", meshes.index_of(*look.mesh)}, {"scale", numbers_of(look.scale)}});
  return json;
}

/// Seven numbers for each body at the start, then a row for each instant of those numbers that change.
Json poses_json(const Animation& animation) {
  std::vector<double> start, rows;
  std::vector<std::size_t> changing;
  for (const Animation::Body& body : animation.bodies) {
    for (std::size_t k = 0; k < 7; ++k) {
      start.push_back(numbers_of(body.poses[0])[k]);
      if (std::ranges::any_of(body.poses, [&](const auto& pose) { return numbers_of(pose)[k] != start.back(); })) {
        changing.push_back(start.size() - 1);
      }
    }
  }
  for (std::size_t instant = 0; instant < animation.time.size(); ++instant) {
    for (const std::size_t k : changing) rows.push_back(numbers_of(animation.bodies[k / 7].at(instant))[k % 7]);
  }
  return {{"start", floats(start)}, {"changing", indices(changing)}, {"rows", floats(rows)}};
}

/// Each run of bodies of one name, with its dots and the lines that start on it.
Json groups_json(const DrawnMotion& motion, const Animation& animation) {
  std::map<std::string, std::vector<std::size_t>> ends;
  for (const auto& line : animation.lines)
    std::ranges::copy(line, std::back_inserter(ends[animation.bodies[line[0]].name]));
  Json groups = Json::array();
  for (std::size_t next = 0; next < animation.bodies.size();) {
    const std::size_t first = next;
    const std::string& name = animation.bodies[first].name;
    std::vector<std::size_t> dots;
    bool moves = false;
    for (; next < animation.bodies.size() && animation.bodies[next].name == name; ++next) {
      if (animation.bodies[next].marked) dots.push_back(next);
      moves = moves || animation.bodies[next].moves;
    }
    groups.push_back({{"name", name},
                      {"color", palette_color(motion.color_of(name))},
                      {"first", first},
                      {"count", next - first},
                      {"moves", moves},
                      {"dots", indices(dots)},
                      {"lines", indices(std::exchange(ends[name], {}))}});
  }
  return groups;
}

Json take_json(const DrawnMotion& motion, const DrawnMotion::Take& take, Meshes& meshes) {
  const Animation& animation = take.animation;
  Json json = {{"time", animation.time}, {"poses", poses_json(animation)}, {"groups", groups_json(motion, animation)}};
  for (const char* list : {"solids", "trails", "targets"}) json[list] = Json::array();
  for (const Animation::Solid& solid : animation.solids) json["solids"].push_back(solid_json(solid, meshes));
  for (const auto& [name, points] : take.trails) {
    json["trails"].push_back({{"color", palette_color(motion.color_of(name))}, {"points", floats(flattened(points))}});
  }
  for (const Animation::TargetPose& target : animation.targets) {
    json["targets"].push_back({{"first", target.first}, {"poses", floats(flattened(target.poses))}});
  }
  return json;
}

}  // namespace

std::string plot_json(const Plot& plot) { return text_of(json_of(thinned(plot))); }

std::string motion_json(const DrawnMotion& motion, const std::vector<Film>& films) {
  Json json = {{"duration", motion.scene.duration()},
               {"planar", motion.planar()},
               {"up", motion.up},
               {"goals", floats(flattened(motion.goals))},
               {"paths", addable_paths(motion)},
               {"impacts", Json::array()},
               {"films", Json::array()}};
  const std::vector<Impact>& impacts = motion.after.result.impacts;
  for (std::size_t k = 0; k < std::min(impacts.size(), most_impacts); ++k) json["impacts"].push_back(impacts[k].time);
  for (const Film& film : films) {
    std::vector<std::string> frames;
    std::ranges::transform(film.frames, std::back_inserter(frames), png_address);
    json["films"].push_back({{"caption", film.caption}, {"time", film.time}, {"frames", frames}});
  }
  if (motion.has_shapes()) {
    Meshes meshes;
    json["after"] = take_json(motion, motion.after, meshes);
    for (const auto& contacts : motion.after.animation.contacts)
      json["after"]["contacts"].push_back(floats(flattened(contacts)));
    if (motion.before) json["before"] = take_json(motion, *motion.before, meshes);
    json["meshes"] = meshes.json();
  }
  return text_of(json);
}

}  // namespace saltus::inline report
