#include <saltus/version.hpp>

namespace saltus {

std::string version() { return SALTUS_VERSION; }

}  // namespace saltus
