#include "formats/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/limits.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Lines that are about the table and not part of it: Excel's hint at the separator, and Markdown's fence.
bool is_decoration(const Row& row) { return row.cells[0].starts_with("sep=") || row.cells[0].starts_with("```"); }

}  // namespace

std::size_t Row::filled() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

bool Row::has_number() const { return std::any_of(cells.begin(), cells.end(), looks_numeric); }

CsvTable::CsvTable(std::string_view text, std::string name) : text_(text), name_(std::move(name)) {
  find_separator();
  find_decimal_mark();
}

std::string CsvTable::located(std::size_t line, std::string_view message) const {
  return line == 0 ? fmt::format("{}: {}", name_, message) : fmt::format("{}:{}: {}", name_, line, message);
}

void CsvTable::fail(std::size_t line, std::string_view message) const { throw InputError(located(line, message)); }

/// From an opening quote to its closing one. False if that does not end the cell: the quote is then just a character.
bool CsvTable::read_quoted(Place& place, std::string& cell) const {
  std::size_t at = place.offset + 1;
  while (true) {
    const std::size_t quote = text_.find('"', at);
    if (quote == npos) return false;
    cell += text_.substr(at, quote - at);
    at = quote + 1;
    if (!text_.substr(at).starts_with('"')) break;
    cell += text_[at++];
  }
  if (separator_ != ' ') at = std::min(text_.find_first_not_of(' ', at), text_.size());
  if (at < text_.size() && text_[at] != separator_ && text_[at] != '\n') return false;
  // Between two lone quotes, such as ditto marks, lie rows and not one cell.
  for (std::size_t end = cell.find('\n'); end != npos; end = cell.find('\n', end + 1)) {
    if (is_digit(cell[end + 1]) && cell.find(separator_, end) != npos && separator_ != ' ') return false;
  }
  place.line += static_cast<std::size_t>(std::count(cell.begin(), cell.end(), '\n'));
  place.offset = at;
  cell = std::string(trimmed(cell));
  return true;
}

void CsvTable::split(Place& place, Row& row) const {
  const auto is_blank = [&](char c) { return c == ' ' || (c == '\t' && separator_ != '\t'); };
  const auto ends_cell = [&](char c) { return c == '\n' || c == separator_ || (c == '\t' && separator_ == ' '); };
  std::size_t& at = place.offset;
  row.line = place.line;
  row.cells.clear();
  const auto skip_blanks = [&] {
    while (at < text_.size() && is_blank(text_[at])) ++at;
  };
  const auto plain_cell = [&] {
    return text_.substr(
        at, static_cast<std::size_t>(std::find_if(text_.begin() + at, text_.end(), ends_cell) - text_.begin()) - at);
  };
  skip_blanks();
  const std::string_view first = plain_cell();
  row.comment = (first.starts_with('#') || first.starts_with('%')) && !means_missing(trimmed(first));
  if (row.comment) at = std::min(text_.find_first_not_of("#%", at), text_.size());
  do {
    if (row.cells.size() == most_columns)
      fail(row.line, fmt::format("too many columns: the limit is {}", most_columns));
    skip_blanks();
    std::string& cell = row.cells.emplace_back();
    if (row.comment || !text_.substr(at).starts_with('"') || !read_quoted(place, cell)) {
      const std::string_view text = plain_cell();
      cell = trimmed(text);
      at += text.size();
    }
  } while (at < text_.size() && text_[at++] != '\n');
  ++place.line;
}

bool CsvTable::next(Place& place, Row& row) const {
  while (place.offset < text_.size()) {
    split(place, row);
    if (row.filled() > 0 && !is_decoration(row)) return true;
  }
  return false;
}

/// How much of the first rows turns into numbers, in characters.
std::size_t CsvTable::fit_of_separator() const {
  std::size_t fit = 0;
  Place place;
  Row row;
  for (int rows = 0; rows < 200 && place.offset < (std::size_t{1} << 26U) && next(place, row);) {
    if (row.comment) continue;
    ++rows;
    if (row.cells.size() < 2) continue;
    std::size_t numeric = 0;
    bool has_words = false;
    for (std::size_t i = 0; i < std::min<std::size_t>(row.cells.size(), 64); ++i) {
      const bool is_number = looks_numeric(row.cells[i]);
      numeric += is_number ? row.cells[i].size() : 0;
      has_words = has_words || (!is_number && !means_missing(row.cells[i]));
    }
    if (separator_ != ' ' || !has_words) fit += numeric;  // Spaces also separate the words of a remark.
  }
  return fit;
}

void CsvTable::find_separator() {
  char best = ',';
  std::size_t best_fit = 0;
  for (const char candidate : {',', ';', '\t', '|', ' '}) {
    if (text_.find(candidate) == npos) continue;
    separator_ = candidate;
    const std::size_t fit = fit_of_separator();
    if (fit > best_fit) {
      best = candidate;
      best_fit = fit;
    }
  }
  // With no numbers to go by, a header still shows it.
  if (const std::size_t first = text_.find_first_of(",;\t"); best_fit == 0 && first != npos) best = text_[first];
  separator_ = best;
  if (best == ',' && is_column_of_decimals()) separator_ = ';';
}

/// Rows such as 0,05: no whole number starts with a zero, so that comma is a decimal mark.
bool CsvTable::is_column_of_decimals() const {
  bool proved = false;
  Place place;
  Row row;
  for (int rows = 0; rows < 200 && next(place, row); ++rows) {
    if (row.comment || (row.cells.size() == 1 && !row.has_number())) continue;
    if (row.cells.size() > 2 || row.cells[0].find('.') != npos ||
        !all_digits(row.cells.back().substr(row.cells.size() == 1 && row.cells[0].starts_with('-') ? 1 : 0)))
      return false;
    proved = proved || (row.cells.size() == 2 && row.cells[1].size() > 1 && row.cells[1][0] == '0');
  }
  return proved;
}

void CsvTable::find_decimal_mark() {
  mark_ = DecimalMark::point;
  if (text_.find(',') == npos || (separator_ == ',' && text_.find('"') == npos)) return;
  // By mark: the rows that prove it, and those that it would take for grouped digits.
  std::map<DecimalMark, std::size_t> proving, grouped;
  Place place;
  Row row;
  while (next(place, row)) {
    std::set<DecimalMark> proved, groups;
    for (std::size_t i = 0; !row.comment && i < row.cells.size(); ++i) {
      const std::string& cell = row.cells[i];
      if (const std::optional<DecimalMark> mark = decimal_mark_of(cell)) {
        proved.insert(*mark);
      } else if (cell.find_first_of(".,") != npos && looks_numeric(cell)) {
        groups.insert(cell.find('.') != npos ? DecimalMark::comma : DecimalMark::point);
      }
    }
    for (const DecimalMark mark : proved) ++proving[mark];
    for (const DecimalMark mark : groups) ++grouped[mark];
  }
  mark_ = proving.empty() ? DecimalMark::unknown : proving.size() > 1 ? DecimalMark::both : proving.begin()->first;
  // One stray remark must not make every other number a thousand times larger.
  if (grouped[mark_] > 2 * proving[mark_]) mark_ = DecimalMark::both;
}

double CsvTable::number(const Row& row, std::size_t cell, std::string_view column) const {
  const std::string& text = row.cells[cell];
  if (const std::optional<double> parsed = parse_number(text, mark_)) return *parsed;
  if (means_missing(text)) return std::nan("");
  const std::string where = column.empty() ? std::to_string(cell + 1) : in_quotes(column);
  fail(row.line, fmt::format("column {}: {} {}", where, in_quotes(text),
                             looks_numeric(text) ? "could have a decimal mark or a separator of thousands; write all "
                                                   "numbers with one decimal mark, and without grouping"
                                                 : "is not a finite number"));
}

}  // namespace saltus::inline formats
