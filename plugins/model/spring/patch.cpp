#include "patch.hpp"

#include <algorithm>

namespace saltus::spring {
namespace {

constexpr std::size_t smallest_patch = 1024, largest_patch = 8192;  ///< In particles.

/// A spring between two patches is worked out twice, so patches grow until few are, while enough are left for threads.
std::size_t patch_size(const Network& network) {
  constexpr std::size_t fewest_patches = 8, springs_for_each_cut = 16;
  std::size_t size = smallest_patch;
  for (; size < largest_patch && network.particles >= 2 * size * fewest_patches; size *= 2) {
    const auto is_cut = [&](const Ends& ends) { return ends[0] / size != ends[1] / size; };
    const auto cut = static_cast<std::size_t>(std::ranges::count_if(network.springs, is_cut));
    if (cut * springs_for_each_cut <= network.springs.size()) break;
  }
  return size;
}

/// A spring as seen from one of its ends.
struct Spoke {
  std::uint32_t tip, spring;
  auto operator<=>(const Spoke&) const = default;
};

/// Finds the halo, and lists the springs at each row. `Spoke::spring` indexes `springs`.
std::vector<std::vector<Spoke>> spokes_by_row(const Network& network, const std::vector<std::uint32_t>& springs,
                                              Patch& patch) {
  const auto is_own = [&](std::uint32_t particle) { return particle - patch.first < patch.count; };
  for (const std::uint32_t s : springs) {
    for (const std::uint32_t end : network.springs[s]) {
      if (!is_own(end)) patch.halo.push_back(end);
    }
  }
  std::sort(patch.halo.begin(), patch.halo.end());
  patch.halo.erase(std::unique(patch.halo.begin(), patch.halo.end()), patch.halo.end());

  const auto row_of = [&](std::uint32_t particle) {
    if (is_own(particle)) return static_cast<std::uint32_t>(particle - patch.first);
    const auto place = std::lower_bound(patch.halo.begin(), patch.halo.end(), particle) - patch.halo.begin();
    return static_cast<std::uint32_t>(patch.count + static_cast<std::size_t>(place));
  };
  std::vector<std::vector<Spoke>> spokes(patch.rows());
  for (std::uint32_t s = 0; s < springs.size(); ++s) {
    const std::uint32_t a = row_of(network.springs[springs[s]][0]), b = row_of(network.springs[springs[s]][1]);
    spokes[a].push_back({b, s});
    spokes[b].push_back({a, s});
  }
  for (std::vector<Spoke>& list : spokes) std::sort(list.begin(), list.end());
  return spokes;
}

/// Greedy: full fans first, each taking the springs to earlier rows, which would otherwise be left over.
void make_fans(const Network& network, const std::vector<std::uint32_t>& springs, Patch& patch) {
  std::vector<std::vector<Spoke>> spokes = spokes_by_row(network, springs, patch);
  std::vector<bool> taken(springs.size());
  for (std::size_t least = 4; least > 0; --least) {
    for (std::uint32_t hub = 0; hub < spokes.size(); ++hub) {
      std::vector<Spoke>& left = spokes[hub];
      std::erase_if(left, [&](const Spoke& spoke) { return taken[spoke.spring]; });
      for (std::size_t start = 0; start + least <= left.size(); start += 4) {
        const std::uint32_t place = row_size * hub;
        Fan& fan = patch.fans.emplace_back(Fan{place, {place, place, place, place}});
        for (std::size_t i = start; i < start + 4; ++i) {
          const bool real = i < left.size();
          patch.spring.push_back(real ? springs[left[i].spring] : Patch::filler);
          patch.owns.push_back(real && network.springs[patch.spring.back()][0] - patch.first < patch.count);
          if (!real) continue;
          fan.tips[i - start] = row_size * left[i].tip;
          taken[left[i].spring] = true;
        }
      }
    }
  }
}

}  // namespace

std::vector<Patch> cut_into_patches(const Network& network) {
  const std::size_t patch_particles = patch_size(network);
  std::vector<Patch> patches((network.particles + patch_particles - 1) / patch_particles);
  std::vector<std::vector<std::uint32_t>> springs(patches.size());
  for (std::uint32_t s = 0; s < network.springs.size(); ++s) {
    if (network.is_tether(s)) continue;
    const std::size_t first = network.springs[s][0] / patch_particles, second = network.springs[s][1] / patch_particles;
    springs[first].push_back(s);
    if (second != first) springs[second].push_back(s);
  }
  for (std::size_t p = 0; p < patches.size(); ++p) {
    Patch& patch = patches[p];
    patch.first = p * patch_particles;
    patch.count = std::min(patch_particles, network.particles - patch.first);
    make_fans(network, springs[p], patch);
  }
  return patches;
}

}  // namespace saltus::spring
