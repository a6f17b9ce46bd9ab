#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <saltus/plugin/node.hpp>

#include "formats/text.hpp"

namespace saltus {
namespace {

/// How many letters must be added, dropped, changed or swapped with a neighbour.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return {};
  constexpr std::size_t longest = 100;
  const std::string typed = lower_case(word.substr(0, longest));
  const std::size_t near = std::clamp<std::size_t>((typed.size() + 1) / 3, 1, 4);
  const std::string* nearest = nullptr;
  std::size_t least = near + 2;
  for (const std::string& candidate : known) {
    const std::string lower = lower_case(std::string_view(candidate).substr(0, longest));
    std::size_t distance = edit_distance(typed, lower);
    if (distance > near) {
      const bool abbreviates = typed.size() >= 3 && (lower.starts_with(typed) || lower.ends_with(typed));
      distance = abbreviates ? near + 1 : near + 2;
    }
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) return fmt::format("; did you mean {}?", in_quotes(*nearest));
  const auto shown = static_cast<std::ptrdiff_t>(std::min<std::size_t>(known.size(), 24));
  return fmt::format("; choose from {}{}", fmt::join(known.begin(), known.begin() + shown, ", "),
                     known.begin() + shown == known.end() ? "" : ", ...");
}

}  // namespace saltus
