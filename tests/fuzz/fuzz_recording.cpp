#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "formats/recording/read.hpp"
#include "formats/text.hpp"
#include "fuzz.hpp"

void read_input(const std::string& bytes) {
  using namespace saltus;
  const std::vector<Quantity> quantities{
      {.path = "a.position", .shape_in_time = {2}, .layout = Layout::spatial, .unit = "m"},
      {.path = "a.orientation", .shape_in_time = {4}, .layout = Layout::quaternion},
      {.path = "b.orientation", .layout = Layout::angle, .unit = "rad"},
      {.path = "b.force", .role = Quantity::Role::signal, .shape_in_time = {3, 2}, .layout = Layout::spatial}};
  const Recording recording = parse_recording(decode_text(bytes, "input"), "input", Node{}, quantities);
  const std::vector<double>& time = recording.time;
  if (time[0] != 0 || std::adjacent_find(time.begin(), time.end(), std::greater_equal()) != time.end()) std::abort();
  for (const auto& [path, values] : recording.values) {
    if (values.shape[0] != time.size() || values.size() != element_count(values.shape)) std::abort();
    if (std::any_of(values.data.begin(), values.data.end(), [](double x) { return std::isinf(x); })) std::abort();
  }
}
