#include "formats/text.hpp"

#include <unicode/casemap.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cstdint>
#include <saltus/plugin/files.hpp>
#include <span>

namespace saltus::inline formats {
namespace {

using namespace std::string_view_literals;

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// ICU tells 8-bit code pages apart by the statistics of prose, which a table lacks: it would misread a unit such as
/// µs. So only what it says of Unicode counts.
const char* encoding_of(std::string_view bytes) {
  constexpr int likely = 50;  // Percent.
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<std::int32_t>(bytes.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    const std::string_view name = ucsdet_getName(match, &status);
    if (name.starts_with("UTF") && ucsdet_getConfidence(match, &status) >= likely) return name.data();
  }
  return "windows-1252";
}

}  // namespace

std::string decode_text(std::string bytes, const std::string& name) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0") || bytes.starts_with("\x1F\x8B")) {
    throw InputError(name + ": this is a workbook or an archive, not text; unpack it, or save it as CSV or plain text");
  }
  if (bytes.starts_with("\uFEFF")) bytes.erase(0, 3);
  if (!std::ranges::all_of(bytes, [](signed char c) { return c > 0; })) {  // ASCII needs no conversion.
    const icu::UnicodeString text(bytes.data(), static_cast<std::int32_t>(bytes.size()), encoding_of(bytes));
    bytes.clear();
    text.tempSubString(text[0] == u'\uFEFF' ? 1 : 0).toUTF8String(bytes);
  }
  if (bytes.find('\0') != std::string::npos) throw InputError(name + ": this is not a text file: it has zero bytes");
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // The end-of-file mark of DOS.
  boost::replace_all(bytes, "\r\n", "\n");
  std::ranges::replace(bytes, '\r', '\n');
  return bytes;
}

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c < '\x7F'; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" "sv, "\t"sv, "\n"sv, "\r"sv, "\u00A0"sv, "\u200B"sv, "\uFEFF"sv}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower;
  icu::StringByteSink sink(&lower);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8ToLower("", 0, {text.data(), static_cast<std::int32_t>(text.size())}, sink, nullptr, status);
  return lower;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 80);
  while (length > 0 && length < text.size() && is_continuation(text[length])) --length;
  std::string shown(text.substr(0, length));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return static_cast<unsigned char>(c) < 0x20 || c == '\x7F'; }, ' ');
  return "'" + shown + (length < text.size() ? "...'" : "'");
}

std::size_t parse_index(std::string_view text) {
  std::size_t index = std::string_view::npos;
  if (all_digits(text) && text.size() <= 18) std::from_chars(text.data(), text.data() + text.size(), index);
  return index;
}

}  // namespace saltus::inline formats

std::string saltus::read_text(const std::filesystem::path& file, std::size_t largest) {
  return decode_text(read_bytes(file, largest), file.string());
}
