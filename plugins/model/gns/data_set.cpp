#include "data_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <saltus/plugin/files.hpp>
#include <saltus/plugin/node.hpp>

namespace saltus::gns {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view position_suffix = ".position.npy";
constexpr std::uintmax_t most_bytes = std::uintmax_t{8} << 30U;

struct Metadata {
  double frame_time = 0, radius = 0;
  Array bounds;
  bool has_material = false;
};

/// The settings may stand in two parts: "rollout" for the test set, and "train" for the others. A null is no setting.
nlohmann::json settings_in(const fs::path& file) {
  // Copying a value recurses, so what is deeper than any setting is dropped.
  const auto shallow = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) { return depth <= 8; };
  const nlohmann::json json = nlohmann::json::parse(read_text(file), shallow);
  std::error_code ignored;
  const bool testing =
      fs::weakly_canonical(file, ignored).parent_path().filename() == "test" || !json.contains("train");
  const char* part = testing && json.contains("rollout") ? "rollout" : "train";
  nlohmann::json settings = nlohmann::json::object();
  for (const nlohmann::json* source : {&json, json.contains(part) ? &json[part] : &json}) {
    for (const char* key : {"dim", "dt", "default_connectivity_radius", "bounds", "material_feature_len"}) {
      if (source->contains(key) && !source->at(key).is_null()) settings[key] = source->at(key);
    }
  }
  return settings;
}

Metadata read_metadata(const fs::path& file, std::size_t dimension, double frame_time) {
  const auto fail = [&](const std::string& message) { throw InputError(file.string() + ": " + message); };
  Metadata metadata;
  try {
    const nlohmann::json json = settings_in(file);
    if (json.contains("dim") && json.at("dim").get<double>() != static_cast<double>(dimension)) {
      fail(fmt::format("dim is {}, but the scene is {}D", json.at("dim").dump(), dimension));
    }
    metadata.frame_time = json.value("dt", frame_time);
    metadata.has_material = json.value("material_feature_len", 0.0) > 0;
    if (!(metadata.frame_time > 0)) fail("dt must be positive");
    metadata.radius = json.value("default_connectivity_radius", 0.0);
    if (metadata.radius < 0) fail("default_connectivity_radius must be positive");
    if (!json.contains("bounds")) return metadata;
    metadata.bounds.shape = {dimension, 2};
    for (const auto& axis : json.at("bounds").get<std::vector<std::vector<double>>>()) {
      if (axis.size() != 2 || axis[0] >= axis[1]) fail("each row of bounds must be [lower, upper]");
      metadata.bounds.data.insert(metadata.bounds.data.end(), axis.begin(), axis.end());
    }
    if (metadata.bounds.size() != 2 * dimension) fail("bounds must have one row for each axis");
  } catch (const nlohmann::json::exception& error) {
    fail(fmt::format("it must be JSON, with numbers for dim, dt and bounds ({})", error.what()));
  }
  return metadata;
}

Array read_array(const fs::path& folder, const std::string& name) {
  return Node{
      .kind = Node::Kind::text, .text = name, .path = name, .origin = folder.string(), .folder = folder.string()}
      .as_array();
}

std::vector<std::string> trajectory_names(const fs::path& folder) {
  std::vector<std::string> names;
  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!name.ends_with(position_suffix) || !entry.is_regular_file()) continue;
    names.push_back(name.substr(0, name.size() - position_suffix.size()));
    bytes += entry.file_size();
  }
  if (names.empty()) {
    throw InputError(
        fmt::format("{} has a metadata.json, but no NAME{} files. Pickled .npz archives are never read: "
                    "convert them with examples/granular/convert_gns.py",
                    folder.string(), position_suffix));
  }
  if (bytes > most_bytes) {
    throw InputError(fmt::format("{} holds more than {} GiB of positions, all of which are kept in memory; use fewer",
                                 folder.string(), most_bytes >> 30U));
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

bool is_data_set(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path / "metadata.json", ignored);
}

DataSet read_data_set(const fs::path& folder, const std::string& model, std::size_t dimension, double frame_time) {
  const Metadata metadata = read_metadata(folder / "metadata.json", dimension, frame_time);
  DataSet data{.radius = metadata.radius};
  for (const std::string& name : trajectory_names(folder)) {
    const std::string position_file = name + std::string(position_suffix), type_file = name + ".type.npy";
    Recording recording{.name = (folder / position_file).string()};
    const Array& position = recording.values[model + ".position"] = read_array(folder, position_file);
    if (position.shape.size() != 3 || position.shape[2] != dimension || position.size() == 0) {
      throw InputError(fmt::format("{}: its shape is [{}], and must be [frames, particles, {}]", recording.name,
                                   fmt::join(position.shape, ", "), dimension));
    }
    for (std::size_t frame = 0; frame < position.shape[0]; ++frame) {
      recording.time.push_back(static_cast<double>(frame) * metadata.frame_time);
    }
    if (metadata.bounds.size() != 0) recording.values[model + ".bounds"] = metadata.bounds;
    if (fs::exists(folder / type_file)) {
      const Array& types = recording.values[model + ".types"] = read_array(folder, type_file);
      if (types.shape != Extents{position.shape[1]}) {
        throw InputError(fmt::format("{}: it must hold one type for each of the {} particles",
                                     (folder / type_file).string(), position.shape[1]));
      }
    }
    if (const std::string material_file = name + ".material.npy"; fs::exists(folder / material_file)) {
      Array& material = recording.values[model + ".material"] = read_array(folder, material_file);
      material.shape.insert(material.shape.begin(), 1);
    } else if (metadata.has_material && data.warnings.empty()) {
      data.warnings.push_back(
          fmt::format("{}: metadata.json speaks of material properties, but there is no {}; if the archive has them, "
                      "convert it again",
                      folder.string(), material_file));
    }
    data.recordings.push_back(std::move(recording));
  }
  return data;
}

}  // namespace saltus::gns
