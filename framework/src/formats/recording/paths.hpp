// Finds the numbers that a path or a column's header stands for.
#pragma once

#include <map>
#include <optional>
#include <saltus/scene.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace saltus::inline formats {

/// Consecutive numbers of a quantity at one instant.
struct Components {
  const Quantity* quantity = nullptr;
  std::size_t first = 0, count = 0;
};

/// In lower case, with one dot for each run of spaces, dots, underscores and brackets: `Ball Position[0]` gives
/// `ball.position.0`.
std::string loose_form(std::string_view header);

class PathIndex {
 public:
  /// Refers to `quantities`, which must outlive it.
  explicit PathIndex(const std::vector<Quantity>& quantities);

  /// As written, or else by its loose form, if that fits only one quantity.
  std::optional<Components> find(std::string_view path) const;
  /// Whether it starts as a path of the scene does, so that it was probably meant as one.
  bool resembles_path(std::string_view header) const;
  /// Whether it is a slip of the pen away from a path that can be recorded.
  bool nearly_path(std::string_view header) const;
  /// The end of a message about a path that was not found.
  std::string suggestion_for(std::string_view path) const;

 private:
  using Map = std::map<std::string, const Quantity*, std::less<>>;
  static std::optional<Components> find_in(const Map& map, std::string_view path);

  Map exact_, loose_;
  std::set<std::string> names_;
};

}  // namespace saltus::inline formats
