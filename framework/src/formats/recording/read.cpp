#include "formats/recording/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <saltus/plugin/files.hpp>

#include "base/limits.hpp"
#include "formats/recording/clock.hpp"
#include "formats/recording/header.hpp"
#include "formats/recording/tidy.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr double day = 86400;  ///< s

/// Seconds since the first row.
class Clock {
 public:
  Clock(const CsvTable& table, const Header& header, Recording& recording)
      : table_(table),
        header_(header),
        column_(header.time),
        name_(header.row.cells[column_.cell]),
        recording_(recording) {}

  void append(const Row& row) {
    const std::string& cell = row.cells[column_.cell];
    const std::optional<Instant> now = parse_instant(cell, table_.decimal_mark());
    if (!now && looks_numeric(cell)) table_.number(row, column_.cell, name_);
    if (!now || (start_ && now->is_timestamp != start_->is_timestamp)) {
      fail(row, "is not a time like the others; give seconds, or timestamps such as 2024-05-17T09:30:00.25");
    }
    if (!start_) begin(*now, row);
    if (now->ambiguous_date != start_->ambiguous_date) {
      fail(row, "is on another day, and the order of day and month is unknown; write dates as 2024-05-17");
    }
    double time = now->since(*start_) * scale_ + midnights_ * day;
    // A time of day without a date falls by nearly a day at midnight.
    if (now->is_timestamp && now->whole < day && !recording_.time.empty() &&
        time < recording_.time.back() - 0.9 * day) {
      ++midnights_;
      time += day;
    }
    if (!std::isfinite(time)) fail(row, "is too large a time");
    if (!recording_.time.empty() && time <= recording_.time.back()) {
      fail(row,
           fmt::format("follows {}: time {}", in_quotes(previous_),
                       time < recording_.time.back() ? "runs backward. Sort the rows, and keep one run in each file"
                                                     : "does not advance. Remove the row, or save more digits"));
    }
    recording_.time.push_back(time + 0.0);  // Never -0.
    previous_ = cell;
  }

  /// A spreadsheet that has lost a date's format shows days since 1900. As seconds, the whole log would be a blink.
  void refuse_serial_dates() const {
    constexpr double year_2000 = 36526, year_2100 = 73051;
    if (start_->is_timestamp || column_.scale || start_->number < year_2000 || start_->number > year_2100 ||
        recording_.time.back() > 0.05)
      return;
    table_.fail(header_.row.line, fmt::format("the column {} looks like a spreadsheet's dates, in days; put (days) or "
                                              "(s) after its name, or set `scale` under [recording]",
                                              in_quotes(name_)));
  }

 private:
  [[noreturn]] void fail(const Row& row, std::string_view message) const {
    table_.fail(row.line,
                fmt::format("column {}: {} {}", in_quotes(name_), in_quotes(row.cells[column_.cell]), message));
  }

  void begin(const Instant& first, const Row& row) {
    if (!first.is_timestamp && !header_.time_fault.empty()) table_.fail(header_.row.line, header_.time_fault);
    start_ = first;
    scale_ = first.is_timestamp ? 1.0 : column_.scale.value_or(1.0);
    if (first.is_timestamp || column_.scale || first.whole < 1e11L) return;
    // As seconds this would be thousands of years from now.
    const int thousands = first.whole < 1e14L ? 0 : first.whole < 1e17L ? 1 : 2;
    scale_ = std::array{1e-3, 1e-6, 1e-9}[thousands];
    recording_.warnings.push_back(table_.located(
        row.line, fmt::format("time is read as Unix time in {}seconds; `scale` under [recording] sets it",
                              std::array{"milli", "micro", "nano"}[thousands])));
  }

  const CsvTable& table_;
  const Header& header_;
  const Column& column_;
  const std::string& name_;
  Recording& recording_;
  std::optional<Instant> start_;
  double scale_ = 1, midnights_ = 0;
  std::string previous_;
};

/// The rows under a header, gathered into a recording.
class RowReader {
 public:
  RowReader(const CsvTable& table, const Header& header, Recording& recording)
      : table_(table), header_(header), recording_(recording), clock_(table, header, recording) {
    cells_needed_ = header.time.cell + 1;
    for (const Column& column : header.columns) {
      cells_needed_ = std::max(cells_needed_, column.cell + 1);
      const auto [entry, is_new] = recording.values.try_emplace(column.quantity->path);
      targets_.push_back(&entry->second);
      if (!is_new) continue;
      const Extents& shape = column.quantity->shape_in_time;
      entry->second.shape.insert(entry->second.shape.end(), shape.begin(), shape.end());
      quantities_.push_back({column.quantity, &entry->second, element_count(shape)});
      row_size_ += element_count(shape);
    }
  }

  void read(CsvTable::Place place) {
    std::optional<Row> remark;
    Row row;
    while (table_.next(place, row)) {
      if (row.comment && row.filled() >= cells_needed_ && row.has_number() && commented_rows_++ == 0)
        first_commented_line_ = row.line;
      if (row.comment || row.cells == header_.row.cells) continue;
      if (is_remark(row)) {
        if (!remark) remark = row;
        continue;
      }
      if (remark) append(*remark);  // Only under the table may words stand; this says what is wrong with them.
      append(row);
    }
    if (recording_.time.size() < 2) {
      table_.fail(
          header_.row.line,
          fmt::format("a recording needs at least 2 rows of numbers under its header, not {}{}", recording_.time.size(),
                      commented_rows_ > 0 ? "; rows that start with # or % are comments" : ""));
    }
    clock_.refuse_serial_dates();
    refuse_empty_columns();
    for (const Series& series : quantities_) tidy(*series.quantity, recording_);
    report_missing();
  }

 private:
  struct Series {
    const Quantity* quantity;
    Array* values;
    std::size_t width;
  };

  bool is_remark(const Row& row) const {
    if (row.has_number() || std::all_of(row.cells.begin(), row.cells.end(), means_missing)) return false;
    return row.cells.size() <= header_.time.cell || !parse_instant(row.cells[header_.time.cell], table_.decimal_mark());
  }

  void append(const Row& row) {
    const bool too_short =
        row.cells.size() < cells_needed_ || (table_.separated_by_spaces() && row.filled() < header_.row.filled());
    if (too_short || row.filled() > header_.row.cells.size()) {
      table_.fail(
          row.line,
          fmt::format("this row has {} cells, but the header has {}; {}", row.cells.size(), header_.row.cells.size(),
                      too_short ? "complete or remove it" : "with decimal commas, separate the cells by semicolons"));
    }
    if (means_missing(row.cells[header_.time.cell])) {
      if (timeless_rows_++ == 0) first_timeless_line_ = row.line;
      return;
    }
    if ((recording_.time.size() + 1) * row_size_ > most_numbers) {
      table_.fail(row.line, fmt::format("the recording is too long: the limit is {} numbers; split it", most_numbers));
    }
    clock_.append(row);
    for (const Series& series : quantities_) {
      series.values->data.resize(++series.values->shape[0] * series.width, std::nan(""));
    }
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const Column& column = header_.columns[i];
      const double number =
          table_.number(row, column.cell, header_.row.cells[column.cell]) * column.scale.value_or(1.0);
      if (std::isinf(number)) table_.fail(row.line, fmt::format("column {}: too large once scaled", column.cell + 1));
      if (std::isnan(number) && missing_++ == 0) first_missing_ = {row.line, column.cell};
      Array& values = *targets_[i];
      values[values.size() - values.size() / values.shape[0] + column.component] = number;
    }
  }

  /// A loss over no measurements would be zero, and look like a perfect fit.
  void refuse_empty_columns() const {
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const Column& column = header_.columns[i];
      const Array& values = *targets_[i];
      std::size_t at = column.component;
      while (at < values.size() && std::isnan(values[at])) at += values.size() / values.shape[0];
      if (at < values.size() || !column.needed) continue;
      table_.fail(header_.row.line, fmt::format("the column {} has no numbers, and a loss tracks it",
                                                in_quotes(header_.row.cells[column.cell])));
    }
  }

  void report_missing() {
    if (timeless_rows_ > 0) {
      recording_.warnings.push_back(table_.located(
          first_timeless_line_, fmt::format("{} with no time left out, from this line on",
                                            timeless_rows_ == 1 ? "1 row" : fmt::format("{} rows", timeless_rows_))));
    }
    if (commented_rows_ > 0) {
      recording_.warnings.push_back(table_.located(
          first_commented_line_,
          fmt::format("rows of numbers that start with # or % are comments: {} left out, from this line on",
                      commented_rows_)));
    }
    if (missing_ == 0) return;
    recording_.warnings.push_back(
        table_.located(first_missing_.first, fmt::format("{} missing {} left out, the first in the column {}", missing_,
                                                         missing_ == 1 ? "measurement is" : "measurements are",
                                                         in_quotes(header_.row.cells[first_missing_.second]))));
  }

  const CsvTable& table_;
  const Header& header_;
  Recording& recording_;
  Clock clock_;
  std::vector<Series> quantities_;
  std::vector<Array*> targets_;  ///< For each column.
  std::size_t cells_needed_ = 0, row_size_ = 0;
  std::size_t commented_rows_ = 0, first_commented_line_ = 0;
  std::size_t missing_ = 0, timeless_rows_ = 0, first_timeless_line_ = 0;
  std::pair<std::size_t, std::size_t> first_missing_;  ///< Its line and cell.
};

}  // namespace

Recording parse_recording(std::string_view text, const std::string& name, const Node& recording_table,
                          const std::vector<Quantity>& quantities, const std::vector<std::string>& needed) {
  Recording recording{.name = name};
  const CsvTable table(text, name);
  CsvTable::Place place;
  const Header header = read_header(table, place, read_recording_format(recording_table), PathIndex(quantities), needed,
                                    recording.warnings);
  RowReader(table, header, recording).read(place);
  return recording;
}

Recording read_recording(const std::filesystem::path& file, const Node& recording_table,
                         const std::vector<Quantity>& quantities, const std::vector<std::string>& needed) {
  return parse_recording(read_text(file), file.string(), recording_table, quantities, needed);
}

}  // namespace saltus::inline formats
