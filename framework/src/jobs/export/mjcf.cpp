// Numbers go onto the bodies and joints themselves, which overrides their classes and leaves those alone.
#include <fmt/format.h>

#include <algorithm>

#include "jobs/export/writers.hpp"
#include "jobs/export/xml.hpp"
#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

namespace fs = std::filesystem;
using pugi::xml_node;

bool is(const xml_node& node, std::string_view name) { return node.name() == name; }

/// Replaces each <include> by what its file holds, since the numbers that change may be in any of them.
void take_in_includes(xml_node parent, const fs::path& near, std::vector<fs::path>& sources) {
  for (const xml_node& include : elements_in(parent, "include")) {
    fs::path file = sources.front().parent_path() / include.attribute("file").value();
    if (!fs::exists(file)) file = near / include.attribute("file").value();
    sources.push_back(file);  // MuJoCo has read it already, and refuses a file that is included twice.
    pugi::xml_document included;
    read_xml(file, included);
    take_in_includes(included.document_element(), file.parent_path(), sources);
    for (const xml_node& node : included.document_element().children())
      include.parent().insert_copy_before(node, include);
    include.parent().remove_child(include);
  }
}

/// The last that any <compiler> gives.
pugi::xml_attribute compiler_setting(const xml_node& root, const char* name) {
  pugi::xml_attribute setting;
  for (const xml_node& compiler : root.children("compiler")) {
    if (compiler.attribute(name)) setting = compiler.attribute(name);
  }
  return setting;
}

void point_at_assets(const xml_node& root, const fs::path& from, const fs::path& to) {
  const auto names_file = [](const xml_node& node) { return !node.attribute("file").empty(); };
  if (from == to || !root.find_node(names_file)) return;
  if (!compiler_setting(root, "assetdir")) set_text(child_of(root, "compiler"), "assetdir", ".");
  for (const xml_node& compiler : root.children("compiler")) {
    for (const char* name : {"assetdir", "meshdir", "texturedir"}) {
      const fs::path folder = compiler.attribute(name).value();
      if (compiler.attribute(name) && folder.is_relative())
        set_text(compiler, name, (from / folder).lexically_normal().lexically_relative(to));
    }
  }
}

void edit_bodies(const xml_node& root, const std::vector<xml_node>& bodies, RobotNumbers& numbers) {
  const auto changes = [&](const xml_node& body, const char* key) {
    return numbers.take(fmt::format("{}.{}", body.attribute("name").value(), key));
  };
  // Under these settings MuJoCo would override what is written, so they go, and all that they gave is spelt out.
  pugi::xml_attribute total = compiler_setting(root, "settotalmass"),
                      from_geoms = compiler_setting(root, "inertiafromgeom");
  const bool scaled = total.as_double() > 0, ignored = from_geoms.value() == std::string_view("true");
  const bool any = std::ranges::any_of(bodies, [&](const xml_node& body) {
    return changes(body, "mass") || changes(body, "center_of_mass") || changes(body, "inertia");
  });
  if (!any) return;
  if (scaled) total.set_value("-1");
  if (ignored) from_geoms.set_value("auto");

  for (xml_node body : bodies) {
    const std::string name = body.attribute("name").value();
    if (ignored) body.remove_child("inertial");
    const bool mass = changes(body, "mass"), center = changes(body, "center_of_mass"),
               inertia = changes(body, "inertia");
    if (!mass && !center && !inertia && !scaled) continue;
    if (!numbers.has(name + ".mass")) {
      throw InputError("the file has `settotalmass`, so the export must give each body its mass; name every <body>");
    }
    const bool whole = scaled || !body.child("inertial");
    xml_node inertial = child_of(body, "inertial");
    if (whole || center) set_numbers(inertial, "pos", numbers.get(name + ".center_of_mass"));
    if (whole || mass) set_numbers(inertial, "mass", numbers.get(name + ".mass"));
    if (!whole && !inertia) continue;
    for (const char* key : {"diaginertia", "fullinertia", "quat", "axisangle", "euler", "xyaxes", "zaxis"})
      inertial.remove_attribute(key);
    const Array value = numbers.get(name + ".inertia");
    // MuJoCo refuses a full inertia of zero, such as a point mass has, and takes a diagonal one.
    const bool diagonal = value[3] == 0 && value[4] == 0 && value[5] == 0;
    set_numbers(inertial, diagonal ? "diaginertia" : "fullinertia",
                diagonal ? Array{value[0], value[1], value[2]} : value);
  }
}

/// An attribute of a joint or a geom: its own, or else that of its class or of the classes around that.
std::string setting_of(const xml_node& root, const xml_node& element, const char* name) {
  if (element.attribute(name)) return element.attribute(name).value();
  std::string group = element.attribute("class").value();
  for (xml_node up = element; group.empty() && up; up = up.parent()) group = up.attribute("childclass").value();
  for (xml_node found : elements_in(root, "default")) {
    if (found.attribute("class").value() != group) continue;
    for (; is(found.parent(), "default"); found = found.parent()) {
      if (const auto setting = found.child(element.name()).attribute(name)) return setting.value();
    }
  }
  std::string outermost;
  for (const xml_node& main : root.children("default"))
    outermost = main.child(element.name()).attribute(name).as_string(outermost.c_str());
  return outermost;
}

struct Joint {
  xml_node element;
  std::size_t velocities = 1;
};

/// MuJoCo orders joints by their bodies.
std::vector<Joint> joints_of(const xml_node& root, const std::vector<xml_node>& bodies) {
  std::vector<Joint> joints;
  for (const xml_node& body : bodies) {
    for (const xml_node& child : body.children()) {
      if (!is(child, "joint") && !is(child, "freejoint")) continue;
      const std::string type = is(child, "freejoint") ? "free" : setting_of(root, child, "type");
      joints.push_back({child, type == "free" ? 6U : type == "ball" ? 3U : 1U});
    }
  }
  return joints;
}

void edit_joints(const std::vector<Joint>& joints, RobotNumbers& numbers) {
  std::size_t count = 0;
  for (const Joint& joint : joints) count += joint.velocities;
  if (count != numbers.get("velocity").size()) return;  // Some are generated, as by <replicate>.
  for (const auto& [key, attribute] :
       {std::pair{"damping", "damping"}, {"joint_friction", "frictionloss"}, {"armature", "armature"}}) {
    std::size_t first = 0;
    for (const auto& [element, velocities] : joints) {
      std::set<std::optional<double>> values;
      for (std::size_t i = 0; i < velocities; ++i) values.insert(numbers.take(key, first++, count));
      const bool one_for_all = numbers.get(key).size() == 1;  // That leaves out free joints.
      if (!values.rbegin()->has_value() || (one_for_all && velocities == 6)) continue;
      values.size() == 1 && is(element, "joint") ? set_numbers(element, attribute, **values.begin())
                                                 : numbers.leave(key);
    }
  }
}

/// The scene's friction holds for every pair of geoms, whatever their priority.
void edit_friction(const xml_node& root, RobotNumbers& numbers) {
  const Scene& scene = numbers.scene();
  if (!document(scene)["pair"].keys.empty()) numbers.warnings.emplace_back("the scene's [pair] tables are not written");
  if (!scene.describe("contact.friction").given) return;
  const double friction = scene.get("contact.friction")[0];
  for (const xml_node& world : root.children("worldbody")) {
    for (const xml_node& geom : elements_in(world, "geom")) set_leading_numbers(geom, "friction", friction);
  }
  for (const xml_node& contact : root.children("contact")) {
    for (const xml_node& pair : contact.children("pair")) set_leading_numbers(pair, "friction", {friction, friction});
  }
  numbers.also_written.emplace_back("contact.friction");
}

}  // namespace

RobotFile edited_mjcf(const fs::path& source, const fs::path& folder, RobotNumbers& numbers) {
  pugi::xml_document document;
  read_xml(source, document);
  const xml_node root = document.document_element();
  std::vector<fs::path> sources{source};
  take_in_includes(root, source.parent_path(), sources);
  point_at_assets(root, source.parent_path(), folder);

  std::vector<xml_node> bodies;
  for (const xml_node& world : root.children("worldbody"))
    std::ranges::copy(elements_in(world, "body"), std::back_inserter(bodies));
  edit_bodies(root, bodies, numbers);
  edit_joints(joints_of(root, bodies), numbers);
  edit_friction(root, numbers);
  return {xml_text(document), sources};
}

}  // namespace saltus::inline jobs
