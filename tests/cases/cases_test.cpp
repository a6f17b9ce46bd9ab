// Runs the program on scenes with exact answers. Each scene says where its answers come from.
//
// NAME.json lists runs: `args`, the exit `status` (default 0), words of the `message`, and what to `expect` at
// places in the JSON result: a string, {at_least, at_most}, or numbers within `tolerance` of the largest one, or of
// `scale` if that is larger.
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/support.hpp"

using namespace saltus;
using namespace saltus::test;
using nlohmann::json;

namespace {

void flatten(const json& value, Array& numbers) {
  if (!value.is_array()) return numbers.data.push_back(value.get<double>());
  numbers.shape.push_back(value.size());
  for (const json& item : value) flatten(item, numbers);
}

void check_value(const json& got, const json& wanted, double tolerance, double scale) {
  if (wanted.is_string() || wanted.is_boolean()) {
    CHECK(got.dump() == wanted.dump());
  } else if (wanted.is_object()) {
    CHECK(got.get<double>() >= wanted.value("at_least", -HUGE_VAL));
    CHECK(got.get<double>() <= wanted.value("at_most", HUGE_VAL));
  } else {
    Array got_numbers;
    Array wanted_numbers;
    flatten(got, got_numbers);
    flatten(wanted, wanted_numbers);
    CHECK(got_numbers.shape == wanted_numbers.shape);
    double largest = 0;
    for (const double number : wanted_numbers.data) largest = std::max(largest, std::abs(number));
    const double share = scale > largest ? (largest > 0.0 ? largest : 1.0) / scale : 1.0;
    CHECK(share * relative_error(got_numbers, wanted_numbers) <= tolerance);
  }
}

void check_run(const json& run, const std::filesystem::path& folder) {
  INFO(run["args"].dump());
  auto arguments = run["args"].get<std::vector<std::string>>();
  arguments.emplace_back("--json");
  const Outcome outcome = run_saltus(arguments, folder);
  INFO(outcome.err);
  CHECK(outcome.status == run.value("status", 0));
  for (const json& word : run.value("message", json::array())) CHECK(contains(outcome.err, word.get<std::string>()));
  if (!run.contains("expect")) return;
  REQUIRE_FALSE(outcome.out.empty());
  const json result = json::parse(outcome.out);
  for (const auto& item : run["expect"].items()) {
    INFO(item.key());
    check_value(result.at(json::json_pointer("/" + item.key())), item.value(), run.value("tolerance", 0.0),
                run.value("scale", 0.0));
  }
}

void check_folder(const std::string& name) {
  const std::filesystem::path folder = source_file("tests/cases") / name;
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() != ".json") continue;
    for (const json& run : json::parse(contents_of(file.path()))) check_run(run, folder);
    ++files;
  }
  CHECK(files > 0);
}

}  // namespace

TEST_CASE("impacts") { check_folder("impacts"); }
TEST_CASE("rigid bodies") { check_folder("rigid"); }
TEST_CASE("mechanisms") { check_folder("mechanisms"); }
TEST_CASE("lasting contact") { check_folder("lasting"); }
TEST_CASE("scenes from the field") { check_folder("field"); }
TEST_CASE("laws") { check_folder("laws"); }
TEST_CASE("audits") { check_folder("audit"); }
TEST_CASE("files") { check_folder("files"); }
TEST_CASE("refusals") { check_folder("refusals"); }
