#include "formats/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <saltus/plugin/files.hpp>
#include <set>
#include <span>

#include "base/limits.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"
#include "formats/units.hpp"

namespace saltus::inline formats {
namespace {

/// A title or a header starts with a word. A row that starts with a number is data, whatever follows.
bool is_heading(const Row& row) {
  const std::string& first = *std::find_if(row.cells.begin(), row.cells.end(), [](auto& c) { return !c.empty(); });
  const std::string word = lower_case(first);
  return !looks_numeric(first) && !means_missing(first) && word != "inf" && word != "-inf";
}

bool starts_like_number(const std::string& cell) {
  const std::size_t first = cell.find_first_not_of("+-.");
  return first != std::string::npos && is_digit(cell[first]);
}

/// The columns of labels or remarks, from the last to the first: words in the first rows of data, and never a number.
std::vector<std::size_t> columns_of_words(const CsvTable& table) {
  std::set<std::size_t, std::greater<>> words;
  std::vector<bool> numeric;
  CsvTable::Place place;
  Row row;
  int data_rows = 0;
  for (int rows = 0; rows < 200 && table.next(place, row); ++rows) {
    if (row.comment || !row.has_number()) continue;
    ++data_rows;
    numeric.resize(std::max(numeric.size(), row.cells.size()));
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const std::string& cell = row.cells[i];
      if (starts_like_number(cell) || looks_numeric(cell) || lower_case(cell).ends_with("inf")) {
        numeric[i] = true;
      } else if (!means_missing(cell)) {
        words.insert(i);
      }
    }
  }
  if (data_rows < 2) return {};  // One row cannot tell a remark from a typo.
  std::erase_if(words, [&](std::size_t i) { return numeric[i]; });
  return {words.begin(), words.end()};
}

/// Where a cell's number goes in its row, and what makes it SI.
struct Target {
  std::size_t place = 0;
  double scale = 1;
};

/// Names that differ only in a last w, x, y or z are components, and go in that order.
void order_components(const std::vector<std::string>& names, std::vector<Target>& targets) {
  std::string letters;
  for (const std::string& name : names) {
    if (name.empty() || name.substr(0, name.size() - 1) != names[0].substr(0, names[0].size() - 1)) return;
    if (std::string_view("wxyz").find(name.back()) == std::string::npos ||
        letters.find(name.back()) != std::string::npos)
      return;
    letters += name.back();
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    targets[i].place =
        static_cast<std::size_t>(std::ranges::count_if(letters, [&](char other) { return other < letters[i]; }));
  }
}

/// `headings` are the rows above the data: any titles, then a header, and maybe a row of units.
std::vector<Target> read_headings(const CsvTable& table, std::vector<Row> headings, const Row& first_data) {
  const std::size_t width = first_data.filled();
  std::vector<Target> targets(width);
  for (std::size_t i = 0; i < width; ++i) targets[i].place = i;
  if (headings.empty() || headings.back().filled() != width) return targets;

  const auto cells = [&] { return std::span(headings.back().cells).first(width); };
  // Skipping a first row that has a typo would shift all others without a word.
  if (!headings.back().comment && headings.back().line + 1 == first_data.line &&
      (headings.back().has_number() || std::ranges::all_of(cells(), starts_like_number))) {
    table.number(headings.back(), 0, "");
  }
  if (width > 1 && cells()[0].empty()) {
    table.fail(headings.back().line,
               "the first column has no name, so it may be row numbers; save the table without them");
  }
  const bool under_header = headings.size() > 1 && headings[headings.size() - 2].filled() == width;
  if (under_header &&
      std::ranges::all_of(cells(), [](const std::string& cell) { return parse_unit(cell).has_value(); })) {
    for (std::size_t i = 0; i < width; ++i) targets[i].scale = parse_unit(cells()[i])->scale;
    headings.pop_back();
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < width; ++i) {
    const Heading heading = split_unit(cells()[i]);
    if (const std::optional<Unit> unit = parse_unit(heading.unit)) targets[i].scale = unit->scale;
    names.push_back(lower_case(heading.name));
    if (width == 1 || (names[i] != "time" && names[i] != "t" && names[i] != "timestamp")) continue;
    table.fail(headings.back().line, fmt::format("an array has no column of times, since a signal's rows are spread "
                                                 "evenly over the rollout; remove the column {}",
                                                 in_quotes(cells()[i])));
  }
  order_components(names, targets);
  return targets;
}

}  // namespace

Array parse_csv_array(std::string_view text, const std::string& name) {
  const CsvTable table(text, name);
  std::vector<double> numbers;
  std::size_t width = 0;
  CsvTable::Place place;
  Row row;
  std::vector<Row> headings;
  std::vector<Target> targets;
  const std::vector<std::size_t> remarks = columns_of_words(table);
  while (table.next(place, row)) {
    for (const std::size_t cell : remarks) {
      if (cell < row.cells.size()) row.cells.erase(row.cells.begin() + static_cast<std::ptrdiff_t>(cell));
    }
    if (row.filled() == 0) continue;
    if (width == 0 && (row.comment || is_heading(row))) {
      if (headings.size() == 2) headings.erase(headings.begin());
      headings.push_back(row);
      continue;
    }
    if (row.comment) continue;
    if (width == 0) {
      width = row.filled();
      targets = read_headings(table, headings, row);
    }
    if (row.filled() != width) {
      table.fail(row.line, fmt::format("this row has {} numbers, but the first has {}", row.filled(), width));
    }
    if (numbers.size() + width > most_numbers) {
      table.fail(row.line, fmt::format("too many numbers: the limit is {}", most_numbers));
    }
    numbers.resize(numbers.size() + width);
    for (std::size_t i = 0; i < width; ++i) {
      const double number = table.number(row, i, "") * targets[i].scale;
      if (!std::isfinite(number)) {
        table.fail(row.line,
                   fmt::format("column {}: a number is {}", i + 1, std::isnan(number) ? "missing" : "too large"));
      }
      numbers[numbers.size() - width + targets[i].place] = number;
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

}  // namespace saltus::inline formats
