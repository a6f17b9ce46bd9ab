// The core is built in layers: a room includes only the rooms before it.
#include <algorithm>
#include <regex>

#include "support/support.hpp"

using namespace saltus::test;

TEST_CASE("no room includes a later one") {
  const std::vector<std::string> rooms{"base",       "formats", "autodiff", "scene", "geometry",
                                       "constraint", "engine",  "rollout",  "jobs",  "report"};
  const auto rank = [&](const std::string& room) { return std::find(rooms.begin(), rooms.end(), room); };
  const std::regex include("#include \"([^/\"]*)");
  const std::filesystem::path root = source_file("framework/src");
  int includes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    if (file.path().extension() != ".cpp" && file.path().extension() != ".hpp") continue;
    const std::string name = file.path().lexically_relative(root).string();
    const auto own = rank(name.substr(0, name.find('/')));
    REQUIRE_MESSAGE(bool(own != rooms.end()), name, " is in no room");
    const std::string text = contents_of(file.path());
    for (std::sregex_iterator found(text.begin(), text.end(), include), end; found != end; ++found, ++includes) {
      CHECK_MESSAGE(bool(rank((*found)[1]) <= own), name, " includes from ", (*found)[1].str());
    }
  }
  CHECK(includes > 100);
}
