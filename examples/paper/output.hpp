// Tables go to the terminal, and with the plots into a report if there is one.
#pragma once

#include <optional>
#include <saltus/report.hpp>
#include <string>
#include <vector>

namespace paper {

using Row = std::vector<std::string>;

struct Output {
  std::optional<saltus::Report> report;

  void table(const std::string& title, const Row& header, const std::vector<Row>& rows);
  void note(const std::string& text);
};

}  // namespace paper
