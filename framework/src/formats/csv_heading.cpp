#include "formats/csv_heading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "formats/text.hpp"
#include "formats/units.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t sampled_rows = 200, sampled_cells = std::size_t{1} << 20U, kept_headings = 16;

const std::string& cell_of(const Row& row, std::size_t cell) {
  static const std::string none;
  return cell < row.cells.size() ? row.cells[cell] : none;
}

bool starts_like_number(const std::string& cell) {
  const std::size_t first = cell.find_first_not_of("+-.");
  return first != npos && is_digit(cell[first]);
}

bool is_value(const std::string& cell) {
  const std::string word = lower_case(cell);
  return looks_numeric(cell) || means_missing(cell) || word == "inf" || word == "-inf";
}

/// Whether the cells from `first` on are 0, 1, 2 and so on, as pandas names columns that have no names.
bool counts_from_zero(const Row& row, std::size_t first) {
  for (std::size_t i = first; i < row.filled(); ++i) {
    if (row.cells[i] != std::to_string(i - first)) return false;
  }
  return first < row.filled();
}

/// Names that differ only in a last w, x, y or z are components.
bool is_component(const std::string& name, const std::string& first) {
  return !name.empty() && name.substr(0, name.size() - 1) == first.substr(0, first.size() - 1) &&
         std::string_view("wxyz").find(name.back()) != npos;
}

void order_components(const std::vector<std::string>& names, std::vector<ArrayLayout::Column>& columns) {
  std::string letters;
  for (const std::string& name : names) {
    if (!is_component(name, names[0]) || letters.find(name.back()) != npos) return;
    letters += name.back();
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    columns[i].place =
        static_cast<std::size_t>(std::ranges::count_if(letters, [&](char other) { return other < letters[i]; }));
  }
}

class LayoutReader {
 public:
  LayoutReader(const CsvTable& table, std::string_view unit) : table_(table), unit_(unit) {}

  ArrayLayout read() {
    skip_columns_of_words();
    find_data();
    take_numbered_header();
    const std::size_t width = layout_.width_of(sample_[0]);
    for (std::size_t cell = 0; layout_.columns.size() < width; ++cell) {
      if (!layout_.skips(cell)) layout_.columns.push_back({cell, layout_.columns.size()});
    }
    const Row units = take_units();
    if (!headings_.empty() && is_header(headings_.back())) read_header(headings_.back(), units);
    return layout_;
  }

 private:
  /// The first rows from `place` on that `wanted` accepts.
  template <class Wanted>
  std::vector<Row> sample(CsvTable::Place place, Wanted wanted) const {
    std::vector<Row> rows;
    Row row;
    for (std::size_t cells = 0;
         rows.size() < sampled_rows && (cells < sampled_cells || rows.size() < 3) && table_.next(place, row);) {
      if (row.comment || !wanted(row)) continue;
      cells += row.cells.size();
      rows.push_back(row);
    }
    return rows;
  }

  /// Labels or remarks: words in the first rows of data, and never a number.
  void skip_columns_of_words() {
    std::vector<Row> rows = sample({}, [](const Row& row) { return row.has_number(); });
    if (!rows.empty() && cell_of(rows[0], 0) == "Unnamed: 0") rows.erase(rows.begin());
    if (rows.size() < 2) return;  // One row cannot tell a remark from a typo.
    std::vector<bool> numeric;
    for (const Row& row : rows) {
      numeric.resize(std::max(numeric.size(), row.cells.size()));
      layout_.skipped.resize(numeric.size());
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        const std::string& cell = row.cells[i];
        numeric[i] = numeric[i] || starts_like_number(cell) || looks_numeric(cell) || lower_case(cell).ends_with("inf");
        layout_.skipped[i] = !numeric[i] && (layout_.skipped[i] || !means_missing(cell));
      }
    }
  }

  /// A title or a header starts with a word. A row that starts with a number is data, whatever follows.
  bool is_data(const Row& row) const {
    for (std::size_t i = 0; i < row.cells.size() && !row.comment; ++i) {
      if (row.cells[i].empty() || layout_.skips(i)) continue;
      const bool blank_unit = !headings_.empty() && row.cells[i] == "-" && !row.has_number();
      return is_value(row.cells[i]) && !blank_unit;
    }
    return false;
  }

  void find_data() {
    CsvTable::Place next;
    Row row;
    while (table_.next(next, row) && !is_data(row)) {
      layout_.data = next;
      if (row.is_rule() || (layout_.width_of(row) == 0)) continue;
      if (headings_.size() == kept_headings) headings_.pop_front();
      headings_.push_back(row);
    }
    take_sample();
    if (sample_.empty()) table_.fail(0, "the file has no row of numbers");
  }

  void take_sample() {
    sample_ = sample(layout_.data, [&](const Row& row) { return layout_.width_of(row) > 0; });
  }

  template <class Test>
  bool all_below_first(std::size_t first_cell, std::size_t end_cell, Test test) const {
    return std::all_of(sample_.begin() + 1, sample_.end(), [&](const Row& row) {
      for (std::size_t i = first_cell; i < end_cell; ++i) {
        if (!layout_.skips(i) && !means_missing(cell_of(row, i)) && !test(cell_of(row, i))) return false;
      }
      return true;
    });
  }

  /// Whether the first row lies where the next two point to, as it does in a ramp or a circle.
  bool first_row_fits() const {
    for (std::size_t i = 0; i < sample_[0].filled(); ++i) {
      const auto number = [&](std::size_t row) {
        return row < sample_.size() ? parse_number(cell_of(sample_[row], i), table_.decimal_mark()).value_or(NAN) : NAN;
      };
      if (!(std::abs(number(0) - 2 * number(1) + number(2)) <= std::abs(number(2) - number(1)))) return false;
    }
    return true;
  }

  /// pandas writes 0,1 for columns without names, or ,0,1 with its index. It gives each real a point, so that row is
  /// data if a whole number stands below it, as in a list of springs.
  void take_numbered_header() {
    const Row& first = sample_[0];
    const std::size_t width = first.filled(), start = first.cells[0].empty() ? 1 : 0;
    const bool named = !headings_.empty() && width > 1 && headings_.back().filled() == width;
    if (named || sample_.size() < 2 || !counts_from_zero(first, start)) return;
    const bool reals =
        all_below_first(start, width, [](const std::string& cell) { return cell.find_first_of(".,e") != npos; });
    if (!reals && (start == 0 || sample_[1].cells[0] != "0")) return;
    if (width == 1 && !headings_.empty() && !headings_.back().comment) return;

    // A spreadsheet writes neither 2.0 nor 16 digits.
    const bool proved = start == 1 || width > 2 || !all_below_first(start, width, [](const std::string& cell) {
                          return !cell.ends_with(".0") && !cell.ends_with(",0") && cell.size() < 18;
                        });
    if (!proved && (width == 1 || first_row_fits())) {
      table_.fail(first.line,
                  "this row could be numbers, or the header that pandas writes; put names above the columns, or write "
                  "its numbers with a decimal point");
    }
    numbered_ = true;
    headings_ = {first};
    for (Row row; row.line != headings_[0].line;) table_.next(layout_.data, row);
    take_sample();
  }

  bool has_units(const Row& row) const {
    return std::ranges::any_of(row.cells, [](const std::string& cell) { return !split_unit(cell).unit.empty(); });
  }

  /// It may also name a last column that is empty, such as one for remarks.
  bool is_header(const Row& row) const {
    const std::size_t width = layout_.width_of(row);
    return width == layout_.columns.size() ||
           (width > layout_.columns.size() && row.cells.size() == sample_[0].cells.size());
  }

  bool is_unit_row(const Row& row) const {
    std::size_t known = 0, filled = 0;
    for (const auto& column : layout_.columns) {
      const std::string& cell = cell_of(row, column.cell);
      if (is_blank_unit(cell) || starts_like_number(cell)) continue;
      ++filled;
      const bool repeated = filled > 1 && cell == cell_of(row, layout_.columns[0].cell);
      known += repeated || cell.starts_with('(') || cell.starts_with('[') || parse_unit(cell) ? 1 : 0;
    }
    return row.comment ? known == filled && known > 0 && is_header(row) : known > 0;
  }

  /// Leaves the header last, if there is one, and returns any row of units that stood under it.
  Row take_units() {
    Row units;
    for (; headings_.size() > 1; headings_.pop_back()) {
      const Row &last = headings_.back(), &above = headings_[headings_.size() - 2];
      if (units.cells.empty() && (is_header(above) || above.comment) && is_unit_row(last)) {
        units = last;
      } else if (!last.comment || (is_header(last) && (has_units(last) || !has_units(above)))) {
        break;
      }
    }
    return units;
  }

  /// pandas leaves its index without a name, and calls that "Unnamed: 0" when it saves the table again.
  void skip_index(const Row& header) {
    while (layout_.columns.size() > 1) {
      const std::size_t cell = layout_.columns[0].cell;
      if (!cell_of(header, cell).empty() && !header.cells[cell].starts_with("Unnamed: ")) return;
      const auto whole = [](const std::string& text) { return all_digits(text); };
      if (!all_digits(cell_of(sample_[0], cell)) || !all_below_first(cell, cell + 1, whole) || cell > 8) {
        table_.fail(header.line, "the first column has no name, and holds no row numbers; name it, or remove it");
      }
      layout_.skipped.resize(std::max(layout_.skipped.size(), cell + 1));
      layout_.skipped[cell] = numbered_ = true;
      layout_.columns.erase(layout_.columns.begin());
      for (auto& column : layout_.columns) --column.place;
    }
  }

  void read_header(const Row& header, const Row& units) {
    skip_index(header);
    const auto name_of = [&](const ArrayLayout::Column& column) { return cell_of(header, column.cell); };
    // Skipping a first row that has a typo would shift all others without a word.
    if (!numbered_ && !header.comment && header.line + 1 == sample_[0].line &&
        (std::ranges::any_of(layout_.columns, looks_numeric, name_of) ||
         std::ranges::all_of(layout_.columns, starts_like_number, name_of))) {
      table_.number(header, layout_.columns[0].cell, "");
    }
    const bool single = layout_.columns.size() == 1;
    std::vector<std::string> names;
    for (auto& column : layout_.columns) {
      const std::string cell = name_of(column);
      auto [name, unit] = split_unit(cell);
      const std::string& lower = names.emplace_back(lower_case(name));
      if (!single && (lower == "time" || lower == "t" || lower == "timestamp")) {
        table_.fail(header.line, fmt::format("an array has no column of times, since a signal's rows are spread "
                                             "evenly over the rollout; remove the column {}",
                                             in_quotes(cell)));
      }
      if (single && unit.find(' ') != npos && !parse_unit(unit)) unit = {};  // A title: Masses (second trial).
      if (unit.size() == 1 && std::string_view("wxyz").find(unit[0]) != npos) {
        names.back() += std::exchange(unit, {});
      }
      if (!is_blank_unit(cell_of(units, column.cell))) unit = units.cells[column.cell];
      const auto [scale, fault] = conversion(unit, unit_);
      if (!fault.empty()) {
        table_.fail(header.line,
                    fmt::format("the column {} {}; correct it, or save the column in SI units and without one",
                                in_quotes(cell), fault));
      }
      column.scale = scale;
    }
    const std::string next = lower_case(split_unit(cell_of(header, layout_.columns.back().cell + 1)).name);
    if (!layout_.skips(layout_.columns.back().cell + 1) && is_component(next, names[0])) {
      table_.fail(sample_[0].line, fmt::format("column {}: a number is missing", in_quotes(next)));
    }
    order_components(names, layout_.columns);
  }

  const CsvTable& table_;
  std::string_view unit_;
  ArrayLayout layout_;
  std::deque<Row> headings_;  ///< The last rows above the data.
  std::vector<Row> sample_;   ///< The first rows of data.
  bool numbered_ = false;     ///< The header is that of pandas.
};

}  // namespace

std::size_t ArrayLayout::width_of(const Row& row) const {
  std::size_t width = 0, count = 0;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (skips(i)) continue;
    ++count;
    if (!row.cells[i].empty()) width = count;
  }
  return width;
}

ArrayLayout read_layout(const CsvTable& table, std::string_view unit) { return LayoutReader(table, unit).read(); }

}  // namespace saltus::inline formats
