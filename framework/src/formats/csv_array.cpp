#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <saltus/plugin/files.hpp>

#include "base/limits.hpp"
#include "formats/csv.hpp"
#include "formats/csv_heading.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

/// In a single column, ######## is a rule only beside another comment. Alone it is a number that did not fit.
void refuse_lone_rules(const CsvTable& table) {
  CsvTable::Place place;
  std::size_t lone = 0;
  bool after_comment = false;
  for (Row row; table.next(place, row) && (row.comment || lone == 0);) {
    if (!row.is_rule()) {
      after_comment = row.comment;
      lone = 0;
    } else if (!after_comment && lone == 0) {
      lone = row.line;
    }
  }
  if (lone == 0) return;
  table.fail(lone,
             "a spreadsheet shows ######## for a number that is too wide; widen the column and save it again, or "
             "remove this line");
}

}  // namespace

Array parse_csv_array(std::string_view text, const std::string& name, std::string_view unit) {
  const CsvTable table(text, name);
  const ArrayLayout layout = read_layout(table, unit);
  const std::size_t width = layout.columns.size();
  if (width == 1 && text.find("##") != std::string_view::npos) refuse_lone_rules(table);
  // pandas writes a missing number that is alone in its row as "", to tell it from an empty row.
  if (const std::size_t at = text.find("\n\"\"\n", layout.data.offset - (layout.data.offset > 0 ? 1 : 0));
      width == 1 && at != std::string_view::npos) {
    table.fail(2 + static_cast<std::size_t>(std::ranges::count(text.substr(0, at), '\n')),
               "this row's number is missing");
  }
  std::vector<double> numbers;
  CsvTable::Place place = layout.data;
  std::size_t label_alone = 0;  // Its line. That is a remark under the table, and a gap within it.
  for (Row row; table.next(place, row);) {
    if (row.comment) continue;
    const std::size_t filled = layout.width_of(row);
    if (filled == 0 && !row.has_number()) {
      if (width == 1 && label_alone == 0) label_alone = row.line;
      continue;
    }
    if (label_alone != 0) table.fail(label_alone, "this row's number is missing");
    if (filled != width) {
      table.fail(row.line, fmt::format("this row has {} numbers, but the first has {}", filled, width));
    }
    if (numbers.size() + width > most_numbers) {
      table.fail(row.line, fmt::format("too many numbers: the limit is {}", most_numbers));
    }
    numbers.resize(numbers.size() + width);
    for (const auto& [cell, slot, scale] : layout.columns) {
      const double number = table.number(row, cell, "") * scale;
      if (!std::isfinite(number)) {
        table.fail(row.line, fmt::format("column {}: a number is {}: {}", cell + 1,
                                         std::isnan(number) ? "missing" : "too large", in_quotes(row.cells[cell])));
      }
      numbers[numbers.size() - width + slot] = number;
    }
  }
  const std::size_t rows = numbers.size() / width;
  return {rows == 1 || width == 1 ? Extents{rows * width} : Extents{rows, width}, std::move(numbers)};
}

Array read_csv_array(const std::filesystem::path& file, std::string_view unit) {
  return parse_csv_array(read_text(file), file.string(), unit);
}

}  // namespace saltus::inline formats
