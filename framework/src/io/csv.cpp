#include "io/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <saltus/plugin/files.hpp>

#include "io/limits.hpp"
#include "io/table.hpp"
#include "io/text.hpp"

namespace saltus {
namespace {

/// A title or a header starts with a word. A row that starts with a number is data, whatever follows.
bool is_heading(const Row& row) {
  const std::string& first = *std::find_if(row.cells.begin(), row.cells.end(), [](auto& c) { return !c.empty(); });
  const std::string word = lower_case(first);
  return !looks_numeric(first) && !means_missing(first) && word != "inf" && word != "-inf";
}

}  // namespace

Array parse_csv_array(std::string_view text, const std::string& name) {
  const CsvTable table(text, name);
  std::vector<double> numbers;
  std::size_t width = 0;
  CsvTable::Place place;
  Row row;
  Row heading;
  while (table.next(place, row)) {
    if (row.comment) continue;
    if (width == 0 && is_heading(row)) {
      heading = row;
      continue;
    }
    if (width == 0) {
      width = row.filled();
      // Skipping a first row that has a typo would shift all others without a word.
      if (heading.filled() == width && heading.line + 1 == row.line && heading.has_number())
        table.number(heading, 0, "");
      if (heading.filled() == width && width > 1 && heading.cells[0].empty()) {
        table.fail(heading.line, "the first column has no name, so it may be row numbers; save the table without them");
      }
    }
    if (row.filled() != width) {
      table.fail(row.line, fmt::format("this row has {} numbers, but the first has {}", row.filled(), width));
    }
    if (numbers.size() + width > most_numbers) {
      table.fail(row.line, fmt::format("too many numbers: the limit is {}", most_numbers));
    }
    for (std::size_t i = 0; i < width; ++i) {
      numbers.push_back(table.number(row, i, ""));
      if (std::isnan(numbers.back())) table.fail(row.line, fmt::format("column {}: a number is missing", i + 1));
    }
  }
  if (width == 0) throw InputError(name + ": the file has no row of numbers");
  const std::size_t rows = numbers.size() / width;
  return {rows == 1 || width == 1 ? Extents{rows * width} : Extents{rows, width}, std::move(numbers)};
}

Array read_csv_array(const std::filesystem::path& file) { return parse_csv_array(read_text(file), file.string()); }

std::string csv_cell(std::string_view text) {
  // A leading apostrophe makes a spreadsheet take the rest as text.
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !looks_numeric(text);
  if (!formula && text.find_first_of("\",;\t\r\n#%") == std::string_view::npos && trimmed(text) == text) {
    return std::string(text);
  }
  std::string cell = formula ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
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

}  // namespace saltus
