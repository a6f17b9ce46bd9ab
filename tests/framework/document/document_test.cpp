#include "formats/document/document.hpp"

#include "support/support.hpp"

namespace saltus::test {
namespace {

constexpr const char* scene = R"([world]
steps = 1e2
[body.zebra]
mass = 2
position = [[1, 2], [3, 4.5]]
[body."bille é"]
mass = nan
shapes = [{ radius = 1 }]
[optimize]
bounds = { "zebra.mass" = [1, 3] }
)";

TEST_CASE("a document keeps its order, and each value knows its path and line") {
  const Node root = parse_document(scene);
  CHECK(root["body"].keys == std::vector<std::string>{"zebra", "bille é"});
  const Node& zebra = root["body"]["zebra"];
  CHECK(root["world"]["steps"].as_integer(1, 1000) == 100);
  CHECK(zebra["position"].as_array() == Array({2, 2}, {1, 2, 3, 4.5}));
  CHECK(error_of([&] { zebra["mass"].as_number(zero_to_one); }) ==
        "scene:4: zebra.mass: must be at least 0 and at most 1, not 2");
  CHECK(contains(error_of([&] { zebra["radius"].as_number(); }), "scene:3: zebra.radius: is missing"));
  CHECK(contains(error_of([&] { root["body"]["bille é"]["mass"].as_array(); }),
                 "scene:7: bille é.mass: must be a finite"));
  CHECK(contains(error_of([&] { zebra.allow_only({"position", "mas"}); }), "did you mean 'mas'?"));
}

TEST_CASE("faulty text is refused with its line") {
  const auto error = [](const std::string& text) { return error_of([&] { parse_document(text)["a"].as_array(); }); };
  CHECK(contains(error("b = 1\na = = 2"), "scene:2: 'a = = 2' is not valid TOML"));
  CHECK(contains(error("a = [[1, 2],\n [3]]"), "scene:2: a.1: has 1 items"));
  CHECK(contains(error("a = \"1.5\""), "without quotes"));
  CHECK(contains(error("a = \"absent.csv\""), "absent.csv"));
  CHECK(contains(error("\na = \u201Cx\u201D"), "scene:2:"));
  CHECK(contains(error("a = 2024-01-01"), "date"));
  CHECK(contains(error("a = " + std::string(100000, '[')), "nested too deeply"));
  std::string dotted;
  for (int i = 0; i < 100000; ++i) dotted += "a.";
  CHECK(contains(error(dotted + "a = 1"), "nested too deeply"));
}

TEST_CASE("a suggestion is the nearest word, or else all of them") {
  CHECK(suggestion("tio", {"lcp", "toi"}) == "; did you mean 'toi'?");
  CHECK(suggestion("Velocty", {"position", "velocity"}) == "; did you mean 'velocity'?");
  CHECK(suggestion("colour", {"mass", "radius"}) == "; choose from mass, radius");
}

TEST_CASE("a value is TOML, or else a bare word") {
  CHECK(parse_value("[1, 2]", "").as_array() == Array{1, 2});
  CHECK(parse_value(".5", "").as_number() == 0.5);
  for (const char* word : {"lcp", "ball.position", "1#2.csv", "2024-01-01", "été.png"}) {
    CHECK(parse_value(word, "").as_text() == word);
  }
  CHECK(contains(error_of([] { parse_value("[1, 2", ""); }), "--set"));
}

TEST_CASE("a value is put by its path") {
  Node root = parse_document(scene);
  const auto set = [&](const char* path, const char* value) { put(root, path, parse_value(value, "")); };
  set("zebra.mass", "5");
  set("contact.compliant.stiffness", "7");
  set("body.new", "{ radius = 3 }");
  set("bille é.shapes.0.radius", "4");
  set("optimize.bounds.zebra.mass", "[2, 9]");
  CHECK(root["body"]["zebra"]["mass"].as_number() == 5);
  CHECK(root["contact"]["compliant"]["stiffness"].path == "contact.compliant.stiffness");
  CHECK(root["body"]["new"]["radius"].path == "new.radius");
  CHECK(root["body"]["bille é"]["shapes"].items[0]["radius"].as_number() == 4);
  CHECK(root["optimize"]["bounds"]["zebra.mass"].as_array() == Array{2, 9});
  CHECK(contains(error_of([&] { set("zebar.mass", "1"); }), "did you mean 'zebra'?"));
  CHECK(contains(error_of([&] { set("zebra.mass.x", "1"); }), "no table"));
  CHECK(contains(error_of([&] { set("zebra..mass", "1"); }), "not a path"));
}

TEST_CASE("a written document reads back the same from another folder") {
  const Scratch scratch;
  scratch.write("in/force.csv", "1,2\n");
  Node root =
      read_document(scratch.write("in/scene.toml", std::string(scene) + "file = 'force.csv'\nof = \"a\\\"\\n\""));
  const Array big = Array::filled({300, 2}, 1.0 / 3);
  const Array small{0.1, 1e22};
  put(root, "zebra.force", {.kind = Node::Kind::array, .array = std::make_shared<Array>(big)});
  put(root, "zebra.velocity", {.kind = Node::Kind::array, .array = std::make_shared<Array>(small)});
  write_document(root, scratch.path() / "out/scene.toml");

  const Node back = read_document(scratch.path() / "out/scene.toml");
  CHECK(contains(contents_of(scratch.path() / "out/scene.toml"), " 0.1, "));
  CHECK(back.keys == root.keys);
  CHECK(back["body"].keys == root["body"].keys);
  CHECK(back["body"]["zebra"]["force"].text == "scene.zebra.force.npy");
  CHECK(back["body"]["zebra"]["force"].as_array() == big);
  CHECK(back["body"]["zebra"]["velocity"].as_array() == small);
  CHECK(back["optimize"]["bounds"]["zebra.mass"].as_array() == Array{1, 3});
  CHECK(back["optimize"]["file"].as_array() == Array{1, 2});
  CHECK(back["optimize"]["of"].text == "a\"\n");
}

}  // namespace
}  // namespace saltus::test
