#include "jobs/fit/initial_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/distinct.hpp"
#include "formats/abridged.hpp"
#include "jobs/fit/noise.hpp"
#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

/// Each four cost one more rollout for every Jacobian.
constexpr std::size_t most_estimated = 128;

/// For each number of the quantity, whether any row has it.
std::vector<bool> measured(const Recording& recording, const Quantity& quantity) {
  std::vector<bool> found(element_count(quantity.shape_in_time), false);
  const auto entry = recording.values.find(quantity.path);
  if (entry == recording.values.end()) return found;
  for (std::size_t i = 0; i < entry->second.size(); ++i) {
    if (!std::isnan(entry->second[i])) found[i % found.size()] = true;
  }
  return found;
}

class Choice {
 public:
  void add(const Quantity& quantity, std::size_t index) {
    auto& [known, chosen] = by_path_[quantity.path];
    if (chosen.empty()) known = quantity;
    chosen.resize(element_count(quantity.shape));
    count_ += chosen[index] ? 0 : 1;
    chosen[index] = true;
  }
  void add_all(const Quantity& quantity) {
    for (std::size_t i = 0; i < element_count(quantity.shape); ++i) add(quantity, i);
  }
  std::size_t count() const { return count_; }

  std::vector<std::string> paths_apart_from(const Scene& scene, const std::vector<std::string>& taken) const {
    const auto is_free = [&](const std::string& path) {
      return std::ranges::all_of(taken,
                                 [&](const std::string& other) { return common_numbers(scene, path, other).empty(); });
    };
    std::vector<std::string> paths;
    for (const auto& [path, entry] : by_path_) {
      const auto& [quantity, chosen] = entry;
      if (is_free(path) && std::find(chosen.begin(), chosen.end(), false) == chosen.end()) {
        paths.push_back(path);
        continue;
      }
      const std::vector<std::string> components = quantity.components();
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        if (chosen[i] && is_free(components[i])) paths.push_back(components[i]);
      }
    }
    return paths;
  }

 private:
  std::map<std::string, std::pair<Quantity, std::vector<bool>>> by_path_;
  std::size_t count_ = 0;
};

void choose_without_rate(const Recording& recording, const Quantity& position, const Quantity& rate, Choice& choice) {
  const std::vector<bool> has_position = measured(recording, position), has_rate = measured(recording, rate);
  const bool paired = has_position.size() == has_rate.size();  // A quaternion's numbers and its spin's are not.
  for (std::size_t i = 0; i < has_rate.size(); ++i) {
    if (has_rate[i] || !has_position[i]) continue;
    choice.add(rate, i);
    paired ? choice.add(position, i) : choice.add_all(position);
  }
}

bool can_estimate(const Choice& choice, std::vector<std::string>& warnings) {
  if (choice.count() <= most_estimated) return true;
  append_distinct(warnings, {fmt::format("{} numbers of the initial state would have to be estimated, and the limit is "
                                         "{}; they are taken from the first rows instead",
                                         choice.count(), most_estimated)});
  return false;
}

/// The noise on the first row of one number; zero if it is no more than the file's last digits.
double first_row_noise(const Array& rows, std::size_t index) {
  std::vector<double> series = column(rows, index);
  std::erase_if(series, [](double number) { return std::isnan(number); });
  if (series.empty()) return 0;
  const auto [lowest, highest] = std::ranges::minmax(series);
  const double noise = noise_of_first(series);
  return noise > 1e-6 * (highest - lowest) + 1e-12 * std::abs(highest) ? noise : 0.0;
}

void add_noisy_numbers(const Scene& scene, const Recording& recording, std::vector<std::string> taken,
                       InitialState& state, std::vector<std::string>& warnings) {
  Choice choice;
  std::map<std::string, std::vector<double>> noise;
  for (const auto& [path, rows] : recording.values) {
    const Quantity quantity = scene.describe(path);
    if (quantity.role != Quantity::Role::state) continue;
    for (std::size_t i = 0; i < element_count(quantity.shape); ++i) {
      if (noise[path].emplace_back(first_row_noise(rows, i)) > 0) choice.add(quantity, i);
    }
  }
  if (!can_estimate(choice, warnings)) return;
  taken.insert(taken.end(), state.paths.begin(), state.paths.end());
  for (std::string& path : choice.paths_apart_from(scene, taken)) {
    const std::string whole = whole_path(scene, path);
    // Twice the noise, since a tracking loss may count the first row once more.
    for (const auto& [own, index] : common_numbers(scene, path, whole))
      state.deviation.push_back(2 * noise[whole][index]);
    state.paths.push_back(std::move(path));
  }
}

}  // namespace

InitialState state_to_estimate(const Scene& scene, const Recording& recording, FirstRow first_row,
                               const std::vector<std::string>& variables, std::vector<std::string>& warnings) {
  const Node& initial = document(scene)["recording"]["initial"];
  const bool everything = initial && initial.as_text() == "fit";
  Choice choice;
  for (const auto& entry : recording.values) {
    const Quantity quantity = scene.describe(entry.first);
    if (quantity.role != Quantity::Role::state) continue;
    if (!quantity.rate.empty()) choose_without_rate(recording, quantity, scene.describe(quantity.rate), choice);
    if (!everything) continue;
    const std::vector<bool> found = measured(recording, quantity);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i]) choice.add(quantity, i);
    }
  }
  if (!can_estimate(choice, warnings)) return {};
  InitialState state{choice.paths_apart_from(scene, variables)};
  for (const std::string& path : state.paths) {
    state.deviation.insert(state.deviation.end(), element_count(scene.describe(path).shape), HUGE_VAL);
  }
  if (!initial && first_row == FirstRow::noisy) add_noisy_numbers(scene, recording, variables, state, warnings);
  if (state.paths.empty()) return state;
  const Scene followed = scene.following(recording);
  for (const std::string& path : state.paths) {
    const Array value = followed.get(path);
    state.guess.insert(state.guess.end(), value.data.begin(), value.data.end());
  }
  return state;
}

}  // namespace saltus::inline jobs
