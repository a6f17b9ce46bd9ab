// Whether a correction earns its place. A network that predicts one step better can still drift further in a rollout.
#pragma once

#include "prediction.hpp"

namespace saltus::residual {

/// At most `most` of them, evenly spaced.
std::vector<Stretch> evenly_chosen(const std::vector<Stretch>& stretches, std::size_t most);

/// Rolls both scenes out over the held-out stretches, in windows as long as the scene. Gives nothing if the corrected
/// one is clearly better, and otherwise the reason.
std::string doubt_about(const Scene& corrected, const Scene& plain, const Comparison& comparison,
                        const std::vector<Stretch>& held_out);

}  // namespace saltus::residual
