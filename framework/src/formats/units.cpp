#include "formats/units.hpp"

#include <map>
#include <numbers>

#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

/// "mm" for "millimetres", and "ms" for "msec".
std::string abbreviated(std::string word) {
  const std::pair<std::string_view, std::string_view> words[] = {
      {"milli", "m"},     {"centi", "c"},     {"micro", "u"},   {"nano", "n"}, {"kilo", "k"},
      {"meters", "m"},    {"metres", "m"},    {"seconds", "s"}, {"secs", "s"}, {"sec", "s"},
      {"radians", "rad"}, {"degrees", "deg"}, {"inches", "in"}};
  for (const auto& [long_form, symbol] : words) {
    if (const std::size_t at = word.find(long_form); at != std::string::npos)
      word.replace(at, long_form.size(), symbol);
  }
  return word;
}

std::optional<Unit> simple_unit(const std::string& word) {
  constexpr double degree = std::numbers::pi / 180;
  // clang-format off
  static const std::map<std::string, Unit> units{
      {"m", {1, "m"}}, {"km", {1e3, "m"}}, {"cm", {1e-2, "m"}},
      {"mm", {1e-3, "m"}}, {"um", {1e-6, "m"}}, {"\u00B5m", {1e-6, "m"}}, {"in", {0.0254, "m"}}, {"ft", {0.3048, "m"}},
      {"s", {1, "s"}}, {"ms", {1e-3, "s"}}, {"us", {1e-6, "s"}},
      {"\u00B5s", {1e-6, "s"}}, {"ns", {1e-9, "s"}}, {"min", {60, "s"}}, {"h", {3600, "s"}}, {"s2", {1, "s2"}},
      {"rad", {1, "rad"}}, {"mrad", {1e-3, "rad"}}, {"deg", {degree, "rad"}},
      {"\u00B0", {degree, "rad"}}, {"rpm", {6 * degree, "rad/s"}},
      {"N", {1, "N"}}, {"kN", {1e3, "N"}}, {"mN", {1e-3, "N"}}, {"Nm", {1, "Nm"}}, {"mNm", {1e-3, "Nm"}},
      {"Nmm", {1e-3, "Nm"}}, {"kg", {1, "kg"}}, {"g", {1e-3, "kg"}}, {"J", {1, "J"}}};
  // clang-format on
  for (const std::string& spelling : {word, abbreviated(lower_case(word))}) {
    if (const auto found = units.find(spelling); found != units.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Unit> parse_unit(std::string_view text) {
  std::string word(trimmed(text));
  std::erase_if(word, [](char c) { return std::string_view(" *.^[]()").find(c) != std::string_view::npos; });
  const std::size_t slash = word.find('/');
  std::optional<Unit> above = simple_unit(word.substr(0, slash));
  if (!above || slash == std::string::npos) return above;
  const std::optional<Unit> below = simple_unit(word.substr(slash + 1));
  if (!below) return std::nullopt;
  return Unit{above->scale / below->scale, above->si + "/" + below->si};
}

Heading split_unit(std::string_view header) {
  if (!header.ends_with(')') && !header.ends_with(']')) return {header, {}};
  const std::size_t open = header.rfind(header.back() == ')' ? '(' : '[');
  if (open == std::string_view::npos || open == 0) return {header, {}};
  const std::string_view inside = trimmed(header.substr(open + 1, header.size() - open - 2));
  if (all_digits(inside)) return {header, {}};  // An index.
  return {trimmed(header.substr(0, open)), inside};
}

}  // namespace saltus::inline formats
