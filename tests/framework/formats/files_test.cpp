#include <sys/resource.h>

#include <csignal>
#include <saltus/plugin/files.hpp>

#include "base/write_file.hpp"
#include "formats/csv.hpp"
#include "support/support.hpp"

namespace saltus::test {
namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;

TEST_CASE("text reads the same however it was saved") {
  const Scratch scratch;
  for (const std::string& bytes :
       {"n\xC3\xA9\nx\n"s, "\xEF\xBB\xBFn\xC3\xA9\r\nx\r\n"s, "n\xE9\rx\r"s, "\xFF\xFEn\0\xE9\0\r\0\n\0x\0\n\0"s,
        "\xFF\xFE\0\0n\0\0\0\xE9\0\0\0\n\0\0\0x\0\0\0\n\0\0\0"s, "\0n\0\xE9\0\n\0x\0\n"s,
        "\xFE\xFF\0n\0\xE9\0\n\0x\0\n"s, "n\0\xE9\0\n\0x\0\n\0"s}) {
    CHECK(read_text(scratch.write("text", bytes)) == "n\u00E9\nx\n");
  }
}

TEST_CASE("a table has too few words to show a code page, and is not taken for another") {
  const Scratch scratch;
  const auto text = [&](const std::string& bytes) { return read_text(scratch.write("text", bytes)); };
  CHECK(text("time (\xB5s),x (\xB0)\n0,1\n") == "time (\u00B5s),x (\u00B0)\n0,1\n");
  CHECK(text("1\xA0"
             "000,5;\x96"
             "2\n") == "1\u00A0000,5;\u20132\n");
  CHECK(text("1\0\n\0"
             "2\0\n\0"
             "3\0\n\0"
             "4\0\n\0"
             "5\0\n\0"s) == "1\n2\n3\n4\n5\n");
}

TEST_CASE("a number in text that is cut short is no number") {
  const Scratch scratch;
  const fs::path file = scratch.write("a.csv",
                                      "\xFF\xFE"
                                      "1\0\n\0"
                                      "2\0"
                                      "5"s);
  CHECK(contains(error_of([&] { read_csv_array(file); }), "a.csv:2:"));
}

TEST_CASE("what is no text file is refused by name") {
  const Scratch scratch;
  CHECK(contains(error_of([&] { read_text(scratch.path() / "absent.toml"); }), "absent.toml: there is no such file"));
  CHECK(contains(error_of([&] { read_text(scratch.path()); }), "folder"));
  CHECK(contains(error_of([&] { read_text(scratch.write("a", "binary data\0\0"s)); }), "not a text file"));
  CHECK(contains(error_of([&] { read_text(scratch.write("a.csv", "PK\x03\x04")); }), "workbook"));
  const fs::path huge = scratch.write("huge", "");
  fs::resize_file(huge, largest_file + 1);
  CHECK(contains(error_of([&] { read_bytes(huge); }), "too large"));
}

TEST_CASE("a write that runs out of room leaves the old file whole, and nothing else") {
  const Scratch scratch;
  const fs::path file = scratch.path() / "new" / "result.txt";
  write_file(file, "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{16, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = error_of([&] { write_file(file, std::string(1000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK(contains(error, "result.txt: cannot write it"));
  CHECK(contents_of(file) == "old");
  CHECK(std::distance(fs::directory_iterator(file.parent_path()), {}) == 1);
  CHECK_THROWS_AS(write_file(file.parent_path(), "text"), JobError);
}

TEST_CASE("a table of numbers reads the same however it was saved") {
  const Array expected({2, 2}, {1.5, -2, 1000.25, 4});
  for (const char* text :
       {"1.5,-2\n1000.25,4", "x, y\n+1.5, -2e0\n\n1000.25, 4,\n,,\n", "1,5;-2\n1000,25;4\n", "1,5;-2\n1.000,25;4\n",
        "# forces\n1.5  -2\n 1000.25 4\n", "Forces, trial 3\n\nx\ty\n1.5\t\u22122\n1000.25\t4\n",
        "\"1.5\",\"-2\"\n\"1,000.25\",\"4\"\n", "sep=;\n\"1,5\";-2\n1 000,25;4\n"}) {
    CAPTURE(text);
    CHECK(parse_csv_array(text, "a.csv") == expected);
  }
  CHECK(parse_csv_array("1\n2\n3\n", "a.csv") == Array{1, 2, 3});
  CHECK(parse_csv_array("1,2,3\n", "a.csv") == Array{1, 2, 3});
}

TEST_CASE("a faulty table is refused with its line") {
  const auto error = [](const char* text) { return error_of([&] { parse_csv_array(text, "a.csv"); }); };
  CHECK(contains(error("1,2\n3\n"), "a.csv:2: this row has 1 numbers"));
  CHECK(contains(error("1,2\n3,four\n"), "a.csv:2: column 2: 'four'"));
  CHECK(contains(error("l,2\n3,4\n"), "a.csv:1: column 1: 'l'"));
  CHECK(contains(error("1,2\nnan,4\n"), "a.csv:2: column 1: a number is missing"));
  CHECK(contains(error("1,234\t2\n3\t4\n"), "thousands"));
  CHECK(contains(error(",x\n0.5,1.5\n1,2.5\n"), "row numbers"));
  CHECK(contains(error("x,y\n"), "no row of numbers"));
}

TEST_CASE("a written table keeps text as text, and its numbers round-trip") {
  CHECK(csv_cell("ball.position.x") == "ball.position.x");
  CHECK(csv_cell("a,\"b\"") == "\"a,\"\"b\"\"\"");
  CHECK(csv_cell("=SUM(A1)") == "\"'=SUM(A1)\"");
  const Array rows({2, 2}, {0.1, 1.0 / 3, -1e-300, 7});
  CHECK(parse_csv_array(to_csv({"a;b", "c"}, rows), "a.csv") == rows);
}

TEST_CASE("an array's header gives the order of its components, and their units") {
  for (const char* text :
       {"fy,fx\n2,1\n4,3\n", "y (mm);x (cm)\n2000;100\n4000;300\n", "Title\nx,y\nkN,N\n0.001,2\n0.003,4\n",
        "# y x\n2 1\n4 3\n", "name,y,x,note\nfirst,2,1,checked\nsecond,4,3,\n"}) {
    CAPTURE(text);
    CHECK(parse_csv_array(text, "a.csv") == Array(Extents{2, 2}, {1, 2, 3, 4}));
  }
  CHECK(parse_csv_array("mass\n0,05\n2\n1,5\n", "a.csv") == Array{0.05, 2, 1.5});
  CHECK(parse_csv_array("\u20131.5,2\n", "a.csv") == Array{-1.5, 2});
  CHECK(contains(error_of([] { parse_csv_array("time,torque\n0,1\n", "a.csv"); }),
                 "a.csv:1: an array has no column of times"));
  CHECK(contains(error_of([] { parse_csv_array("1.5D0,2D0\n3,4\n", "a.csv"); }), "a.csv:1: column 1"));
}

}  // namespace
}  // namespace saltus::test
