// Text as people save it, and small tools for reading it. Nothing here depends on the locale.
#pragma once

#include <cstddef>
#include <saltus/error.hpp>
#include <string>
#include <string_view>

namespace saltus::inline formats {

/// What read_text() makes of a file's bytes; `name` is for messages.
SALTUS_API std::string decode_text(std::string bytes, const std::string& name);

/// Without the spaces, tabs, line ends and no-break spaces around it.
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// A user's text for a message: in quotes, cut short, and with no control characters.
std::string in_quotes(std::string_view text);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}
/// The value of a few decimal digits; npos for any other text.
std::size_t parse_index(std::string_view text);

}  // namespace saltus::inline formats
