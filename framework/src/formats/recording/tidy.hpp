// Undoes what trackers and loggers do to a motion.
#pragma once

#include <saltus/recording.hpp>

namespace saltus::inline formats {

/// Gives a quaternion unit length and a steady sign, unwraps angles, and holds a signal over its gaps.
void tidy(const Quantity& quantity, Recording& recording);

}  // namespace saltus::inline formats
