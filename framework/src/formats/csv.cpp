#include "formats/csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <cmath>
#include <iterator>

#include "formats/number.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {

std::string csv_cell(std::string_view text) {
  // A leading apostrophe makes a spreadsheet take the rest as text.
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !looks_numeric(text);
  if (!formula && text.find_first_of("\",;\t\r\n#%") == std::string_view::npos && trimmed(text) == text) {
    return std::string(text);
  }
  const std::string plain = (formula ? "'" : "") + std::string(text);
  std::string cell(2 * plain.size() + 2, ' ');
  cell.resize(csv_write(cell.data(), cell.size(), plain.data(), plain.size()));
  return cell;
}

std::string to_csv(const std::vector<std::string>& headers, const Array& rows) {
  std::string text;
  for (std::size_t i = 0; i < headers.size(); ++i) text += csv_cell(headers[i]) + (i + 1 < headers.size() ? ',' : '\n');
  if (rows.size() == 0) return text;
  const std::size_t width = rows.shape.empty() ? 1 : rows.size() / rows.shape[0];
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!std::isnan(rows[i])) fmt::format_to(std::back_inserter(text), "{}", rows[i]);
    text += (i + 1) % width == 0 ? '\n' : ',';
  }
  return text;
}

}  // namespace saltus::inline formats
