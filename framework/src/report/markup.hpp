// Text and bytes made safe to stand in HTML, SVG and JSON.
#pragma once

#include <string>
#include <string_view>

namespace saltus::inline report {

/// For an element's content or a quoted attribute. What XML cannot hold, such as invalid UTF-8, becomes U+FFFD.
std::string escape_markup(std::string_view text);
/// A JSON string, with its quotes, that cannot end the script element that it is in.
std::string quote_json(std::string_view text);
std::string base64(std::string_view bytes);

/// The palette of Okabe and Ito, which the colour-blind can tell apart. It repeats.
const char* palette_color(std::size_t index);

}  // namespace saltus::inline report
