// Animated GIF, written by giflib.
#pragma once

#include <saltus/array.hpp>
#include <string>
#include <vector>

namespace saltus::inline report {

/// Frames are images of one size as to_png() takes them: [y][x] or [y][x][3], y upward, with levels from 0 to 1.
/// The animation loops, after resting on the last frame. Small frames are enlarged.
std::string to_gif(const std::vector<Array>& frames);

}  // namespace saltus::inline report
