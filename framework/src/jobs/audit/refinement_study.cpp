#include "jobs/audit/refinement_study.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <saltus/threads.hpp>

#include "scene/inspect.hpp"

namespace saltus::inline jobs {
namespace {

constexpr long most_steps = 1L << 18;
constexpr double most_work = 4e6;  // In one rollout, counted as in work_per_step().
constexpr long fewest_steps = 2048;

std::vector<std::string> paths_where(const Scene& scene, bool (*test)(const Quantity&)) {
  std::vector<std::string> paths;
  for (const Quantity& quantity : scene.quantities()) {
    if (test(quantity)) paths.push_back(quantity.path);
  }
  return paths;
}

bool is_state(const Quantity& quantity) { return quantity.role == Quantity::Role::state; }

/// The numbers of the state, and twenty times as much for the share of the time that contacts last.
double work_per_step(const Scene& scene) {
  double work = 1;
  for (const std::string& path : paths_where(scene, is_state)) work += static_cast<double>(scene.get(path).size());
  const std::vector<std::string> forces =
      paths_where(scene, [](const Quantity& q) { return q.path.ends_with(".contact_force"); });
  if (forces.empty()) return work;
  const Trajectory sampled = simulate(scene, {.rows = 16, .paths = forces}).trajectory;
  std::vector<double> loaded(sampled.time.size());
  for (const auto& [path, values] : sampled.values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] != 0) loaded[i * loaded.size() / values.size()] = 1;
    }
  }
  return work * (1 + 20 * std::accumulate(loaded.begin(), loaded.end(), 0.0) / static_cast<double>(loaded.size()));
}

/// A loss may be zero by cancelling, so its own size is no guide: how it depends on the state is one too.
/// Chaos makes that huge, so it counts up to 1.
double negligible_loss_of(const Scene& scene) {
  const std::vector<std::string> states = paths_where(scene, is_state);
  try {
    const Result result = states.empty() ? simulate(scene) : gradient(scene, states);
    double sensitivity = 0;
    for (const auto& [path, derivatives] : result.gradient) {
      for (const double derivative : derivatives.data)
        sensitivity = std::max(sensitivity, std::min(std::abs(derivative), 1.0));
    }
    return 1e-9 * std::abs(result.loss) + 1e-8 * sensitivity;
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace

std::string contact_type(const Scene& scene) {
  const Node& type = document(scene)["contact"]["type"];
  return type ? type.text : default_contact;
}

RefinementStudy::RefinementStudy(Scene scene, std::vector<std::string> paths, long least_steps)
    : scene_(std::move(scene)), paths_(std::move(paths)), own_step_(has_fixed_frame_time(scene_)) {
  negligible_loss_ = negligible_loss_of(scene_);
  if (own_step_) return;
  const long steps = scene_.steps();
  const long affordable = std::min(most_steps, static_cast<long>(most_work / work_per_step(scene_)));
  first_ = 4;
  while (2 * first_ * steps <= affordable && (first_ < 8 || first_ * steps < fewest_steps)) first_ *= 2;
  while (first_ * steps < least_steps) first_ *= 2;
  for (last_ = first_; 2 * last_ * steps <= affordable;) last_ *= 2;
}

Scene RefinementStudy::with_steps(long steps) const {
  Scene scene = scene_;
  if (steps != scene.steps()) scene.configure("world.steps", std::to_string(steps));
  return scene;
}

std::optional<Values> RefinementStudy::gradient_of(const Scene& scene) const {
  try {
    return gradient(scene, paths_).gradient;
  } catch (const JobError&) {
    return std::nullopt;
  }
}

const std::optional<Values>& RefinementStudy::gradient_at(long refinement) {
  if (!gradients_.contains(refinement)) gradients_[refinement] = gradient_of(refined(refinement));
  return gradients_[refinement];
}

const std::optional<Values>& RefinementStudy::default_gradient() {
  const auto [entry, is_new] = gradients_.try_emplace(0);
  if (!is_new || own_step_ || contact_type(scene_) == default_contact) return entry->second;
  try {
    entry->second = gradient_of(Scene(scene_).configure("contact.type", default_contact));
  } catch (const InputError&) {
    entry->second.reset();  // It only hints at where to probe, and that plugin need not be installed.
  }
  return entry->second;
}

double RefinementStudy::noise_at(long refinement) {
  if (noises_.contains(refinement)) return noises_[refinement];
  // A few more steps move each event to another place in its step, and change little else.
  constexpr std::array<long, 6> extra{1, 2, 5, 11, 23, 38};
  std::array<double, extra.size()> losses{};
  parallel_for(extra.size(),
               [&](std::size_t i) { losses[i] = simulate(with_steps(refinement * scene_.steps() + extra[i])).loss; });
  const auto [lowest, highest] = std::minmax_element(losses.begin(), losses.end());
  // Six samples span about 5/7 of a sawtooth.
  return noises_[refinement] = 1.4 * (*highest - *lowest);
}

}  // namespace saltus::inline jobs
