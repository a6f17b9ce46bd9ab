#include "formats/recording/write.hpp"

#include <algorithm>

#include "formats/csv.hpp"

namespace saltus::inline formats {

std::string trajectory_csv(const Scene& scene, const Trajectory& trajectory) {
  const std::size_t rows = trajectory.time.size();
  std::vector<std::string> headers{"time"};
  for (const auto& [path, values] : trajectory.values) {
    const std::vector<std::string> components = scene.describe(path).components();
    if (values.size() != rows * components.size())
      throw InputError(path + ": the trajectory needs one row for each time");
    headers.insert(headers.end(), components.begin(), components.end());
  }
  Array table(Extents{rows, headers.size()}, {});
  table.data.reserve(rows * headers.size());
  for (std::size_t row = 0; row < rows; ++row) {
    table.data.push_back(trajectory.time[row]);
    for (const auto& [path, values] : trajectory.values) {
      const std::size_t width = values.size() / rows;
      std::copy_n(values.data.data() + row * width, width, std::back_inserter(table.data));
    }
  }
  return to_csv(headers, table);
}

}  // namespace saltus::inline formats
