// How the writer of a numbered set of files tells its readers that it was cut short.
#pragma once

namespace saltus::inline base {

/// After the set's prefix, the name of a file that exists while the set is part old and part new.
inline constexpr const char* incomplete_mark = "INCOMPLETE";

}  // namespace saltus::inline base
