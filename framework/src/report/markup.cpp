#include "report/markup.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <boost/locale/utf.hpp>
#include <iterator>

namespace saltus::inline report {
namespace {

/// Valid UTF-8 without control characters, other than tabs and line ends.
std::string cleaned(std::string_view text) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  std::string clean;
  for (auto next = text.begin(); next != text.end();) {
    const boost::locale::utf::code_point code = Utf8::decode(next, text.end());
    const bool control = code < ' ' && code != '\n' && code != '\t';
    const bool invalid = code > 0x10FFFF || code == 0xFFFE || code == 0xFFFF;
    Utf8::encode(control || invalid ? 0xFFFD : code, std::back_inserter(clean));
  }
  return clean;
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : cleaned(text)) {
    switch (letter) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string quote_json(std::string_view text) {
  constexpr std::string_view special = "\"\\<>&\n\t";
  std::string quoted = "\"";
  for (const char letter : cleaned(text)) {
    if (special.find(letter) == std::string_view::npos) {
      quoted += letter;
    } else {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(letter));
    }
  }
  return quoted + '"';
}

std::string base64(std::string_view bytes) {
  using namespace boost::archive::iterators;
  using Digits = base64_from_binary<transform_width<const char*, 6, 8>>;
  std::string text(Digits(bytes.data()), Digits(bytes.data() + bytes.size()));
  return text.append((3 - bytes.size() % 3) % 3, '=');
}

const char* palette_color(std::size_t index) {
  // Yellow is left out, as too pale on white.
  constexpr std::array colors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                 "#e69f00", "#56b4e9", "#333333", "#8c6d31"};
  return colors[index % colors.size()];
}

}  // namespace saltus::inline report
