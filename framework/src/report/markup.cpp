#include "report/markup.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <boost/locale/utf.hpp>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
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
  return boost::property_tree::xml_parser::encode_char_entities(cleaned(text));
}

std::string base64(std::string_view bytes) {
  using namespace boost::archive::iterators;
  using Digits = base64_from_binary<transform_width<const char*, 6, 8>>;
  std::string text(Digits(bytes.data()), Digits(bytes.data() + bytes.size()));
  return text.append((3 - bytes.size() % 3) % 3, '=');
}

}  // namespace saltus::inline report
