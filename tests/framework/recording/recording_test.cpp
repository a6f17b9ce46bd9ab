#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <saltus/recording.hpp>

#include "formats/recording/write.hpp"
#include "support/support.hpp"

namespace saltus::test {
namespace {

constexpr const char* planar = R"(
world = { duration = 1, steps = 10, gravity = [0, -1] }
body.ball = { shape = "sphere", radius = 0.1, velocity = [1, 2], force = [0.5, 0] }
)";
constexpr const char* spatial = R"(
world = { duration = 1, steps = 10 }
body.ball = { shape = "sphere", radius = 0.1, position = [0, 0, 0] }
)";

std::vector<Recording> read(const std::string& csv, const std::string& more = "", const char* scene = planar) {
  const Scratch scratch;
  return read_recordings(Scene::parse(scene + more), {scratch.write("a.csv", csv)});
}

std::string error(const std::string& csv, const std::string& more = "") {
  return error_of([&] { read(csv, more); });
}

void check_is_clean(const Recording& recording) {
  CHECK(relative_error(Array({3}, recording.time), {0, 0.1, 0.25}) < 1e-15);
  REQUIRE(recording.values.size() == 1);
  CHECK(recording.values.at("ball.position").shape == Extents{3, 2});
  CHECK(relative_error(recording.values.at("ball.position"), {1, 2, 1.5, 2.5, 3, -4}) < 1e-15);
}

TEST_CASE("a recording reads the same however it was saved") {
  for (const char* csv : {
           "time,ball.position.x,ball.position.y\n0,1,2\n0.1,1.5,2.5\n0.25,3,-4\n",
           "time;ball.position.x;ball.position.y\r\n0;1;2\r\n0,1;1,5;2,5\r\n;;\r\n0,25;3;-4",
           "Trial 3, the \"good\" one\nTime\t12:00\n\nBall Position Y\tnote\t Time \tball_position_x\n"
           "2\ta, b\t5\t1\n2.5\t\t5.1\t1.5\n\n-4\tc\t5.25\t3\nEnd of data\n",
           "# time ball.position.0 ball.position.1\n0 1 2\n# a remark\n0.1 1.5 2.5\n0.25 3 -4\n",
           "time,ball.position[0],ball.position[1]\n1700000000.9,1,2\n1700000001.0,1.5,2.5\n1700000001.15,3,-4\n",
           "timestamp,ball.position.x,ball.position.y\n2024-02-29T23:59:59.9Z,1,2\n2024-03-01 00:00:00,1.5,2.5\n"
           "2024-03-01T02:00:00.15+02:00,3,-4\n",
           "time,ball.position.x,ball.position.y\n5/6/2024 12:59:59.9 PM,1,2\n5/6/2024 1:00:00 PM,1.5,2.5\n"
           "5/6/2024 1:00:00.15 PM,3,-4\n",
           "time (ms),ball.position.x [mm],ball.position.y (m)\n0,1000,2\n100,1500,2.5\n250,3000,-4\n",
           "time,ball.position.x,ball.position.y\ns,cm,m\n0,100,2\n0.1,150,2.5\n0.25,300,-4\n",
       }) {
    CAPTURE(csv);
    const Recording recording = read(csv).at(0);
    check_is_clean(recording);
    CHECK(recording.warnings.empty());
  }
  const Recording nanoseconds = read(
                                    "%time,ball.position.x,ball.position.y\n1700000000000000000,1,2\n"
                                    "1700000000100000000,1.5,2.5\n1700000000250000000,3,-4\n")
                                    .at(0);
  check_is_clean(nanoseconds);
  CHECK(any_contains(nanoseconds.warnings, "nanoseconds"));
}

TEST_CASE("the scene maps and scales columns") {
  check_is_clean(read("clock,X,Y\n0,1000,200\n100,1500,250\n250,3000,-400\n", R"([recording]
    time = "clock"
    columns = { "ball.position" = ["x", "y"] }
    scale = { time = 0.001, "ball.position.y" = "cm", "ball.position" = 0.001 })")
                     .at(0));
}

TEST_CASE("what was not measured is NaN, and counted") {
  const Recording recording = read("time,ball.position.y,ball.force.x\n0,1,5\n1,,NaN\n2,#N/A,6\n").at(0);
  const Array& position = recording.values.at("ball.position");
  CHECK(position[1] == 1);
  for (const int i : {0, 2, 3, 4, 5}) CHECK(std::isnan(position[i]));
  CHECK(recording.values.at("ball.force")[2] == 5);
  CHECK(any_contains(recording.warnings, "a.csv:3: 3 missing measurements"));
  CHECK(any_contains(recording.warnings, "no column ball.position.x"));
}

TEST_CASE("a quaternion keeps its sign, and an angle is unwrapped") {
  const std::string header = "time,ball.orientation.w,ball.orientation.x,ball.orientation.y,ball.orientation.z\n";
  const Recording turned = read(header + "0,2,0,0,0\n1,-0.8,-0.6,0,0\n", "", spatial).at(0);
  CHECK(turned.values.at("ball.orientation").data == std::vector<double>{1, 0, 0, 0, 0.8, 0.6, 0, 0});
  const Recording wrapped = read("time,ball.orientation (deg)\n0,170\n1,-170\n").at(0);
  CHECK(wrapped.values.at("ball.orientation")[1] == doctest::Approx(190 * std::numbers::pi / 180));
}

TEST_CASE("a faulty recording is refused with its line and the cause") {
  const std::string header = "time,ball.position.x,ball.position.y\n";
  CHECK(
      contains(error(header + "0,1,2\n2,1,2\n1,1,2\n"), "a.csv:4: column 'time': '1' follows '2': time runs backward"));
  CHECK(contains(error(header + "0,1,2\n0,1,2\n"), "does not advance"));
  CHECK(contains(error(header + "0,1,2\n1,inf,2\n"), "a.csv:3: column 'ball.position.x': 'inf'"));
  CHECK(contains(error(header + "0,1,2\n1,1"), "a.csv:3: this row has 2 cells"));
  CHECK(contains(error(header + "0,1,2\n0,5,1,2\n"), "decimal commas"));
  CHECK(contains(error(header + "0,1,2\nlost,the,ball\n1,1,2\n"), "a.csv:3:"));
  CHECK(contains(error(header + "1/2/2024 23:59:59,1,2\n2/2/2024 00:00:00,1,2\n"), "order of day and month"));
  CHECK(contains(error(header), "at least 2 rows"));
  CHECK(contains(error(""), "empty"));
  CHECK(contains(error("0,1,2\n1,1,2\n"), "no header"));
  CHECK(contains(error("tme,ball.position.x\n0,1\n1,2\n"), "did you mean 'tme'?"));
  CHECK(contains(error("time,x\n0,1\n1,2\n"), "no column is a path"));
  CHECK(contains(error("time,ball.mass,Ball.Mass\n0,1,1\n1,2,2\n"), "columns 2 and 3"));
  CHECK(contains(error("time,ball.position.x (deg)\n0,1\n1,2\n"), "does not convert to m"));
  CHECK(contains(error("time,x\n0,1\n1,2\n", "recording.columns.ball.position = ['x', 'y']"),
                 "the column 'y' is missing"));
  CHECK(contains(error("time,ball.position.x\n0,1\n1,2\n", "loss.path = { type = 'tracking', of = 'ball.position' }"),
                 "a.csv:1: the column ball.position.y is missing"));
  CHECK(contains(error(header + "0,1,\n1,2,\n", "loss.path = { type = 'tracking', of = 'ball.position' }"),
                 "has no numbers"));
  CHECK(contains(error(header, "recording.horizn = 1"), "did you mean 'horizon'?"));
}

TEST_CASE("a horizon cuts windows that follow each other") {
  std::string csv = "time,ball.orientation\n";
  for (int i = 0; i <= 7; ++i) csv += std::to_string(0.1 * i) + "," + std::to_string(i) + "\n";
  const std::vector<Recording> windows = read(csv, "recording.horizon = 0.3");
  REQUIRE(windows.size() == 2);
  CHECK(windows[1].values.at("ball.orientation") == Array{3, 4, 5, 6});
  CHECK(relative_error(Array({4}, windows[1].time), {0, 0.1, 0.2, 0.3}) < 1e-15);
  CHECK(contains(error(csv, "recording.horizon = 0.01"), "shorter than the time between"));
}

TEST_CASE("a written trajectory reads back to the bit, from a folder") {
  const Scene scene = Scene::parse(planar);
  const Trajectory trajectory = simulate(scene, {.rows = 11}).trajectory;
  const Scratch scratch;
  scratch.write("run.CSV", trajectory_csv(scene, trajectory));
  scratch.write("._run.csv", "not a table");
  scratch.write("notes.txt", "not a table");
  const std::vector<Recording> recordings = read_recordings(scene, {scratch.path()});
  REQUIRE(recordings.size() == 1);
  CHECK(recordings[0].time == trajectory.time);
  CHECK(recordings[0].values == trajectory.values);
  CHECK(recordings[0].warnings.empty());
}

TEST_CASE("a comma before a space separates, and is no decimal mark") {
  const Recording integers = read("time, ball.position.x, ball.position.y\n0, 1, -9.810\n1, 2, -9.810\n")[0];
  CHECK(integers.values.at("ball.position").data == std::vector{1.0, -9.81, 2.0, -9.81});
  const Scratch scratch;
  const std::string file = scratch.write("g.csv", "0, -9.810\n").string();
  CHECK(Scene::parse(planar, {{"world.gravity=" + file}}).get("world.gravity") == Array{0, -9.81});
}

TEST_CASE("one remark does not turn the other numbers into thousands") {
  CHECK(contains(error("time;ball.position.x;note\n0;1.000;\n1;1.125;1,2\n2;1.250;\n3;1.375;\n"), "decimal mark"));
  CHECK(read("time;ball.position.x\n0,5;1.000\n1,5;1.125\n")[0].values.at("ball.position")[2] == 1125);
}

TEST_CASE("between spaces a short row is refused, since its gap could be anywhere") {
  CHECK(contains(error("time ball.position.x ball.position.y heat\n0 1 2 77\n1 2 77\n"), "a.csv:3: this row has 3"));
}

TEST_CASE("a scale must be a unit of the right kind") {
  const std::string csv = "time,ball.position.x,ball.position.y\n0,1,2\n1,2,3\n";
  CHECK(contains(error(csv, "recording.scale.time = 'mm'"), "does not convert to s"));
  CHECK(contains(error(csv, "recording.scale.ball.position = 'deg'"), "does not convert to m"));
}

TEST_CASE("a window in which the tracker saw nothing is left out, with a count") {
  const std::vector<Recording> windows =
      read("time,ball.position.x\n0,1\n1,\n2,\n3,4\n",
           "recording.horizon = 1\nloss.path = { type = 'tracking', of = 'ball.position.x' }");
  REQUIRE(windows.size() == 2);
  CHECK(any_contains(windows[0].warnings, "1 of its windows"));
}

TEST_CASE("clocks, ditto marks and spelt-out units do not change a recording") {
  for (const char* csv : {
           "timestamp,ball.position.x,ball.position.y,T\n0,1,2,20\n0.1,1.5,2.5,21\n0.25,3,-4,22\n",
           "time,ball.position.x,ball.position.y,note\n0,1,2,\"\n0.1,1.5,2.5,\"\n0.25,3,-4,\n",
           "time,ball.position.x,ball.position.y\n20240517T093059.9,1,2\n20240517T093100,1.5,2.5\n20240517T093100.15,3,"
           "-4\n",
           "time (msec),ball.position.x (millimetres),ball.position.y\n0,1000,2\n100,1500,2.5\n250,3000,-4\n",
       }) {
    CAPTURE(csv);
    check_is_clean(read(csv)[0]);
  }
  CHECK(read("time,ball.position.x\n23:59:59,1\n00:00:01,-nan(ind)\n00:00:02,1\n")[0].time ==
        std::vector{0.0, 2.0, 3.0});
}

TEST_CASE("rows that are commented out, and a header that is nearly a path, are told") {
  const Recording recording = read("time,ball.position.x,bal.force.x\n0,1,0\n#1,2,0\n2,3,0\n")[0];
  CHECK(any_contains(recording.warnings, "a.csv:3: rows of numbers that start with #"));
  CHECK(any_contains(recording.warnings, "did you mean 'ball.force.x'?"));
}

TEST_CASE("a column's unit is converted, or refused by name") {
  const Recording inches = read("time (\u03BCs),ball.position.x (inch),ball.position.y (ft)\n0,1,1\n500,2,1\n")[0];
  CHECK(inches.time[1] == doctest::Approx(5e-4));
  CHECK(relative_error(inches.values.at("ball.position"), {0.0254, 0.3048, 0.0508, 0.3048}) < 1e-15);
  check_is_clean(read("time (ms) ball.position.x (m) ball.position.y\n0 1 2\n100 1.5 2.5\n250 3 -4\n")[0]);
  check_is_clean(read("time,ball.position.x,ball.position.y\n# by hand\nms,m,m\n0,1,2\n100,1.5,2.5\n250,3,-4\n")[0]);
  check_is_clean(
      read("time (UTC),ball.position.x,ball.position.y\n9:00:00,1,2\n9:00:00.1,1.5,2.5\n9:00:00.25,3,-4\n")[0]);
  CHECK(contains(error("time,ball.position.x (px)\n0,1\n1,2\n"),
                 "a.csv:1: the column 'ball.position.x (px)' has the unknown unit"));
  CHECK(contains(error("time,ball.position.x\nticks,m\n0,1\n1,2\n"), "unknown unit 'ticks'"));
  CHECK(contains(error("time,ball.orientation (mm)\n0,1\n1,2\n"), "does not convert to rad"));
  CHECK(read("time,ball.position.x (px)\n0,1\n1,2\n", "recording.scale.ball.position = 0.5")[0].values.at(
            "ball.position")[2] == 1);
}

TEST_CASE("a spreadsheet's error in a recording is counted as missing") {
  const Recording recording = read("ball.position.x,time\n1,0\n#NAME?,1\n########,2\n4,3\n")[0];
  CHECK(recording.time.size() == 4);
  CHECK(any_contains(recording.warnings, "2 missing measurements"));
}

TEST_CASE("each spelling of a time gives the same interval") {
  const std::pair<std::string, std::string> spellings[] = {{"75:59.5", "76:01"},
                                                           {"99:59:59.5", "100:00:01"},
                                                           {"11:59:59.5 pm", "12:00:01 AM"},
                                                           {"31.12.2023 23:59:59,5", "1.1.2024 0:00:01"},
                                                           {"2024/02/28 23:59:59.5 UTC", "2024/02/29 00:00:01 UTC"},
                                                           {"2024-10-27T02:59:59.5+0200", "2024-10-27T02:00:01 +01"},
                                                           {"2024-05-17_09:30", "2024-05-17_09:30:01.500000000000"},
                                                           {"2024-05-17T00:29:59.5-03:30", "2024-05-17T04:00:01Z"}};
  for (const auto& times : spellings) {
    CAPTURE(times.first);
    CHECK(read("time;ball.position.x\n" + times.first + ";1\n" + times.second + ";2\n")[0].time[1] == 1.5);
  }
}

TEST_CASE("a trajectory reads back whatever its body is called") {
  for (const std::string name :
       {"'ball", "''", "-ball", "'-ball", "@ball", "#1", "a;b", "a\\\"b", "ball (mm)", " ball", "a\\nb", "a\\rb"}) {
    CAPTURE(name);
    const Scene scene = Scene::parse("world = { duration = 1, steps = 2, gravity = [0, -1] }\nbody.\"" + name +
                                     "\" = { shape = 'sphere', radius = 1 }");
    const Trajectory trajectory = simulate(scene, {.rows = 3}).trajectory;
    const Scratch scratch;
    CHECK(read_recordings(scene, {scratch.write("a.csv", trajectory_csv(scene, trajectory))})[0].values ==
          trajectory.values);
  }
}

TEST_CASE("a continuous joint's angle is unwrapped, and a slide's position is not") {
  const Scratch scratch;
  const std::string inertial =
      "<inertial><mass value='1'/><inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/></inertial>";
  scratch.write("cart.urdf", "<robot name='cart'><link name='rail'/><link name='cart'>" + inertial +
                                 "</link><link name='wheel'>" + inertial + R"(</link>
    <joint name='slide' type='prismatic'><parent link='rail'/><child link='cart'/><limit lower='-9' upper='9' effort='1' velocity='1'/></joint>
    <joint name='axle' type='continuous'><parent link='cart'/><child link='wheel'/></joint></robot>)");
  const Scene scene = Scene::load(scratch.write(
      "cart.toml", "world = { duration = 1, steps = 1 }\nmodel.cart = { type = 'arm', urdf = 'cart.urdf' }"));
  // Slowly; over a gap of several turns; and over half a turn a row, which only the velocity can tell.
  for (const auto& [speed, gap, logs_speed] :
       {std::tuple(1.0, false, false), std::tuple(-2.0, true, false), std::tuple(5.0, false, true)}) {
    std::string csv =
        std::string("time,cart.position.0,cart.position.1,") + (logs_speed ? "cart.velocity.1\n" : "other\n");
    Array expected(Extents{}, {});
    for (int t = 0; t < 20; t += gap && t == 5 ? 8 : 1) {
      const double slide = t % 2 == 0 ? -2 : 2;
      csv += fmt::format("{},{},{},{}\n", t, slide, std::remainder(speed * t, 2 * std::numbers::pi), speed);
      expected.data.insert(expected.data.end(), {slide, speed * t});
    }
    CHECK(relative_error(read_recordings(scene, {scratch.write("a.csv", csv)})[0].values.at("cart.position"),
                         expected) < 1e-14);
  }
}

TEST_CASE("a spreadsheet's serial dates are not taken for seconds") {
  const std::string rows = ",ball.position.x\n45429.5,1\n45429.50001,2\n";
  CHECK(contains(error("time" + rows), "looks like a spreadsheet's dates"));
  CHECK(read("time (days)" + rows)[0].time[1] == doctest::Approx(0.864));
}

TEST_CASE("the unit of an array's file must suit its parameter") {
  const Scratch scratch;
  const std::string file = scratch.write("f.csv", "fx (lb),fy (lb)\n1,2\n").string();
  CHECK(contains(error_of([&] { Scene::parse(planar, {{"ball.force=" + file}}); }), "does not convert to N"));
}

}  // namespace
}  // namespace saltus::test
