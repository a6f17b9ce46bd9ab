// Compares the network `sand` with recordings of the true grains.
#pragma once

#include <saltus/recording.hpp>
#include <saltus/report.hpp>

namespace granular {

/// A rollout starts from this many true frames.
inline constexpr std::size_t given_frames = 6;

/// Mean squared errors of position, in m^2, over frames, grains and axes.
struct Errors {
  double step = 0, step_unaccelerated = 0;
  double rollout = 0, rollout_free_flight = 0, rollout_standing = 0;  ///< Over 100 frames.
  double share_inside = 0;  ///< Of all grains in all frames of whole rollouts: the centre is within the walls.
};

Errors judge(const saltus::Scene& network, const std::vector<saltus::Recording>& truth);

/// The positions from `frame` on, [frames + 1][grain][axis], given the truth up to it.
saltus::Array roll_out(const saltus::Scene& network, const saltus::Recording& truth, std::size_t frame,
                       std::size_t frames);

/// The two piles side by side, at four times.
saltus::Plot snapshots(const saltus::Scene& network, const saltus::Recording& truth, std::string title);

}  // namespace granular
