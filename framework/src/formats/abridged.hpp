// Results in a few words, for the page and the terminal alike.
#pragma once

#include <saltus/simulate.hpp>
#include <string>

namespace saltus::inline formats {

/// Six digits; of a long array only its start, shape and norm.
SALTUS_API std::string abridged(const Array& value);
/// The number at `index` of each row.
SALTUS_API std::vector<double> column(const Array& rows, std::size_t index);
/// Why the gradient through this impact needs care; empty if it needs none.
SALTUS_API std::string remark_on(const Impact& impact);

}  // namespace saltus::inline formats
