#include "output.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace paper {

void Output::table(const std::string& title, const Row& header, const std::vector<Row>& rows) {
  std::vector<Row> lines{header};
  lines.insert(lines.end(), rows.begin(), rows.end());
  std::vector<std::size_t> widths(header.size());
  for (const Row& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  fmt::print("\n{}\n", title);
  for (const Row& line : lines) {
    fmt::print("  {:<{}}", line[0], widths[0]);
    for (std::size_t i = 1; i < line.size(); ++i) fmt::print("  {:>{}}", line[i], widths[i]);
    fmt::print("\n");
  }
  if (report) report->add_table(title, header, rows);
}

void Output::note(const std::string& text) {
  fmt::print("\n{}\n", text);
  if (report) report->add_note(text);
}

}  // namespace paper
