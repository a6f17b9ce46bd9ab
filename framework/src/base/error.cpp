#include <saltus/error.hpp>

namespace saltus {

// Defined here, so that each exception has one type identity in the host and in every plugin.
Error::~Error() = default;
InputError::~InputError() = default;
PluginError::~PluginError() = default;
JobError::~JobError() = default;

}  // namespace saltus
