// What the page's plots and their SVG files share.
#pragma once

#include <saltus/report.hpp>

namespace saltus::inline report {

/// A copy of about `points` points in all, in which every series has its x and its colour. A line keeps its peaks and
/// its gaps. Throws InputError if a series' x and y differ in length.
SALTUS_API Plot thinned(const Plot& plot, std::size_t points = 12'000);

/// The first eight are after Okabe and Ito, which the colour-blind can tell apart. It repeats.
const char* palette_color(std::size_t index);
inline constexpr int black = 6, grey = 14;

}  // namespace saltus::inline report
