#include "formats/recording/handling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace saltus::inline formats {

void check_recordings(const std::vector<Recording>& recordings) {
  if (recordings.empty()) throw InputError("there are no recordings; give CSV files, or a folder of them");
  for (const Recording& recording : recordings) {
    if (recording.time.size() < 2) throw InputError(recording.name + ": a recording needs two rows or more");
    for (const auto& [path, values] : recording.values) {
      if (values.shape.empty() || values.shape.front() != recording.time.size() || values.size() == 0 ||
          values.size() != element_count(values.shape)) {
        throw InputError(fmt::format("{}: {} must have one row for each time", recording.name, path));
      }
    }
  }
}

Recording first_rows(const Recording& recording, double share) {
  constexpr std::size_t fewest_rows = 6;
  const std::size_t all = recording.time.size();
  const auto wanted = static_cast<std::size_t>(std::ceil(share * static_cast<double>(all)));
  const std::size_t rows = std::min(all, std::max(wanted, fewest_rows));
  Recording cut = recording;
  cut.time.resize(rows);
  for (auto& entry : cut.values) {
    entry.second.shape.front() = rows;
    entry.second.data.resize(element_count(entry.second.shape));
  }
  return cut;
}

}  // namespace saltus::inline formats
