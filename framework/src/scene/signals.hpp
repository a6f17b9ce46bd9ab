// Reads a signal: a constant, a list of pieces, a table, or the rows of the recording being followed.
#pragma once

#include "scene/source.hpp"

namespace saltus::inline scene {

/// Returns all its numbers, and sets `signal.pieces`. `written` may be missing; `piece` is the shape at one instant.
Array read_signal(const Reading& reading, const Node& written, const Extents& piece, Entry& signal);

}  // namespace saltus::inline scene
