// Where a rollout keeps the results that follow from a step, and not from the state alone.
#pragma once

#include "scene/assembly.hpp"

namespace saltus::inline scene {

/// After its first `tally_size` numbers, a part's tally has its contact impulse; then the force and the impulse of
/// each frame that reports them; then its acceleration.
inline constexpr std::size_t tally_contact_impulse = tally_size, first_frame_tally = tally_size + 3,
                             per_frame_tally = 6;

inline std::size_t tally_acceleration(const PartInfo& part) {
  return first_frame_tally + per_frame_tally * part.tallied_frames;
}

/// Bodies, arms and robots have one. Models of many particles would double their state.
inline bool has_acceleration(const PartInfo& part) {
  return part.velocity_count > 0 &&
         (!part.joints.empty() || (!part.frame_infos.empty() && part.frame_infos[0].name == "."));
}

/// A force or an acceleration: the mean over the step that has just ended.
inline bool is_step_mean(const Source& source) {
  return source.kind == Source::Kind::tally &&
         (source.index == 0 ||
          (source.index >= first_frame_tally && (source.index - first_frame_tally) % per_frame_tally == 0));
}

/// In place of the number of a model's own result.
inline constexpr std::size_t applied_torque_result = ~std::size_t{0};

inline bool is_applied_torque(const Source& source) {
  return source.kind == Source::Kind::result && source.index == applied_torque_result;
}

}  // namespace saltus::inline scene
