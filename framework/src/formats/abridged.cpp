#include "formats/abridged.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace saltus::inline formats {
namespace {

constexpr std::size_t most_numbers_in_full = 9;

std::string nested(const Array& array, std::size_t axis, std::size_t& next) {
  // Adding zero turns -0 into 0.
  if (axis == array.shape.size()) return fmt::format("{:.6g}", array[next++] + 0.0);
  std::string text;
  for (std::size_t i = 0; i < array.shape[axis]; ++i) text += (i == 0 ? "" : ", ") + nested(array, axis + 1, next);
  return "[" + text + "]";
}

}  // namespace

std::string abridged(const Array& value) {
  std::size_t next = 0;
  if (value.size() <= most_numbers_in_full) return nested(value, 0, next);
  double norm = 0;
  for (const double number : value.data) norm = std::hypot(norm, number);
  return fmt::format("[{:.6g}, {:.6g}, {:.6g}, ...] ({} numbers, norm {:.6g})", value[0] + 0.0, value[1] + 0.0,
                     value[2] + 0.0, fmt::join(value.shape, " x "), norm);
}

std::string remark_on(const Impact& impact) {
  if (impact.grazing) return impact.simultaneous ? "grazing, simultaneous" : "grazing";
  return impact.simultaneous ? "simultaneous" : "";
}

std::vector<double> column(const Array& rows, std::size_t index) {
  std::vector<double> values;
  const std::size_t width = rows.size() / rows.shape[0];
  for (std::size_t at = index; at < rows.size(); at += width) values.push_back(rows[at]);
  return values;
}

}  // namespace saltus::inline formats
