#include "formats/table.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include "base/limits.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Lines that are about the table and not part of it: Excel's hint at the separator, and Markdown's fence.
bool is_decoration(const Row& row) { return row.cells[0].starts_with("sep=") || row.cells[0].starts_with("```"); }

/// What libcsv has found of one record.
struct Record {
  std::vector<std::string>& cells;
  char separator;
  bool ended = false, ditto = false;
};

void add_cell(void* characters, std::size_t size, void* into) {
  Record& record = *static_cast<Record*>(into);
  if ((characters == nullptr && record.separator == ' ') || record.cells.size() > most_columns) return;
  const std::string_view cell(static_cast<const char*>(characters), size);
  record.cells.emplace_back(trimmed(cell));
  // Between two lone quotes, such as ditto marks, lie rows and not one cell.
  if (const std::size_t end = cell.find('\n'); end != npos && (end == 0 || cell[0] == record.separator)) {
    record.ditto = record.ditto || (cell.find(record.separator, end) != npos && record.separator != ' ');
  }
}

/// The length of the record that `text` starts with, or nothing if its quotes are not as RFC 4180 has them.
std::optional<std::size_t> split_record(std::string_view text, char separator, bool quotes,
                                        std::vector<std::string>& cells) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> freed(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_set_quote(&parser, quotes ? '"' : '\0');
  cells.clear();
  Record record{cells, separator};
  const auto end_record = [](int /*terminator*/, void* into) { static_cast<Record*>(into)->ended = true; };
  std::size_t at = 0;
  do {
    const std::size_t end = std::min(text.find('\n', at), text.size());
    std::string line = std::string(text.substr(at, end - at)) + '\n';
    if (separator == ' ') std::ranges::replace(line, '\t', ' ');
    csv_set_blk_size(&parser, std::max(line.size(), csv_get_buffer_size(&parser)));
    if (csv_parse(&parser, line.data(), line.size(), add_cell, end_record, &record) != line.size()) return std::nullopt;
    if (at == 0 && line.find('"') == npos) record.ended = true;  // libcsv does not report an empty line.
    at = end + 1;
  } while (quotes && !record.ended && at < text.size());
  return quotes && (!record.ended || record.ditto) ? std::nullopt : std::optional(std::min(at, text.size()));
}

/// Between spaces, `force (N m)` is one header.
void join_units(std::vector<std::string>& cells) {
  std::size_t kept = 0;
  bool open = false;
  const auto opens = [](const std::string& cell) { return cell.starts_with('(') || cell.starts_with('['); };
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string cell = std::move(cells[i]);
    const bool joined = open || (kept > 0 && opens(cell) && !opens(cells[kept - 1]) && !looks_numeric(cells[kept - 1]));
    open = (open || opens(cell)) && cell.find_first_of(")]") == npos;
    if (joined) {
      cells[kept - 1] += ' ' + cell;
    } else {
      cells[kept++] = cell;
    }
  }
  cells.resize(kept);
}

/// Whether a row that starts with # is data, whose first cell a spreadsheet could not show.
bool starts_with_error(const Row& row, char separator) {
  if (!means_missing(row.cells[0])) return false;
  const auto rest = std::span(row.cells).first(row.filled()).subspan(1);
  const auto is_value = [](const std::string& cell) { return looks_numeric(cell) || is_spreadsheet_error(cell); };
  if (row.cells[0][1] != '#') return separator != ' ' || rest.empty() || std::ranges::any_of(rest, is_value);
  return !rest.empty() &&
         (separator == ' ' ? std::ranges::all_of(rest, is_value) : std::ranges::any_of(rest, is_value));
}

}  // namespace

std::size_t Row::filled() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

bool Row::has_number() const { return std::any_of(cells.begin(), cells.end(), looks_numeric); }

bool Row::is_rule() const { return comment && filled() == 1 && cells[0].starts_with("##") && means_missing(cells[0]); }

CsvTable::CsvTable(std::string_view text, std::string name) : text_(text), name_(std::move(name)) {
  find_separator();
  find_decimal_mark();
}

std::string CsvTable::located(std::size_t line, std::string_view message) const {
  return line == 0 ? fmt::format("{}: {}", name_, message) : fmt::format("{}:{}: {}", name_, line, message);
}

void CsvTable::fail(std::size_t line, std::string_view message) const { throw InputError(located(line, message)); }

void CsvTable::split(Place& place, Row& row) const {
  const std::string_view rest = text_.substr(place.offset);
  const std::size_t indent = std::min(rest.find_first_not_of(separator_ == '\t' ? " " : " \t"), rest.size());
  const bool marked = rest.substr(indent).starts_with('#') || rest.substr(indent).starts_with('%');
  const auto split_with = [&](bool quotes) { return split_record(rest, separator_, quotes, row.cells); };
  std::optional<std::size_t> length = marked ? split_with(false) : std::nullopt;
  row.comment = marked && length && !starts_with_error(row, separator_);
  if (!row.comment) length = split_with(true);
  if (!length) length = split_with(false);  // Its quotes are just characters.
  if (!length) throw std::bad_alloc();
  if (row.cells.size() > most_columns) fail(place.line, fmt::format("too many columns: the limit is {}", most_columns));

  row.line = place.line;
  if (row.comment && !row.is_rule()) {
    row.cells[0] = std::string(trimmed(row.cells[0].erase(0, row.cells[0].find_first_not_of("#%"))));
    if (separator_ == ' ' && row.cells[0].empty()) row.cells.erase(row.cells.begin());
  }
  if (separator_ == ' ') join_units(row.cells);
  place.offset += *length;
  place.line += static_cast<std::size_t>(std::ranges::count(rest.substr(0, *length), '\n'));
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
