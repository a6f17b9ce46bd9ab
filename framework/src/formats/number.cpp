#include "formats/number.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>

#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_number = 400;

std::optional<double> parse_plain(std::string_view text) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

/// As in 1,234,567: one to three digits with no zero in front, then threes.
bool is_grouped(std::string_view whole, char separator) {
  const std::size_t first = whole.find(separator);
  if (first == 0 || first > 3 || whole[0] == '0' || (whole.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (i >= first && (i - first) % 4 == 0 ? whole[i] != separator : !is_digit(whole[i])) return false;
  }
  return true;
}

/// The plain spelling if `mark` is the decimal mark, and the other one, a space or an apostrophe groups digits.
std::optional<std::string> spelled_with(std::string_view cell, char mark) {
  // A comma at the end is a separator, as in "0, -9.810".
  if (cell.size() > longest_number || cell.ends_with(',')) return std::nullopt;
  std::string text(cell);
  for (const std::string_view dash : {"\u2212", "\u2013"}) boost::replace_all(text, dash, "-");
  for (const std::string_view gap : {"\u00A0", "\u202F", "\u2019", "'"}) boost::replace_all(text, gap, " ");
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);

  const std::size_t start = text.starts_with('-') ? 1 : 0;
  const std::size_t end = std::min(text.find(mark), text.size());
  std::string whole = text.substr(start, end - start);
  const char other = mark == '.' ? ',' : '.';
  for (const char separator : {other, ' '}) {
    if (is_grouped(whole, separator)) std::erase(whole, separator);
  }
  text.replace(start, end - start, whole);
  if (text.find(other) != npos) return std::nullopt;
  std::replace(text.begin(), text.end(), ',', '.');
  if (!parse_plain(text)) return std::nullopt;
  return text;
}

}  // namespace

std::optional<DecimalMark> decimal_mark_of(std::string_view cell) {
  if (cell.find_first_of(".,") == npos) return std::nullopt;
  const bool point = spelled_with(cell, '.').has_value();
  if (point == spelled_with(cell, ',').has_value()) return std::nullopt;
  return point ? DecimalMark::point : DecimalMark::comma;
}

std::optional<std::string> plain_spelling(std::string_view cell, DecimalMark mark) {
  if (mark == DecimalMark::comma) return spelled_with(cell, ',');
  if (mark == DecimalMark::point || (mark == DecimalMark::unknown && cell.find(',') == npos)) {
    return spelled_with(cell, '.');
  }
  const std::optional<std::string> by_point = spelled_with(cell, '.');
  const std::optional<std::string> by_comma = spelled_with(cell, ',');
  if (by_point && by_comma && by_point != by_comma) return std::nullopt;
  return by_point ? by_point : by_comma;
}

std::optional<double> parse_number(std::string_view cell, DecimalMark mark) {
  if (mark == DecimalMark::point || mark == DecimalMark::unknown) {
    if (const std::optional<double> number = parse_plain(cell)) return number;
  }
  const std::optional<std::string> plain = plain_spelling(cell, mark);
  return plain ? parse_plain(*plain) : std::nullopt;
}

bool looks_numeric(std::string_view cell) {
  return parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma);
}

bool is_spreadsheet_error(std::string_view cell) {
  if (cell.starts_with("Err:")) return all_digits(cell.substr(4));
  if (cell.size() < 2 || cell.size() > 300 || cell[0] != '#') return false;
  if (cell.find_first_not_of('#') == npos) return true;
  // In each language it is one word in capitals: #NAME?, #WERT!, #N/D.
  if (is_digit(cell[1]) || std::ranges::any_of(cell, [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); })) {
    return false;
  }
  return cell.ends_with('!') || cell.ends_with('?') || (cell.size() <= 6 && cell.find('/') != npos) || cell == "#NV" ||
         cell == "#GETTING_DATA";
}

bool means_missing(std::string_view cell) {
  static constexpr std::array<std::string_view, 19> words{
      "nan(ind)", "-nan(ind)", "",     "nan",  "-nan", "na",      "n/a",     "null",  "none", "-",
      "--",       "?",         "<na>", "#n/a", "#nv",  "#div/0!", "#value!", "#num!", "#ref!"};
  return is_spreadsheet_error(cell) || (cell.size() <= 9 && std::ranges::find(words, lower_case(cell)) != words.end());
}

}  // namespace saltus::inline formats
