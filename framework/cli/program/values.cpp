#include "program/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <saltus/plugin/node.hpp>
#include <sstream>

namespace saltus::cli {
namespace {

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

void check_range(const std::string& option, const std::string& text, double number, const Range& range) {
  if (range.contains(number)) return;
  if (number > range.upper) throw InputError(fmt::format("{} must be at most {}, not {}", option, range.upper, text));
  throw InputError(
      fmt::format("{} must be {} {}, not {}", option, range.excludes_lower ? "above" : "at least", range.lower, text));
}

template <class Number>
bool read_whole(const std::string& text, Number& number) {
  const char* end = text.data() + text.size();
  const auto [rest, failure] = std::from_chars(text.data(), end, number);
  return failure == std::errc() && rest == end;
}

}  // namespace

double read_number(const std::string& option, const std::string& text, const Range& range) {
  double number = 0;
  if (!read_whole(text, number) || !std::isfinite(number)) {
    throw InputError(fmt::format("{} takes a number, not '{}'", option, text));
  }
  check_range(option, text, number, range);
  return number;
}

long read_integer(const std::string& option, const std::string& text, const Range& range) {
  long integer = 0;
  if (!read_whole(text, integer)) {
    double number = 0;  // As in 1e4.
    if (!read_whole(text, number) || number != std::floor(number)) {
      throw InputError(fmt::format("{} takes a whole number, not '{}'", option, text));
    }
    check_range(option, text, number, range);
    check_range(option, text, number, {.lower = -1e15, .upper = 1e15});
    integer = static_cast<long>(number);
  }
  check_range(option, text, static_cast<double>(integer), range);
  return integer;
}

std::size_t read_memory(const std::string& text) {
  const std::map<std::string, double> units = {
      {"b", 1},        {"k", 1e3}, {"kb", 1e3}, {"kib", 0x1p10}, {"m", 1e6},  {"mb", 1e6}, {"mib", 0x1p20},
      {"gib", 0x1p30}, {"g", 1e9}, {"gb", 1e9}, {"tib", 0x1p40}, {"t", 1e12}, {"tb", 1e12}};
  double amount = 0;
  const char* end = text.data() + text.size();
  const auto [rest, failure] = std::from_chars(text.data(), end, amount);
  std::string unit = trimmed({rest, end});
  for (char& letter : unit) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  // A small number alone was surely not meant as bytes.
  if (unit.empty() && amount >= 1e5) unit = "b";
  if (failure != std::errc() || !units.contains(unit) || !(amount * units.at(unit) >= 1)) {
    throw InputError(fmt::format("--memory takes a size with its unit, such as 300MB or 2GiB, not '{}'", text));
  }
  return static_cast<std::size_t>(std::min(amount * units.at(unit), 0x1p60));
}

Mode read_mode(const std::string& text) {
  if (text == "auto") return Mode::automatic;
  if (text == "reverse") return Mode::reverse;
  if (text == "forward") return Mode::forward;
  if (text == "finite") return Mode::finite;
  throw InputError(
      fmt::format("unknown --mode '{}'{}", text, suggestion(text, {"auto", "reverse", "forward", "finite"})));
}

void read_paths(const std::string& text, std::vector<std::string>& paths) {
  std::istringstream list(text);
  for (std::string word; std::getline(list, word, ',');) {
    const std::string path = trimmed(word);
    if (!path.empty() && std::find(paths.begin(), paths.end(), path) == paths.end()) paths.push_back(path);
  }
  if (paths.empty()) throw InputError("--wrt takes paths, such as ball.velocity,contact.friction");
}

}  // namespace saltus::cli
