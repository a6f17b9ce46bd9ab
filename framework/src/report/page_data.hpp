// The JSON that the page's scripts read. It cannot end the script element that it is in.
#pragma once

#include "report/motion.hpp"

namespace saltus::inline report {

/// Of thinned(plot).
std::string plot_json(const Plot& plot);
std::string motion_json(const DrawnMotion& motion, const std::vector<Film>& films);

}  // namespace saltus::inline report
