// Shapes that start in an overlap: a slight one is tolerated until they part, and a deep one is refused.
#pragma once

#include "geometry/shapes.hpp"

namespace saltus::inline geometry {

/// Appends the slight overlaps among `pairs`. Throws InputError for a deep one.
void find_overlaps(Assembly<double>& assembly, Shapes<double>& shapes, const std::vector<Candidate>& pairs,
                   std::vector<Overlap>& overlaps);

/// Refuses many shapes on one spot, as when `position` was forgotten, before all their pairs are listed.
void refuse_heaps(Assembly<double>& assembly, Shapes<double>& shapes);

/// Ends, from this step on, the overlaps whose shapes have parted.
void expire_overlaps(Shapes<double>& shapes, long step, std::vector<Overlap>& overlaps);

}  // namespace saltus::inline geometry
