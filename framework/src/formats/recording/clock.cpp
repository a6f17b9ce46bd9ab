#include "formats/recording/clock.hpp"

#undef ONLY_C_LOCALE
#define ONLY_C_LOCALE 1
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // Seconds that it could not read, and never uses.
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <cmath>
#include <sstream>

#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::size_t npos = std::string_view::npos;

using Fields = date::fields<std::chrono::nanoseconds>;

/// By the first of the formats that takes up all of the text. `offset` is that of its time zone, if it has one.
std::optional<Fields> parse_fields(std::string_view text, std::initializer_list<std::string> formats,
                                   std::chrono::minutes* offset = nullptr) {
  std::istringstream in;
  for (const std::string& format : formats) {
    in.clear();
    in.str(std::string(text));
    Fields fields;
    date::from_stream(in, format.c_str(), fields, static_cast<std::string*>(nullptr), offset);
    if (!in.fail() && in.rdbuf()->in_avail() <= 0) return fields;
  }
  return std::nullopt;
}

long double digits_value(std::string_view digits) {
  long double number = 0;
  for (const char digit : digits) number = 10 * number + (digit - '0');
  return number;
}

std::optional<Instant> parse_seconds(std::string_view cell, DecimalMark mark) {
  const std::optional<double> number = parse_number(cell, mark);
  const std::optional<std::string> spelling = plain_spelling(cell, mark);
  if (!number || !spelling) return std::nullopt;
  const std::string_view plain = *spelling;
  const std::size_t point = std::min(plain.find('.'), plain.size());
  if (plain.find_first_not_of("0123456789.") != npos) return Instant{.whole = *number, .number = *number};
  const std::string_view decimals = plain.substr(std::min(point + 1, plain.size()), 19);
  return Instant{digits_value(plain.substr(0, point)), digits_value(decimals) / std::pow(10.0L, decimals.size()),
                 *number};
}

/// Seconds since 1970 of 2024-12-31, 2024/12/31 or 31.12.2024.
std::optional<long double> parse_date(std::string_view text) {
  const std::optional<Fields> fields = parse_fields(text, {"%F", "%Y/%m/%d", "%d.%m.%Y", "%Y.%m.%d", "%d.%m.%Y."});
  if (!fields || !fields->ymd.ok() || fields->ymd.year() < date::year(1000)) return std::nullopt;
  return 86400.0L * date::sys_days(fields->ymd).time_since_epoch().count();
}

/// With any AM or PM, or a zone such as Z or +02:00. Two parts are hours and minutes after a date, and else minutes
/// and seconds.
std::optional<Instant> parse_time_of_day(std::string_view cell, bool after_date) {
  std::string text = lower_case(cell);
  std::ranges::replace(text, ',', '.');
  for (const std::string_view zone : {"z", "utc", "gmt"}) {
    if (text.ends_with(zone)) text = std::string(trimmed(std::string_view(text).substr(0, text.size() - zone.size())));
  }
  const bool twelve_hours = text.ends_with('m');
  const std::string hours = twelve_hours ? "%I:%M" : "%5H:%M";
  const bool has_three_parts = std::ranges::count(text.substr(0, text.find_first_of("+-")), ':') > 1;
  const std::string clock = has_three_parts ? hours + ":%21S" : after_date || twelve_hours ? hours : "%6M:%21S";
  std::chrono::minutes offset{0};
  const std::optional<Fields> fields =
      parse_fields(text, {twelve_hours ? clock + " %p" : clock, clock + " %Ez", clock + " %z"}, &offset);
  if (!fields) return std::nullopt;
  const auto time = fields->tod.to_duration() - offset;
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  return Instant{.whole = static_cast<long double>(whole.count()),
                 .fraction = static_cast<long double>((time - whole).count()) / 1e9L,
                 .is_timestamp = true};
}

std::optional<Instant> parse_timestamp(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  if (colon == 0 || cell.size() > 80 || !is_digit(cell[colon - 1])) return std::nullopt;
  const std::size_t start = cell.find_last_of(" T_", colon) + 1;  // Zero if there is no date.
  std::optional<Instant> instant = parse_time_of_day(cell.substr(start), start > 0);
  if (!instant || start == 0) return instant;
  const std::string_view date = trimmed(cell.substr(0, start - 1));
  if (std::none_of(date.begin(), date.end(), is_digit)) return std::nullopt;
  const std::optional<long double> midnight = parse_date(date);
  instant->whole += midnight.value_or(0);
  if (!midnight) instant->ambiguous_date = date;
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
