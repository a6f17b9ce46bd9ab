// Text and bytes made safe to stand in HTML and SVG.
#pragma once

#include <string>
#include <string_view>

namespace saltus::inline report {

/// For an element's content or a quoted attribute. What XML cannot hold, such as invalid UTF-8, becomes U+FFFD.
std::string escape_markup(std::string_view text);
std::string base64(std::string_view bytes);

}  // namespace saltus::inline report
