// Files and folders as recordings, cut into windows.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <saltus/recording.hpp>
#include <saltus/threads.hpp>

#include "base/incomplete.hpp"
#include "formats/recording/format.hpp"
#include "formats/recording/read.hpp"
#include "formats/text.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

namespace fs = std::filesystem;

/// Hidden files are left out: macOS and spreadsheets put their own beside the real ones.
std::vector<fs::path> tables_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code failure;
  if (fs::exists(folder / fmt::format("rollout_{}", incomplete_mark), failure)) {
    throw InputError(folder.string() +
                     ": `collect` was stopped while it replaced these rollouts, so they are of two runs; run it again");
  }
  for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure)) {
    const std::string name = lower_case(entry->path().filename().string());
    if (name.ends_with(".csv") && !name.starts_with('.') && !name.starts_with("~$")) files.push_back(entry->path());
  }
  if (failure) throw InputError(fmt::format("{}: cannot read this folder: {}", folder.string(), failure.message()));
  if (files.empty()) {
    throw InputError(folder.string() + ": this folder has no .csv file; only `train` reads a model's own data sets");
  }
  std::sort(files.begin(), files.end());
  return files;
}

/// The rows from `first` to `last`, both included.
Recording window_of(const Recording& whole, std::size_t first, std::size_t last) {
  Recording window{.name = fmt::format("{} ({:.6g} s to {:.6g} s)", whole.name, whole.time[first], whole.time[last])};
  for (std::size_t row = first; row <= last; ++row) window.time.push_back(whole.time[row] - whole.time[first]);
  for (const auto& [path, values] : whole.values) {
    const std::size_t width = values.size() / whole.time.size();
    Array& part = window.values[path];
    part.shape = values.shape;
    part.shape[0] = window.time.size();
    part.data.assign(values.data.data() + first * width, values.data.data() + (last + 1) * width);
  }
  return window;
}

bool measures(const Recording& window, const TrackedPath& tracked) {
  const Array& values = window.values.at(tracked.whole_path);
  for (std::size_t row = 0; row < values.size(); row += values.size() / window.time.size()) {
    if (std::ranges::any_of(tracked.indices, [&](std::size_t i) { return !std::isnan(values[row + i]); })) return true;
  }
  return false;
}

/// Each starts at the row on which the one before ends. A rest of under half the horizon is dropped, as it would
/// count in a mean as much as a whole window.
std::vector<Recording> windows_of(Recording whole, double horizon, const Node& written,
                                  const std::vector<TrackedPath>& tracked) {
  const std::vector<double>& time = whole.time;
  const double reach = horizon * (1 + 1e-4);  // Times are saved with few digits.
  if (time.back() <= reach) return {std::move(whole)};
  std::vector<Recording> windows;
  for (std::size_t first = 0; first + 1 < time.size() && time.back() - time[first] >= horizon / 2;) {
    std::size_t last = first;
    while (last + 1 < time.size() && time[last + 1] - time[first] <= reach) ++last;
    if (last > first) windows.push_back(window_of(whole, first, last));
    first = std::max(last, first + 1);
  }
  if (windows.empty()) written.fail(fmt::format("is shorter than the time between the rows of {}", whole.name));
  const std::size_t blank = std::erase_if(windows, [&](const Recording& window) {
    return std::ranges::any_of(tracked, [&](const TrackedPath& path) { return !measures(window, path); });
  });
  if (windows.empty())
    written.fail(fmt::format("leaves no window of {} that measures all that is tracked; raise it", whole.name));
  if (blank > 0) {
    whole.warnings.push_back(fmt::format(
        "{}: {} of its windows have no measurement of a tracked path, and are left out", whole.name, blank));
  }
  windows[0].warnings = std::move(whole.warnings);
  return windows;
}

}  // namespace

std::vector<Recording> read_recordings(const Scene& scene, const std::vector<fs::path>& files) {
  std::vector<fs::path> tables;
  for (const fs::path& file : files) {
    std::error_code ignored;
    const std::vector<fs::path> found = fs::is_directory(file, ignored) ? tables_in(file) : std::vector{file};
    tables.insert(tables.end(), found.begin(), found.end());
  }
  const Node& table = document(scene)["recording"];
  const std::optional<double> horizon = read_recording_format(table).horizon;
  const std::vector<Quantity> quantities = scene.quantities();
  const std::vector<TrackedPath> tracked = tracked_paths(scene);
  std::vector<std::string> needed;
  for (const TrackedPath& path : tracked) needed.push_back(path.path);

  std::vector<std::vector<Recording>> by_file(tables.size());
  parallel_for(tables.size(), [&](std::size_t i) {
    Recording whole = read_recording(tables[i], table, quantities, needed);
    by_file[i] = windows_of(std::move(whole), horizon.value_or(HUGE_VAL), table["horizon"], tracked);
  });
  std::vector<Recording> recordings;
  for (std::vector<Recording>& windows : by_file)
    std::move(windows.begin(), windows.end(), std::back_inserter(recordings));
  return recordings;
}

}  // namespace saltus
