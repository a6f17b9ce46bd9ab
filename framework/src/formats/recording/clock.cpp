#include "formats/recording/clock.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// The value of the digits before a point, or with `after_point`, of those behind it.
long double digits_value(std::string_view digits, bool after_point) {
  long double number = 0;
  long double unit = 1;
  for (const char digit : after_point ? digits.substr(0, 19) : digits) {
    number = 10 * number + (digit - '0');
    if (after_point) unit *= 10;
  }
  return number / unit;
}

std::optional<Instant> parse_seconds(std::string_view cell, DecimalMark mark) {
  const std::optional<double> number = parse_number(cell, mark);
  const std::optional<std::string> spelling = plain_spelling(cell, mark);
  if (!number || !spelling) return std::nullopt;
  const std::string_view plain = *spelling;
  const std::size_t point = std::min(plain.find('.'), plain.size());
  if (plain.find_first_not_of("0123456789.") != npos) return Instant{.whole = *number, .number = *number};
  return Instant{digits_value(plain.substr(0, point), false),
                 point < plain.size() ? digits_value(plain.substr(point + 1), true) : 0, *number};
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text[0]) == npos) return false;
  text.remove_prefix(1);
  return true;
}

/// Seconds since 1970 of 2024-12-31, 2024/12/31 or 31.12.2024.
std::optional<long double> parse_date(std::string_view text) {
  const bool dotted = text.find('.') != npos;
  std::array<std::string_view, 3> parts;
  for (std::string_view& part : parts) {
    part = take_digits(text);
    take(text, "-/.");
    if (part.empty() || part.size() > 4) return std::nullopt;
  }
  if (dotted && parts[2].size() == 4) std::swap(parts[0], parts[2]);
  if (!text.empty() || parts[0].size() != 4 || parts[1].size() > 2 || parts[2].size() > 2) return std::nullopt;
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(parse_index(parts[0]))),
                                         std::chrono::month(static_cast<unsigned>(parse_index(parts[1]))),
                                         std::chrono::day(static_cast<unsigned>(parse_index(parts[2])))};
  if (!date.ok()) return std::nullopt;
  return 86400.0L * static_cast<long double>(std::chrono::sys_days(date).time_since_epoch().count());
}

/// What follows a time of day, as seconds to add: AM or PM, or a zone such as Z or +02:00.
std::optional<long double> parse_suffix(std::string_view text, long double seconds) {
  const std::string word = lower_case(trimmed(text));
  if (word.empty() || word == "z" || word == "utc" || word == "gmt") return 0;
  if (word == "am" || word == "pm") return (word == "pm" ? 43200 : 0) - (seconds >= 43200 ? 43200 : 0);
  std::string digits = word.substr(1);
  std::erase(digits, ':');
  if ((word[0] != '+' && word[0] != '-') || !all_digits(digits) || (digits.size() != 2 && digits.size() != 4)) {
    return std::nullopt;
  }
  const long double offset =
      3600 * digits_value(digits.substr(0, 2), false) + 60 * digits_value(digits.substr(2), false);
  return word[0] == '+' ? -offset : offset;
}

std::optional<Instant> parse_timestamp(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  if (colon == npos || cell.size() > 80) return std::nullopt;
  const std::size_t start = cell.find_last_of(" T_", colon) + 1;  // Zero if there is no date.
  std::string_view rest = cell.substr(start);

  Instant instant{.is_timestamp = true};
  int parts = 0;
  do {
    const std::string_view digits = take_digits(rest);
    if (digits.empty() || (parts > 0 && parse_index(digits) > 60)) return std::nullopt;
    instant.whole = 60 * instant.whole + digits_value(digits, false);
  } while (++parts < 3 && take(rest, ":"));
  if (parts == 2 && start > 0) instant.whole *= 60;  // After a date, hours and minutes; alone, minutes and seconds.
  if (take(rest, ".,")) instant.fraction = digits_value(take_digits(rest), true);
  const std::optional<long double> shift = parse_suffix(rest, instant.whole);
  if (!shift) return std::nullopt;
  instant.whole += *shift;

  if (start == 0) return instant;
  const std::string_view date = trimmed(cell.substr(0, start - 1));
  if (std::none_of(date.begin(), date.end(), is_digit)) return std::nullopt;
  const std::optional<long double> midnight = parse_date(date);
  instant.whole += midnight.value_or(0);
  if (!midnight) instant.ambiguous_date = date;
  return instant;
}

/// 20240517T093000.25, with or without the T, in its long form. As a Unix time those digits would be centuries away.
std::optional<std::string> with_separators(std::string_view cell) {
  std::string text(cell);
  if (text.size() > 8 && text[8] == 'T') text.erase(8, 1);
  if (std::min(text.find_first_not_of("0123456789"), text.size()) != 14 || !text.starts_with("20")) return std::nullopt;
  text.insert(12, ":").insert(10, ":").insert(8, "T").insert(6, "-").insert(4, "-");
  return parse_date(text.substr(0, 10)) ? std::optional(text) : std::nullopt;
}

}  // namespace

std::optional<Instant> parse_instant(std::string_view cell, DecimalMark mark) {
  if (const std::optional<std::string> long_form = with_separators(cell)) return parse_timestamp(*long_form);
  return cell.find(':') == npos ? parse_seconds(cell, mark) : parse_timestamp(cell);
}

}  // namespace saltus::inline formats
