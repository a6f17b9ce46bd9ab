#include "patch.hpp"

#include <algorithm>

namespace saltus::spring {
namespace {

constexpr std::size_t patch_particles = 1024;

/// Neighbours in a list mostly share a particle, and each addition to it would wait for the one before.
std::vector<std::uint32_t> interleaved(const std::vector<std::uint32_t>& springs) {
  constexpr std::size_t stride = 16, window = stride * stride;
  std::vector<std::uint32_t> order;
  for (std::size_t start = 0; start < springs.size(); start += window) {
    const std::size_t end = std::min(start + window, springs.size());
    for (std::size_t phase = 0; phase < stride; ++phase) {
      for (std::size_t i = start + phase; i < end; i += stride) order.push_back(springs[i]);
    }
  }
  return order;
}

void number_locally(const Network& network, Patch& patch) {
  const auto is_own = [&](std::uint32_t particle) { return particle - patch.first < patch.count; };
  for (const std::uint32_t s : patch.spring) {
    for (const std::uint32_t end : network.springs[s]) {
      if (!is_own(end)) patch.halo.push_back(end);
    }
  }
  std::sort(patch.halo.begin(), patch.halo.end());
  patch.halo.erase(std::unique(patch.halo.begin(), patch.halo.end()), patch.halo.end());

  const auto offset = [&](std::uint32_t particle) {
    if (is_own(particle)) return static_cast<std::uint32_t>(4 * (particle - patch.first));
    const auto place = std::lower_bound(patch.halo.begin(), patch.halo.end(), particle) - patch.halo.begin();
    return static_cast<std::uint32_t>(4 * (patch.count + static_cast<std::size_t>(place)));
  };
  for (const std::uint32_t s : patch.spring) {
    patch.offsets.push_back({offset(network.springs[s][0]), offset(network.springs[s][1])});
  }
  while (patch.spring.size() % Patch::lanes != 0) {
    patch.spring.push_back(Patch::filler);
    patch.offsets.push_back({0, 0});
  }
}

}  // namespace

std::vector<Patch> cut_into_patches(const Network& network) {
  std::vector<Patch> patches((network.particles + patch_particles - 1) / patch_particles);
  for (std::uint32_t s = 0; s < network.springs.size(); ++s) {
    if (network.is_tether(s)) continue;
    const std::size_t first = network.springs[s][0] / patch_particles, second = network.springs[s][1] / patch_particles;
    patches[first].spring.push_back(s);
    if (second != first) patches[second].spring.push_back(s);
  }
  for (std::size_t p = 0; p < patches.size(); ++p) {
    Patch& patch = patches[p];
    patch.first = p * patch_particles;
    patch.count = std::min(patch_particles, network.particles - patch.first);
    patch.spring = interleaved(patch.spring);
    number_locally(network, patch);
  }
  return patches;
}

}  // namespace saltus::spring
