#include <sstream>

#include "support/support.hpp"

namespace saltus::test {
namespace {

/// The number that stands `skipped` words after the first `label`.
double number_after(const std::string& text, const std::string& label, int skipped = 0) {
  REQUIRE(contains(text, label));
  std::istringstream words(text.substr(text.find(label) + label.size()));
  std::string word;
  for (int i = 0; i <= skipped; ++i) words >> word;
  return std::stod(word);
}

TEST_CASE("the main example matches the closed forms and reaches both optima, from any folder") {
  const Scratch elsewhere;
  const Outcome outcome = run_command({build_file("bin/example_paper").string()}, elsewhere.path());
  REQUIRE(outcome.status == 0);
  CHECK(number_after(outcome.out, "error under toi:") < 1e-9);
  CHECK(number_after(outcome.out, "\n  impulse", 1) == 1);  // The published wrong derivative of the bounce.
  CHECK(number_after(outcome.out, "\n  throw", 3) < 1e-12);
  CHECK(number_after(outcome.out, "\n  strike", 3) <= 1.3975);
  CHECK(number_after(outcome.out, "\n  strike", 4) == 1.39654);
}

}  // namespace
}  // namespace saltus::test
