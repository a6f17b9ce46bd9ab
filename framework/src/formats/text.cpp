#include "formats/text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <optional>
#include <saltus/plugin/files.hpp>

namespace saltus::inline formats {
namespace {

using namespace std::string_view_literals;

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// Nothing if the bytes are not valid in that encoding.
std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text;
  std::array<char, 16384> buffer{};
  char* in = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  while (left > 0) {
    char* out = buffer.data();
    std::size_t room = buffer.size();
    if (iconv(converter, &in, &left, &out, &room) == static_cast<std::size_t>(-1) && errno != E2BIG) break;
    text.append(buffer.data(), out);
  }
  iconv_close(converter);
  if (left > 0) return std::nullopt;
  return text;
}

/// By the byte-order mark, or else by the side on which UTF-16 has its zero bytes. Null for an 8-bit encoding.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  const std::string_view start = bytes.substr(0, 4096);
  if (4 * static_cast<std::size_t>(std::ranges::count(start, '\0')) <= start.size()) return nullptr;
  return start.rfind('\0') % 2 == 1 ? "UTF-16LE" : "UTF-16BE";
}

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  bool after_return = false;
  for (const char c : text) {
    if (c != '\n' || !after_return) text[kept++] = c == '\r' ? '\n' : c;
    after_return = c == '\r';
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string bytes, const std::string& name) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0") || bytes.starts_with("\x1F\x8B")) {
    throw InputError(name + ": this is a workbook or an archive, not text; unpack it, or save it as CSV or plain text");
  }
  if (const char* encoding = wide_encoding(bytes)) {
    std::optional<std::string> text = to_utf8(bytes, encoding);
    if (!text) throw InputError(fmt::format("{}: this {} text is damaged; save it again as UTF-8", name, encoding));
    bytes = std::move(*text);
  }
  if (bytes.find('\0') != std::string::npos) throw InputError(name + ": this is not a text file: it has zero bytes");
  if (bytes.starts_with("\uFEFF")) bytes.erase(0, 3);
  if (std::any_of(bytes.begin(), bytes.end(), [](char c) { return static_cast<unsigned char>(c) >= 0x80; })) {
    for (const char* encoding : {"UTF-8", "WINDOWS-1252", "ISO-8859-1"}) {
      if (std::optional<std::string> text = to_utf8(bytes, encoding)) {
        bytes = std::move(*text);
        break;
      }
    }
  }
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // The end-of-file mark of DOS.
  if (bytes.find('\r') != std::string::npos) unify_line_ends(bytes);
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
  std::string lower(text);
  for (std::size_t i = 0; i < lower.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool accented_capital = i > 0 && text[i - 1] == '\xC3' && byte >= 0x80 && byte <= 0x9E && byte != 0x97;
    if ((byte >= 'A' && byte <= 'Z') || accented_capital) lower[i] = static_cast<char>(byte + 0x20);
  }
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
