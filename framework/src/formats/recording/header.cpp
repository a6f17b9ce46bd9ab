#include "formats/recording/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/recording/clock.hpp"
#include "formats/text.hpp"
#include "formats/units.hpp"

namespace saltus::inline formats {
namespace {

constexpr int most_title_rows = 1000;
constexpr std::size_t most_spell_checked = 64;  ///< Columns; each is compared with every path.

/// Which quantity, and which number of it. Quantities lie in one vector, so this order is the scene's.
using Slot = std::pair<const Quantity*, std::size_t>;

std::string path_of(const Slot& slot) { return slot.first->components()[slot.second]; }

std::string_view unit_of(const Quantity& quantity) {
  return quantity.layout == Layout::angle ? "rad" : std::string_view(quantity.unit);
}

double scale_of(const Unit& unit, std::string_view expected, const Node& written) {
  if (written.kind == Node::Kind::text && !converts(unit, expected)) {
    written.fail(
        fmt::format("{} does not convert to {}; correct it, or give a factor", in_quotes(written.text), expected));
  }
  return unit.scale;
}

class HeaderReader {
 public:
  HeaderReader(const CsvTable& table, const RecordingFormat& format, const PathIndex& paths,
               std::vector<std::string>& warnings)
      : table_(table), format_(format), paths_(paths), warnings_(warnings) {
    time_names_ = format.time ? std::vector{*format.time} : std::vector<std::string>{"time", "timestamp", "t"};
    for (const std::string& name : time_names_) wanted_.insert(loose_form(name));
    for (const auto& mapping : format.columns) {
      for (const std::string& name : mapping.headers) wanted_.insert(loose_form(name));
    }
    wanted_.erase("");
  }

  Header read(CsvTable::Place& place, const std::vector<std::string>& needed) {
    find_row(place);
    read_units(place);
    Header header{.row = row_, .time = {.cell = time_cell()}};
    map_columns();
    match_paths();
    for (const std::string& path : needed) require(path);
    note_gaps();
    set_scales(header);
    for (const auto& [slot, column] : columns_) header.columns.push_back(column);
    return header;
  }

 private:
  [[noreturn]] void fail(std::string_view message) const { table_.fail(row_.line, message); }
  void warn(std::string_view message) { warnings_.push_back(table_.located(row_.line, message)); }

  bool is_known(const std::string& cell) const {
    const std::string_view name = split_unit(cell).name;
    return wanted_.contains(loose_form(cell)) || wanted_.contains(loose_form(name)) || paths_.find(name);
  }

  bool is_data(const Row& row) const {
    const auto is_value = [&](const std::string& cell) {
      return looks_numeric(cell) || parse_instant(cell, table_.decimal_mark());
    };
    return !row.comment && std::any_of(row.cells.begin(), row.cells.end(), is_value);
  }

  /// The header is the row with the most known names. With none, the last row of words above data is to blame.
  void find_row(CsvTable::Place& place) {
    CsvTable::Place next = place;
    Row row;
    std::ptrdiff_t most = 0;
    int data_rows = 0;
    for (int count = 0; count < most_title_rows && (most < 2 || data_rows < 2) && table_.next(next, row); ++count) {
      const auto known = std::count_if(row.cells.begin(), row.cells.end(), [&](auto& cell) { return is_known(cell); });
      if (known > most || (data_rows == 0 && known == most && !row.comment && !is_data(row)) || row_.line == 0) {
        most = known;
        row_ = row;
        place = next;
        data_rows = 0;
      } else if (is_data(row)) {
        ++data_rows;
      }
    }
    if (row_.line == 0) table_.fail(0, "the file is empty; a recording has a header, then one row for each time");
    if (most == 0 && is_data(row_))
      fail("there is no header; the first row must name the columns, as in time,ball.position.x");
  }

  /// From the headers, or from a row of words right under them.
  void read_units(CsvTable::Place& place) {
    for (const std::string& cell : row_.cells) units_.emplace_back(split_unit(cell).unit);
    CsvTable::Place next = place;
    Row row;
    while (table_.next(next, row) && row.comment && !is_units(row)) row = {};
    if (row.cells.empty() || is_data(row) || row.cells == row_.cells) return;
    place = next;
    for (std::size_t i = 0; i < std::min(row.cells.size(), units_.size()); ++i) {
      if (!is_blank_unit(row.cells[i]) && (!row.comment || parse_unit(row.cells[i]))) units_[i] = row.cells[i];
    }
  }

  bool is_units(const Row& comment) const {
    return comment.cells.size() == row_.cells.size() && !comment.has_number() &&
           std::ranges::any_of(comment.cells, [](const std::string& cell) { return parse_unit(cell).has_value(); });
  }

  /// As written, or else loosely.
  std::optional<std::size_t> cell_named(const std::string& name) {
    if (cells_by_name_.empty()) {
      for (std::size_t i = 0; i < row_.cells.size(); ++i) {
        const std::string& cell = row_.cells[i];
        cells_by_name_["=" + cell].insert(i);
        cells_by_name_["~" + loose_form(cell)].insert(i);
        cells_by_name_["~" + loose_form(split_unit(cell).name)].insert(i);
      }
    }
    for (const std::string& key : {"=" + name, "~" + loose_form(name)}) {
      const auto found = cells_by_name_.find(key);
      if (found == cells_by_name_.end()) continue;
      const std::size_t first = *found->second.begin();
      const std::size_t last = *found->second.rbegin();
      if (first != last)
        fail(fmt::format("columns {} and {} are both {}; rename one", first + 1, last + 1, in_quotes(name)));
      taken_.insert(first);
      return first;
    }
    return std::nullopt;
  }

  std::size_t time_cell() {
    for (const std::string& name : time_names_) {
      if (const std::optional<std::size_t> cell = cell_named(name)) return *cell;
    }
    fail(fmt::format("the column {} is missing; name the column of times with `time` under [recording]{}",
                     in_quotes(time_names_[0]), suggestion(time_names_[0], row_.cells)));
  }

  Components find_path(const std::string& path, const Node& written) const {
    const std::optional<Components> part = paths_.find(path);
    if (!part) written.fail(fmt::format("the scene has no path {}{}", in_quotes(path), paths_.suggestion_for(path)));
    return *part;
  }

  void map_columns() {
    for (const auto& [path, headers, written] : format_.columns) {
      const Components part = find_path(path, *written);
      if (headers.size() != part.count) {
        written->fail(fmt::format(R"(needs {} headers, not {}; write "" for a number that was not recorded)",
                                  part.count, headers.size()));
      }
      for (std::size_t i = 0; i < part.count; ++i) {
        if (headers[i].empty()) continue;
        const std::optional<std::size_t> cell = cell_named(headers[i]);
        const Slot slot{part.quantity, part.first + i};
        if (cell) {
          columns_[slot] = {*cell, slot.first, slot.second};
        } else {
          unmapped_.emplace(slot, headers[i]);
        }
      }
    }
  }

  /// A mapped header may be absent if the path itself heads a column, as in what saltus writes from the same scene.
  void match_paths() {
    const std::map<Slot, Column> mapped = columns_;
    std::vector<std::string> strays;
    for (std::size_t i = 0; i < row_.cells.size(); ++i) {
      const std::string_view name = split_unit(row_.cells[i]).name;
      const std::optional<Components> part = taken_.contains(i) ? std::nullopt : paths_.find(name);
      if (part && part->count == 1) {
        const Slot slot{part->quantity, part->first};
        const auto [entry, is_new] = columns_.try_emplace(slot, Column{i, slot.first, slot.second});
        if (is_new || mapped.contains(slot)) continue;
        fail(fmt::format("columns {} and {} are both {}; remove one", entry->second.cell + 1, i + 1, path_of(slot)));
      }
      if (!taken_.contains(i) &&
          (paths_.resembles_path(name) || (!part && i < most_spell_checked && paths_.nearly_path(name))))
        strays.emplace_back(name);
    }
    for (const auto& [slot, name] : unmapped_) {
      if (columns_.contains(slot)) continue;
      fail(fmt::format("the column {} is missing, which [recording] columns gives for {}{}", in_quotes(name),
                       path_of(slot), suggestion(name, row_.cells)));
    }
    if (columns_.empty()) {
      const std::string& other = row_.cells[taken_.contains(0) ? std::min<std::size_t>(1, row_.cells.size() - 1) : 0];
      fail(fmt::format("no column is a path of the scene; map them with `columns` under [recording]. {} is unknown{}",
                       in_quotes(other), paths_.suggestion_for(other)));
    }
    if (strays.empty()) return;
    warn(fmt::format("the column {}{} is not a number of the scene, and is ignored{}", in_quotes(strays[0]),
                     strays.size() > 1 ? fmt::format(" (and {} more)", strays.size() - 1) : "",
                     paths_.suggestion_for(strays[0])));
  }

  void require(const std::string& path) {
    const std::optional<Components> part = paths_.find(path);
    for (std::size_t i = 0; part && i < part->count; ++i) {
      const Slot slot{part->quantity, part->first + i};
      if (columns_.contains(slot)) {
        columns_[slot].needed = true;
        continue;
      }
      fail(
          fmt::format("the column {} is missing, and a loss tracks {}; add it, map it with `columns` under "
                      "[recording], or track only what was recorded",
                      path_of(slot), path));
    }
    if (part) tracked_.insert(part->quantity);
  }

  /// A quantity that has only some of its columns. Where a loss tracks just those, that is intended.
  void note_gaps() {
    std::set<const Quantity*> quantities;
    for (const auto& [slot, column] : columns_) quantities.insert(slot.first);
    for (const Quantity* quantity : quantities) {
      Slot slot{quantity, 0};
      while (columns_.contains(slot)) ++slot.second;
      if (slot.second == element_count(quantity->shape_in_time)) continue;
      if (quantity->layout == Layout::quaternion) fail(fmt::format("the column {} is missing", path_of(slot)));
      if (!tracked_.contains(quantity) && quantity->role != Quantity::Role::parameter)
        warn(fmt::format("there is no column {}; the scene's value is used", path_of(slot)));
    }
  }

  /// Returns what is wrong with the unit, if anything.
  std::string scale_by_unit(Column& column, std::string_view expected) const {
    if (column.scale || is_blank_unit(units_[column.cell])) return "";
    const auto [scale, fault] = conversion(units_[column.cell], expected);
    if (fault.empty()) column.scale = scale;
    if (fault.empty() || (column.quantity != nullptr && column.quantity->layout == Layout::quaternion)) return "";
    return fmt::format("the column {} {}; correct it, or set `scale` under [recording]",
                       in_quotes(row_.cells[column.cell]), fault);
  }

  /// The scene's scale overrides the file's unit, and that of a component overrides that of its whole path.
  void set_scales(Header& header) {
    std::multimap<std::size_t, std::pair<Components, double>, std::greater<>> widest_first;
    for (const auto& [path, unit, written] : format_.scales) {
      if (path == "time" || path == format_.time) {
        header.time.scale = scale_of(unit, "s", *written);
      } else {
        const Components part = find_path(path, *written);
        widest_first.emplace(part.count, std::pair(part, scale_of(unit, unit_of(*part.quantity), *written)));
      }
    }
    for (const auto& [count, scaled] : widest_first) {
      const auto& [part, factor] = scaled;
      const auto end = columns_.lower_bound({part.quantity, part.first + count});
      for (auto it = columns_.lower_bound({part.quantity, part.first}); it != end; ++it) it->second.scale = factor;
    }
    header.time_fault = scale_by_unit(header.time, "s");
    for (auto& [slot, column] : columns_) {
      const std::string fault = scale_by_unit(column, unit_of(*column.quantity));
      if (!fault.empty()) fail(fault);
    }
  }

  const CsvTable& table_;
  const RecordingFormat& format_;
  const PathIndex& paths_;
  std::vector<std::string>& warnings_;
  std::vector<std::string> time_names_;
  std::set<std::string> wanted_;  ///< The loose forms of the headers that the format names.

  Row row_;
  std::vector<std::string> units_;  ///< For each cell.
  std::map<std::string, std::set<std::size_t>> cells_by_name_;
  std::set<std::size_t> taken_;  ///< Cells that the format names.
  std::map<Slot, Column> columns_;
  std::map<Slot, std::string> unmapped_;
  std::set<const Quantity*> tracked_;
};

}  // namespace

Header read_header(const CsvTable& table, CsvTable::Place& place, const RecordingFormat& format, const PathIndex& paths,
                   const std::vector<std::string>& needed, std::vector<std::string>& warnings) {
  return HeaderReader(table, format, paths, warnings).read(place, needed);
}

}  // namespace saltus::inline formats
