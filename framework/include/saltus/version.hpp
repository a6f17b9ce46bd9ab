// Which release this is.
#pragma once

#include <saltus/error.hpp>
#include <string>

namespace saltus {

/// Of the library that is loaded, as MAJOR.MINOR.PATCH. The CMake package has the same number.
SALTUS_API std::string version();

}  // namespace saltus
