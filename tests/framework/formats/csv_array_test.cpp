// Arrays as spreadsheets, pandas and instruments save them.
#include <numbers>

#include "formats/csv.hpp"
#include "support/support.hpp"

namespace saltus::test {
namespace {

Array read(const std::string& text, std::string_view unit = {}) { return parse_csv_array(text, "a.csv", unit); }

std::string error(const std::string& text, std::string_view unit = {}) {
  return error_of([&] { read(text, unit); });
}

TEST_CASE("a spreadsheet's error is a missing number, and no comment") {
  for (const std::string cell :
       {"#NAME?", "########", "##", "#WERT!", "#N/D", "#\u00BFNOMBRE?", "#SPILL!", "Err:502"}) {
    CAPTURE(cell);
    for (const char* separator : {",", ";", "\t", " "}) {
      const auto row = [&](const std::string& a, const std::string& b) { return a + separator + b + "\n"; };
      CHECK(contains(error(row("1", "0") + row(cell, "2") + row("3", "0")), "a.csv:2: column 1: a number is missing"));
      CHECK(contains(error(row(cell, "2") + row("3", "0") + row("4", "0")), "a.csv:1: column 1"));
      CHECK(contains(error(row("1", "0") + row("2", "0") + row(cell, cell)), "a.csv:3: column 1"));
      CHECK(contains(error(row("1", cell) + row("2", cell)), "a.csv:1:"));
    }
    CHECK(contains(error("f\n1\n" + cell + "\n3\n"), "a.csv:3:"));
  }
  CHECK(contains(error("f\n1.5\n\"\"\n3.5\n"), "a.csv:3: this row's number is missing"));
  CHECK(contains(error("fx,fy\n1,\n2,\n"), "a.csv:2: column 'fy': a number is missing"));
  CHECK(contains(error("a,1\nb,\nc,3\n"), "a.csv:2: this row's number is missing"));
}

TEST_CASE("comments and rules are still skipped") {
  CHECK(read("######\n## Trial 3\n######\n1 2\n#3 4\n######\n# Why?\n5 6\n") == Array({2, 2}, {1, 2, 5, 6}));
  CHECK(read("######\n# Trial 3\n######\n1\n#2\n3\n") == Array{1, 3});
}

TEST_CASE("the header and the index of pandas are no data") {
  for (const char* text :
       {"0,1\n2.0,0.5\n4.0,1.5\n", ",0,1\n0,2.0,0.5\n1,4.0,1.5\n", ",0,1\n7,2.0,0.5\n3,4.0,1.5\n",
        "0;1\n2,0;0,5\n4,0;1,5\n", "\ty\tx\n0\t0.5\t2\n1\t1.5\t4\n", "\"\",\"V1\",\"V2\"\n\"1\",2,0.5\n\"2\",4,1.5\n",
        ",Unnamed: 0,x,y\n0,0,2,0.5\n1,1,4,1.5\n", ",0,1\na,2.0,0.5\nb,4.0,1.5\n"}) {
    CAPTURE(text);
    CHECK(read(text) == Array({2, 2}, {2, 0.5, 4, 1.5}));
  }
  CHECK(read("0\n2.0\n0.5\n") == Array{2, 0.5});
  CHECK(read(",0,1\n0,3,4\n1,5,6\n") == Array({2, 2}, {3, 4, 5, 6}));
}

TEST_CASE("a first row of 0,1 is data where it cannot be that header, and is refused where it could be either") {
  CHECK(read("0,1\n1,2\n") == Array({2, 2}, {0, 1, 1, 2}));
  CHECK(read("0,1\n0.5,2\n") == Array({2, 2}, {0, 1, 0.5, 2}));
  CHECK(read("x,y\n0,1\n0.5,2.0\n") == Array({2, 2}, {0, 1, 0.5, 2}));
  CHECK(read("0,1\n") == Array{0, 1});
  CHECK(contains(error("0,1\n0.0998,0.995\n0.1987,0.980\n"), "a.csv:1: this row could be numbers, or the header"));
  CHECK(contains(error("0\n0.1\n0.3\n"), "could be numbers"));
  CHECK(contains(error(",0\n1,5\n2,6\n"), "a.csv:1: column 1: a number is missing"));
}

TEST_CASE("units are converted by their definitions") {
  constexpr double degree = std::numbers::pi / 180, pound_force = 0.45359237 * 9.80665;
  const std::pair<std::string, double> units[] = {{"km", 1e3},
                                                  {"MM", 1e-3},
                                                  {"um", 1e-6},
                                                  {"\u00B5m", 1e-6},
                                                  {"\u03BCm", 1e-6},
                                                  {"in", 0.0254},
                                                  {"in.", 0.0254},
                                                  {"Inch", 0.0254},
                                                  {"ft", 0.3048},
                                                  {"h", 3600},
                                                  {"min", 60},
                                                  {"Ms", 1e-3},
                                                  {"S", 1},
                                                  {"ns", 1e-9},
                                                  {"Milliseconds", 1e-3},
                                                  {"mrad", 1e-3},
                                                  {"mdeg", 1e-3 * degree},
                                                  {"DPS", degree},
                                                  {"n", 1},
                                                  {"kNm", 1e3},
                                                  {"Ncm", 1e-2},
                                                  {"in./s", 0.0254},
                                                  {"MM/S", 1e-3},
                                                  {"Deg", degree},
                                                  {"\u00B0/s", degree},
                                                  {"deg / sec", degree},
                                                  {"RPM", 6 * degree},
                                                  {"rev/min", 6 * degree},
                                                  {"kN", 1e3},
                                                  {"mN", 1e-3},
                                                  {"lbf", pound_force},
                                                  {"Nm", 1},
                                                  {"mNm", 1e-3},
                                                  {"Nmm", 1e-3},
                                                  {"N*mm", 1e-3},
                                                  {"mN m", 1e-3},
                                                  {"lbf ft", pound_force * 0.3048},
                                                  {"Nm/deg", 1 / degree},
                                                  {"g", 1e-3},
                                                  {"mm/s^2", 1e-3},
                                                  {"cm/s2", 1e-2},
                                                  {"mm/s\u00B2", 1e-3},
                                                  {"N/(mm s)", 1e3},
                                                  {"0.1 mm", 1e-4},
                                                  {"1e-3 m", 1e-3},
                                                  {"%", 0.01},
                                                  {"-", 1}};
  for (const auto& unit : units) {
    CAPTURE(unit.first);
    CHECK(relative_error(read("a (" + unit.first + "),b\n1,0\n"), {unit.second, 0}) < 1e-15);
  }
}

TEST_CASE("a unit is found wherever it stands") {
  for (const char* text :
       {"x (mm) y (m)\n1000 2\n", "# x [mm] y [m]\n1000 2\n", "x,y\nmm,\n1000,2\n", "x,y\n[mm],[m]\n1000,2\n",
        "x (mm),y\n# calibrated\n1000,2\n", "x (mm),y\n# today, at noon\n1000,2\n", "x (mm),y,note\n1000,2,\n",
        "# x y\n# mm m\n1000 2\n", "y,x\n-,mm\n2,1000\n", "force (y),force (x)\n2,1\n",
        "Trial 3, Monday\na,b\n1,2\n"}) {
    CAPTURE(text);
    CHECK(read(text, "m") == Array{1, 2});
  }
  CHECK(read("Forces (second trial)\n1\n2\n") == Array{1, 2});
  CHECK(read("Trial\nforce\n1\n2\n") == Array{1, 2});
}

TEST_CASE("a unit that is unknown, or of another kind, is refused by name") {
  CHECK(contains(error("x (px),y (px)\n1,2\n"), "a.csv:1: the column 'x (px)' has the unknown unit 'px'"));
  CHECK(contains(error("x,y\npx,px\n1,2\n"), "unknown unit 'px'"));
  CHECK(contains(error("x,y\nmm,px\n1,2\n"), "unknown unit 'px'"));
  for (char letter = 'A'; letter <= 'v'; ++letter) {
    if (std::isalpha(letter) == 0 || contains("GHJMNSWghmns", {letter})) continue;
    CAPTURE(letter);
    CHECK(contains(error("f (" + std::string{letter} + ")\n1\n"), "unknown unit"));
  }
  for (const std::string label : {"force", "Gravity", "fn"}) CHECK(contains(error("f (" + label + ")\n1\n"), label));
  CHECK(contains(error("f (mV)\n1\n"), "unknown unit 'mV'"));
  CHECK(contains(error("f (lb)\n1\n", "N m or N"), "is in 'lb', which does not convert to N m or N"));
  CHECK(contains(error("w (Hz)\n1\n", "rad/s"), "does not convert"));
  CHECK(read("c (Nms/rad)\n1\n", "N m s or N s/m") == Array{1});
}

TEST_CASE("a quoted remark may hold anything") {
  CHECK(read("1,2,\"bumped\n2 times, \"\"hard\"\"\"\n3,4,a 5\" pipe\n") == Array({2, 2}, {1, 2, 3, 4}));
}

}  // namespace
}  // namespace saltus::test
