// What an output folder may and may not lose.
#include <sys/wait.h>
#include <unistd.h>

#include <saltus/report.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
namespace fs = std::filesystem;

namespace {

void write_report(const fs::path& folder, const std::map<std::string, std::string>& files) {
  Report report(folder, "test");
  report.supersede("part");
  for (const auto& [name, contents] : files) report.add_file(name, contents);
  report.write();
}

std::ptrdiff_t entries_in(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

}  // namespace

TEST_CASE("a report replaces its own files, and only at write()") {
  const Scratch scratch;
  write_report(scratch.path(), {{"sub/a.txt", "old"}});
  Report report(scratch.path(), "test");
  report.add_file("sub/a.txt", "new");
  CHECK(contents_of(scratch.path() / "sub/a.txt") == "old");
  report.write();
  CHECK(contents_of(scratch.path() / "sub/a.txt") == "new");
  report.add_file("sub/a.txt", "checkpoint");
  report.write();
  CHECK(contents_of(scratch.path() / "sub/a.txt") == "checkpoint");
}

TEST_CASE("files of others, edited files, links and inputs are refused") {
  const Scratch scratch;
  write_report(scratch.path(), {{"edited.txt", "ours"}, {"input.csv", "ours"}, {"link.txt", "ours"}});
  scratch.write("edited.txt", "mine");
  fs::remove(scratch.path() / "link.txt");
  fs::create_symlink(scratch.write("foreign.txt", "ours"), scratch.path() / "link.txt");
  Report report(scratch.path(), "test");
  report.protect(scratch.path() / ".");
  CHECK(contains(error_of([&] { report.reserve({"foreign.txt"}); }), "not written by saltus"));
  CHECK(contains(error_of([&] { report.reserve({"link.txt"}); }), "not written by saltus"));
  CHECK(contains(error_of([&] { report.reserve({"edited.txt"}); }), "changed since"));
  CHECK(contains(error_of([&] { report.reserve({"input.csv"}); }), "input"));
  CHECK_NOTHROW(report.reserve({"report.html", "other.txt"}));
  CHECK_THROWS_AS(report.add_file("../outside.txt", ""), InputError);
}

TEST_CASE("a refusal after the job keeps both the user's file and the results") {
  const Scratch scratch;
  scratch.write("a.txt", "mine");
  const std::string message = error_of([&] { write_report(scratch.path(), {{"a.txt", "result"}}); });
  CHECK(contents_of(scratch.path() / "a.txt") == "mine");
  CHECK(contents_of(fs::path(message.substr(message.rfind(" in ") + 4)) / "a.txt") == "result");
}

TEST_CASE("a shorter numbered set removes the rest of the old one, unless edited") {
  const Scratch scratch;
  write_report(scratch.path(), {{"part0", "a"}, {"part1", "b"}, {"part2", "c"}, {"other", "d"}});
  scratch.write("part2", "mine");
  write_report(scratch.path(), {{"part0", "e"}});
  CHECK_FALSE(fs::exists(scratch.path() / "part1"));
  CHECK(contents_of(scratch.path() / "part2") == "mine");
  CHECK(contents_of(scratch.path() / "other") == "d");
}

TEST_CASE("a killed job leaves the earlier results, and the next one clears up after it") {
  const Scratch scratch;
  write_report(scratch.path(), {{"a.txt", "old"}});
  const std::ptrdiff_t entries = entries_in(scratch.path());
  if (const pid_t child = fork(); child == 0) {
    Report report(scratch.path(), "test");
    report.add_file("a.txt", "half");
    _exit(0);
  } else {
    waitpid(child, nullptr, 0);
  }
  CHECK(contents_of(scratch.path() / "a.txt") == "old");
  CHECK(entries_in(scratch.path()) == entries + 1);
  write_report(scratch.path(), {{"a.txt", "new"}});
  CHECK(entries_in(scratch.path()) == entries);
}

TEST_CASE("a saved scene finds its files from the output folder, and they are protected") {
  const Scratch scratch;
  write_report(scratch.path() / "work", {{"push.csv", "1,0\n0,2\n"}});
  const Scene scene = Scene::load(scratch.write("work/input.toml", R"(
    world = { duration = 1, steps = 4 }
    body.ball = { shape = "sphere", radius = 1, position = [0, 0], force = "push.csv" })"));
  for (const char* folder : {"work", "work/out", "work/deep/out"}) {
    Report report(scratch.path() / folder, "test");
    report.add_scene(scene);
    report.write();
    CHECK(simulate(Scene::load(scratch.path() / folder / "scene.toml")).final == simulate(scene).final);
  }
  Report report(scratch.path() / "work", "test");
  report.protect(scene);
  CHECK(contains(error_of([&] { report.reserve({"push.csv"}); }), "input"));
}
