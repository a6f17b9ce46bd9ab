#include "audit/ladder.hpp"

#include <algorithm>
#include <array>
#include <saltus/threads.hpp>

#include "scene/inspect.hpp"

namespace saltus {
namespace {

constexpr long most_steps = 1L << 18;
constexpr long most_work = 3'000'000;  // Steps times numbers of state, in one rollout.
constexpr long fewest_steps = 2048;

long state_size(const Scene& scene) {
  std::size_t size = 1;
  for (const Quantity& quantity : scene.quantities()) {
    if (quantity.role == Quantity::Role::state) size += element_count(quantity.shape);
  }
  return static_cast<long>(size);
}

}  // namespace

std::string contact_type(const Scene& scene) {
  const Node& type = document(scene)["contact"]["type"];
  return type ? type.text : default_contact;
}

Ladder::Ladder(Scene scene, std::vector<std::string> paths, long least_steps)
    : scene_(std::move(scene)), paths_(std::move(paths)), own_step_(has_fixed_frame_time(scene_)) {
  if (own_step_) return;
  const long steps = scene_.steps();
  const long affordable = std::min(most_steps, most_work / state_size(scene_));
  first_ = 4;
  while (2 * first_ * steps <= affordable && (first_ < 8 || first_ * steps < fewest_steps)) first_ *= 2;
  while (first_ * steps < least_steps) first_ *= 2;
  for (last_ = first_; 2 * last_ * steps <= affordable;) last_ *= 2;
}

Scene Ladder::with_steps(long steps) const {
  Scene scene = scene_;
  if (steps != scene.steps()) scene.configure("world.steps", std::to_string(steps));
  return scene;
}

std::optional<Values> Ladder::gradient_of(const Scene& scene) const {
  try {
    return gradient(scene, paths_).gradient;
  } catch (const JobError&) {
    return std::nullopt;
  }
}

const std::optional<Values>& Ladder::gradient_at(long refinement) {
  if (!gradients_.contains(refinement)) gradients_[refinement] = gradient_of(refined(refinement));
  return gradients_[refinement];
}

const std::optional<Values>& Ladder::default_gradient() {
  const auto [entry, is_new] = gradients_.try_emplace(0);
  if (!is_new || own_step_ || contact_type(scene_) == default_contact) return entry->second;
  try {
    entry->second = gradient_of(Scene(scene_).configure("contact.type", default_contact));
  } catch (const InputError&) {
    entry->second.reset();  // It only hints at where to probe, and that plugin need not be installed.
  }
  return entry->second;
}

double Ladder::noise_at(long refinement) {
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

}  // namespace saltus
