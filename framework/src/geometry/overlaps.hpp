// Overlaps at the start that look like typing mistakes. Each function throws InputError.
#pragma once

#include "geometry/shapes.hpp"

namespace saltus::inline geometry {

/// Refuses two bodies, or a body and a plane, that overlap by over a tenth of the smaller width.
void refuse_deep_overlap(Assembly<double>& assembly, Shapes<double>& shapes, std::size_t a, std::size_t b);

/// Refuses many shapes on one spot, as when `position` was forgotten, before all their pairs are listed.
void refuse_heaps(Assembly<double>& assembly, Shapes<double>& shapes);

}  // namespace saltus::inline geometry
