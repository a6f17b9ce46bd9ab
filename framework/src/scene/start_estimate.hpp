// The state at the start of a recording, and its rate, from the first few rows.
#pragma once

#include <saltus/recording.hpp>
#include <saltus/scene.hpp>

namespace saltus::inline scene {

/// What a recording says of a state at its start, and of that state's rate. NaN where it says nothing.
struct StartEstimate {
  std::vector<double> numbers, rates;
};

StartEstimate estimate_numbers(const Recording& recording, const Array& rows, std::size_t width);
/// Of joint positions with quaternions among them, whose rates are in the turned axes.
StartEstimate estimate_joints(const Recording& recording, const Array& rows, const Quantity& quantity);
/// Of quaternions; the rate is an angular velocity in world axes.
StartEstimate estimate_rotation(const Recording& recording, const Array& rows);

}  // namespace saltus::inline scene
