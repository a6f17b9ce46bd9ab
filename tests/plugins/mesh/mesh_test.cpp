#include <fmt/format.h>

#include <cstdlib>
#include <numbers>
#include <random>

#include "mesh/convex_mesh.hpp"
#include "support/support.hpp"

namespace saltus::test {
namespace {

using Point = Vec3<double>;

/// The tetrahedron from the origin to 1, 2 and 3 along the axes.
const std::string tetrahedron_obj = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

std::string tetrahedron_stl() {
  const std::array corners{"0 0 0", "1 0 0", "0 2 0", "0 0 3"};
  std::string text = "solid t\n";
  for (const auto& [a, b, c] : {std::array{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}) {
    text += fmt::format("facet normal 0 0 0\nouter loop\nvertex {}\nvertex {}\nvertex {}\nendloop\nendfacet\n",
                        corners[a], corners[b], corners[c]);
  }
  return text + "endsolid t\n";
}

/// In centimetres, and drawn a metre off.
std::string tetrahedron_dae(const std::string& up) {
  return R"(<?xml version="1.0"?><COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>)" +
         up + R"(</up_axis></asset><library_geometries><geometry id="g"><mesh>
<source id="s"><float_array id="a" count="12">100 0 0 200 0 0 100 200 0 100 0 300</float_array><technique_common>
<accessor source="#a" count="4" stride="3"><param name="X" type="float"/><param name="Y" type="float"/>
<param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="4"><input semantic="VERTEX" source="#v" offset="0"/><p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles>
</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="w"><node>
<translate>-100 0 0</translate><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>)";
}

/// With y up, and at half its size in a node that doubles it.
std::filesystem::path write_tetrahedron_gltf(const Scratch& folder) {
  const std::array<float, 12> corners{0, 0, 0, 0.5, 0, 0, 0, 0, -1, 0, 1.5, 0};
  folder.write("t.bin", std::string(reinterpret_cast<const char*>(corners.data()), sizeof corners) +
                            std::string{0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3});
  return folder.write("t.gltf", R"({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
    "nodes": [{"mesh": 0, "scale": [2, 2, 2]}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
    "buffers": [{"uri": "t.bin", "byteLength": 60}],
    "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 12}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
                  {"bufferView": 1, "componentType": 5121, "count": 12, "type": "SCALAR"}]})");
}

std::string error_of_file(const std::filesystem::path& file) {
  return error_of([&] { convex_mesh(read_mesh(file), file.string()); });
}

}  // namespace

TEST_CASE("each format gives the same solid") {
  const Scratch folder;
  for (const auto& file : {folder.write("t.obj", tetrahedron_obj), folder.write("t.STL", tetrahedron_stl()),
                           folder.write("z.dae", tetrahedron_dae("Z_UP")),
                           folder.write("y.dae", tetrahedron_dae("Y_UP")), write_tetrahedron_gltf(folder)}) {
    CAPTURE(file);
    const Mesh mesh = read_mesh(file);
    CHECK(mesh.vertices.size() == 4);
    CHECK(mesh.triangles.size() == 4);
    const ConvexMesh solid = convex_mesh(mesh, "t");
    CHECK(solid.volume == doctest::Approx(1.0));
    CHECK(norm(solid.centroid - Point{0.25, 0.5, 0.75}) < 1e-6);
    // Along legs a and b of a right tetrahedron, the variance is 3 a^2 / 80 and the covariance is -a b / 80.
    const Mat3<double> inertia = solid.inertia<double>({2, 1, 1});
    CHECK(inertia.z.z == doctest::Approx(3.0 * (4 + 4) / 80));
    CHECK(inertia.x.z == doctest::Approx(2.0 * 3 / 80));
  }
  CHECK(convex_mesh(read_mesh(folder.path() / "t.obj", {1, -2, 1}), "t").centroid.y == doctest::Approx(-1.0));
}

TEST_CASE("an OBJ file may spell its numbers in any way, and name materials that are missing") {
  const Scratch folder;
  const std::string text =
      "\xEF\xBB\xBFv .0 .0 .0\r\nmtllib ./none.mtl\r\nv +1. 0 0\r\nv\t-.0\t.2e1\t0 1 .5 .5\r\nv 0 0 .3E+1\r\nvt .5 "
      ".5\r\n"
      "usemtl steel\r\nf 1 3 2\r\nf 1 2 4\r\nf 1 4 3\r\nf 2 3 4";
  const Mesh mesh = read_mesh(folder.write("t.obj", text));
  CHECK(mesh.triangles.size() == 4);
  CHECK(norm(convex_mesh(mesh, "t").centroid - Point{0.25, 0.5, 0.75}) < 1e-6);
}

TEST_CASE("a closed mesh has its own mass, and an open one its hull's") {
  const Scratch folder;
  const std::string dented =
      "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nv 0.1 0.2 0.3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 5\nf 3 4 5\n";
  CHECK(convex_mesh(read_mesh(folder.write("closed.obj", dented + "f 4 2 5\n")), "t").volume == doctest::Approx(0.3));
  CHECK(convex_mesh(read_mesh(folder.write("open.obj", dented)), "t").volume == doctest::Approx(1.0));
}

TEST_CASE("a box that was turned and rounded to floats has six faces") {
  const Mat3<double> turn = Quaternion<double>::from_rotation_vector({0.3, 0.5, 0.7}).matrix();
  Mesh mesh;
  for (int i = 0; i < 27; ++i) {
    const Point at = turn * Point{0.3 * (i % 3), 0.2 * (i / 3 % 3), 0.1 * (i / 9 % 3)};
    mesh.vertices.push_back({static_cast<float>(at.x), static_cast<float>(at.y), static_cast<float>(at.z)});
  }
  const ConvexMesh solid = convex_mesh(mesh, "box");
  CHECK(solid.hull->vertices().size() == 8);
  CHECK(solid.hull->faces().size() == 6);
  CHECK(solid.hull->edges().size() == 12);
  CHECK(solid.volume == doctest::Approx(0.6 * 0.4 * 0.2));
  const ConvexMesh shadow = convex_mesh(mesh, "box", true);
  CHECK(shadow.hull->faces().size() == 6);
  for (const Hull* hull : {solid.hull.get(), shadow.hull.get()}) {
    for (const Hull::Face& face : hull->faces()) CHECK(dot(face.normal, hull->middle()) < face.offset);
  }
}

TEST_CASE("a hull of too many vertices keeps those that stand out") {
  std::mt19937_64 engine(3);
  std::normal_distribution<double> normal;
  Mesh ball;
  for (int i = 0; i < 8000; ++i) {
    const Point point{normal(engine), normal(engine), normal(engine)};
    ball.vertices.push_back(point / norm(point));
  }
  const ConvexMesh solid = convex_mesh(ball, "ball");
  CHECK(solid.hull->vertices().size() <= Hull::most_vertices);
  CHECK(std::ranges::min(solid.hull->faces(), {}, &Hull::Face::offset).offset > 0.995);
}

TEST_CASE("a bad mesh is refused with its name and the cause") {
  const Scratch folder;
  const auto check = [&](const std::filesystem::path& file, const std::string& cause) {
    const std::string message = error_of_file(file);
    CAPTURE(message);
    CHECK(contains(message, file.filename().string()));
    CHECK(contains(message, cause));
  };
  check(folder.path() / "none.stl", "no such mesh file");
  check(folder.write("zero.stl", ""), "empty");
  check(folder.write("nothing.stl", "solid nothing at all\nendsolid nothing at all\n"), "empty");
  check(folder.write("noise.dae", "these are no triangles"), "broken");
  check(folder.write("sheet.obj", "v 0 0 0\nv 1 0 1\nv 1 1 1\nv 0 1 0\nf 1 2 3 4\n"), "flat");
  check(folder.write("nan.obj", "v 0 0 0\nv 1 0 1\nv nan 1 1\nf 1 2 3\n"), "finite");
  check(folder.write("part.step", "ISO-10303-21;"), "export it");
  std::filesystem::resize_file(folder.write("huge.stl", "solid"), largest_mesh_file + 1);
  check(folder.path() / "huge.stl", "limit is 64 MiB");
}

TEST_CASE("a package is found above the file, and by the variables of ROS") {
  const Scratch folder;
  const auto make = [&](const std::string& name) {
    std::filesystem::create_directories((folder.path() / name).parent_path());
    return folder.write(name, "mesh");
  };
  const auto urdf = make("src/robot-main/urdf/robot.urdf").parent_path();
  CHECK(find_mesh("robot.urdf", urdf) == urdf / "robot.urdf");
  CHECK(find_mesh("file://" + (urdf / "robot.urdf").string(), "elsewhere") == urdf / "robot.urdf");
  CHECK(!find_mesh("package://robot/meshes/a.stl", urdf));
  const auto renamed = make("src/robot-main/meshes/a.stl"), sibling = make("src/hand/meshes/a.stl");
  CHECK(find_mesh("package://robot/meshes/a.stl", urdf) == renamed);
  CHECK(find_mesh("package://hand/meshes/a.stl", urdf) == sibling);

  const auto in_ros = make("ros/leg/b.stl"), in_ament = make("install/share/foot/c.stl");
  setenv("ROS_PACKAGE_PATH", ("/nowhere:" + (folder.path() / "ros").string()).c_str(), 1);
  setenv("AMENT_PREFIX_PATH", (folder.path() / "install").c_str(), 1);
  CHECK(find_mesh("package://leg/b.stl", urdf) == in_ros);
  CHECK(find_mesh("package://foot/c.stl", urdf) == in_ament);
}

}  // namespace saltus::test
