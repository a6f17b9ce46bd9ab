// Scenes, and how they pickle.
#include <nanobind/stl/filesystem.h>

#include "interpreter.hpp"
#include "scene/program.hpp"

namespace saltus::python {
namespace {

namespace fs = std::filesystem;

nb::dict to_python(const Quantity& quantity) {
  constexpr std::array roles{"parameter", "state", "signal", "result"};
  nb::dict out;
  out["path"] = quantity.path;
  out["role"] = roles.at(static_cast<std::size_t>(quantity.role));
  out["shape"] = nb::tuple(nb::cast(quantity.shape));
  out["shape_in_time"] = nb::tuple(nb::cast(quantity.shape_in_time));
  out["unit"] = quantity.unit;
  out["lower"] = quantity.range.lower;
  out["upper"] = quantity.range.upper;
  out["labels"] = nb::tuple(nb::cast(quantity.labels));
  out["given"] = quantity.given;
  return out;
}

nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }
std::string from_bytes(nb::handle bytes) {
  const auto text = nb::cast<nb::bytes>(bytes);
  return {text.c_str(), text.size()};
}
std::shared_ptr<const Array> shared_array(nb::handle array) {
  return array.is_none() ? nullptr : std::make_shared<const Array>(from_numpy(nb::cast<InputArray>(array)));
}

/// The process that unpickles may work in another folder.
nb::tuple pickled(const Node& node, const fs::path& here) {
  nb::list items;
  for (const Node& item : node.items) items.append(pickled(item, here));
  return nb::make_tuple(static_cast<int>(node.kind), node.number, to_bytes(node.text), items, node.keys,
                        node.array ? to_numpy(*node.array) : nb::none(), node.path, to_bytes(node.origin),
                        to_bytes(here / node.folder));
}

Node unpickled(nb::handle parts) {
  Node node{.kind = static_cast<Node::Kind>(nb::cast<int>(parts[0])),
            .number = nb::cast<double>(parts[1]),
            .text = from_bytes(parts[2]),
            .keys = nb::cast<std::vector<std::string>>(parts[4]),
            .array = shared_array(parts[5]),
            .path = nb::cast<std::string>(parts[6]),
            .origin = from_bytes(parts[7]),
            .folder = from_bytes(parts[8])};
  for (const nb::handle item : parts[3]) node.items.push_back(unpickled(item));
  return node;
}

nb::tuple pickled(const Scene& scene) {
  const SceneSource& source = SceneAccess::program(scene)->source();
  nb::dict changes;
  for (const auto& [entry, numbers] : SceneAccess::changes(scene)) changes[nb::int_(entry)] = to_numpy(*numbers);
  return nb::make_tuple(pickled(source.root, fs::current_path()), source.plugin_paths, changes);
}

Scene unpickled_scene(const nb::tuple& parts) {
  Changes changes;
  for (const auto [entry, numbers] : nb::cast<nb::dict>(parts[2]))
    changes[nb::cast<std::size_t>(entry)] = shared_array(numbers);
  return SceneAccess::make({unpickled(parts[0]), nb::cast<std::vector<fs::path>>(parts[1])}, std::move(changes));
}

}  // namespace

void bind_scene(nb::module_& module) {
  using Texts = std::vector<std::string>;
  using Folders = std::vector<fs::path>;
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<Scene>(module, "Scene")
      .def_static(
          "load",
          [](const fs::path& file, const Texts& overrides, const Folders& plugins) {
            return Scene::load(file, {overrides, plugins});
          },
          released)
      .def_static(
          "parse",
          [](const std::string& text, const Texts& overrides, const Folders& plugins) {
            return Scene::parse(text, {overrides, plugins});
          },
          released)
      .def(
          "configured",
          [](Scene scene, const std::string& path, const std::string& toml) {
            return Scene(scene.configure(path, toml));
          },
          released)
      .def("with_numbers", [](Scene scene, const std::string& path,
                              const InputArray& numbers) { return Scene(scene.set(path, from_numpy(numbers))); })
      .def("get", [](const Scene& scene, const std::string& path) { return to_numpy(scene.get(path)); })
      .def("describe", [](const Scene& scene, const std::string& path) { return to_python(scene.describe(path)); })
      .def("components", [](const Scene& scene, const std::string& path) { return scene.describe(path).components(); })
      .def("quantities",
           [](const Scene& scene) {
             nb::list all;
             for (const Quantity& quantity : scene.quantities()) all.append(to_python(quantity));
             return all;
           })
      .def("dimension", &Scene::dimension)
      .def("duration", &Scene::duration)
      .def("steps", &Scene::steps)
      .def("warnings", &Scene::warnings, released)
      .def("save", &Scene::save, released)
      .def("pickled", [](const Scene& scene) { return pickled(scene); })
      .def_static("unpickled", unpickled_scene);
}

}  // namespace saltus::python
