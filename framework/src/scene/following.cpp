// A scene that takes its time, its signals and its initial state from a recording.
#include <fmt/format.h>

#include "scene/program.hpp"
#include "scene/start_estimate.hpp"

namespace saltus {
namespace {

void set_measured(Scene& scene, const std::string& path, const std::vector<double>& numbers) {
  Array value = scene.get(path);
  for (std::size_t i = 0; i < std::min(value.size(), numbers.size()); ++i) {
    if (!std::isnan(numbers[i])) value[i] = numbers[i];
  }
  scene.set(path, value);
}

}  // namespace

Scene Scene::following(const Recording& recording) const {
  const std::vector<double>& time = recording.time;
  if (time.size() < 2 ||
      std::adjacent_find(time.begin(), time.end(), [](double a, double b) { return !(b > a); }) != time.end()) {
    throw InputError(fmt::format("{}: a recording needs at least two rows, with a time that rises", recording.name));
  }
  for (const auto& [path, rows] : recording.values) {
    const std::size_t width = element_count(describe(path).shape_in_time);
    if (rows.size() != time.size() * width)
      throw InputError(fmt::format("{}: {} must have {} numbers in each row", recording.name, path, width));
  }
  const Schema& schema = impl_->program->schema();
  SceneSource source = impl_->program->source();
  source.recording = std::make_shared<const Recording>(recording);
  Changes changes = impl_->changes;
  std::erase_if(changes, [&](const auto& change) {
    const Quantity& quantity = schema.entries[change.first].quantity;
    return quantity.role == Quantity::Role::signal && recording.values.contains(quantity.path);
  });
  Scene scene = SceneAccess::make(std::move(source), std::move(changes));

  // Estimated rates go in first, so that a velocity that was measured replaces them.
  std::vector<std::pair<std::string, std::vector<double>>> measured;
  for (const auto& [path, rows] : recording.values) {
    const Quantity quantity = describe(path);
    if (quantity.role != Quantity::Role::state) continue;
    StartEstimate estimate = quantity.layout == Layout::quaternion ? estimate_rotation(recording, rows)
                                                                   : estimate_joints(recording, rows, quantity);
    if (!quantity.rate.empty()) set_measured(scene, quantity.rate, estimate.rates);
    measured.emplace_back(path, std::move(estimate.numbers));
  }
  for (const auto& [path, numbers] : measured) set_measured(scene, path, numbers);
  return scene;
}

}  // namespace saltus
