// Paths that stand for many: `arm.*.mass`, and `arm.hand.inertial`.
#pragma once

#include <saltus/plugin/node.hpp>
#include <saltus/scene.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace saltus::inline scene {

bool is_pattern(std::string_view path);

/// The inputs that a path names, in the scene's order. `*` stands for any letters within one word, or for every index.
/// `inertial` stands for a body's mass, center_of_mass and inertia; after a `*`, only for bodies that have a mass.
/// Any other path comes back as it is. Throws InputError for a pattern that names nothing.
std::vector<std::string> paths_matching(const Scene& scene, const std::string& path);

/// The same for each in turn, leaving out what a pattern would repeat.
std::vector<std::string> paths_matching(const Scene& scene, const std::vector<std::string>& paths);

/// The values of a table whose keys are paths: quoted, or nested as an unquoted `ball.mass = 1` makes them. What
/// patterns name comes first, so that a plain path overrides it. A node that is no table has the empty path.
std::vector<std::pair<std::string, const Node*>> values_by_path(const Scene& scene, const Node& table);

}  // namespace saltus::inline scene
