// Tells a pile from an island whose events are worth locating, before any contact has been measured.
#pragma once

#include "engine/island.hpp"

namespace saltus::inline engine {

/// At the start of a step: what its events are likely to cost, in the unit of EventLimits::most_events. It is zero
/// unless many moving bodies are within reach of each other; the choice of mode counts the work of all other islands.
double likely_event_work(Island<double>& island);

}  // namespace saltus::inline engine
