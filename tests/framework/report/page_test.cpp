// report.html in a real browser.
#include <saltus/report.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;

namespace {

const std::string hostile = "</script><blink>\"'&";

/// Empty if none is installed.
std::string find_browser() {
  for (const char* name : {"chromium", "chromium-browser", "google-chrome"}) {
    if (run_command({name, "--version"}).status == 0) return name;
  }
  return "";
}

const std::string browser = find_browser();

void check_page_of(const Scene& before, const Scene& after) {
  const Scratch scratch;
  Report report(scratch.path(), hostile);
  report.add_motion(before, after);
  report.add_note(hostile);
  report.add_warning(hostile);
  report.add_figure(hostile, hostile);
  report.add_table(hostile, {hostile}, {{hostile}});
  report.add_plot(hostile, {.title = hostile, .x_label = hostile, .series = {{hostile, {}, {1, 2}}}});
  report.add_image(hostile, hostile, Array::filled({2, 2}, 0.5));
  report.write();

  const std::string driver = contents_of(source_file("tests/framework/report/drive_page.js"));
  const std::string listener =
      "<script>const errors = []; onerror = console.error = (text) => errors.push(text);</script>";
  std::string html = contents_of(scratch.path() / "report.html");
  const auto page =
      scratch.write("driven.html", html.insert(html.find("</head>"), listener) + "<script>" + driver + "</script>");
  const Outcome outcome =
      run_command({browser, "--headless", "--no-sandbox", "--use-angle=swiftshader", "--enable-unsafe-swiftshader",
                   "--window-size=1200,700", "--disable-background-networking",
                   "--user-data-dir=" + (scratch.path() / "profile").string(), "--enable-logging=stderr", "--dump-dom",
                   "file://" + page.string() + "#t=0"});
  REQUIRE(contains(outcome.out, "<title>"));
  const std::size_t title = outcome.out.find("<title>");
  CHECK_MESSAGE(outcome.out.substr(title, outcome.out.find("</title>") - title) == "<title>failed: []", outcome.err);
}

}  // namespace

TEST_CASE("a planar report can be played and moved" * doctest::skip(browser.empty())) {
  const Scene before = Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 0.5, steps = 50 }
    contact = { friction = 0.1 }
    plane.ground = { normal = [0, 1] }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0.5], velocity = [1, 0] }
    body."</script><blink>" = { shape = "box", size = [0.2, 0.1], position = [-1, 0.05] }
    loss.miss = { type = "target", of = "ball.position", value = [1, 0.5] })");
  check_page_of(before, Scene(before).set("ball.velocity", {3, -4}));
}

TEST_CASE("a report in 3D can be played and turned" * doctest::skip(browser.empty())) {
  const Scene before = Scene::parse(R"(
    world = { gravity = [0, 0, -9.8], duration = 0.5, steps = 50 }
    contact = { friction = 0.3 }
    plane.ground = { normal = [0, 0, 1] }
    body.ball = { shape = "sphere", radius = 0.1, position = [0, 0, 0.5], velocity = [1, 0, 0] }
    body.crate = { shape = "box", size = [0.2, 0.3, 0.1], position = [0, 1, 0.5], angular_velocity = [1, 2, 0] }
    body.rod = { shape = "capsule", radius = 0.05, length = 0.3, position = [0, -1, 0.5] }
    loss.miss = { type = "target", of = "ball.position", value = [1, 0, 0.5] }
    [model.net]
    type = "spring"
    position = [[1, 0, 1], [1.2, 0, 1]]
    springs = [[0, 1]]
    stiffness = 10
    pinned = [0])");
  check_page_of(before, Scene(before).set("ball.velocity", {3, 0, 0}));
}
