// Tables as spreadsheets and loggers save them.
#pragma once

#include <filesystem>
#include <saltus/array.hpp>
#include <saltus/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace saltus::inline formats {

/// A file of numbers alone, perhaps under a title or a header: one row for each line. A single row or a single
/// column gives a vector. A unit in the header must convert to `unit`, if that is given. Throws InputError.
SALTUS_API Array read_csv_array(const std::filesystem::path& file, std::string_view unit = {});
/// The same from decoded text; `name` is for messages.
SALTUS_API Array parse_csv_array(std::string_view text, const std::string& name, std::string_view unit = {});

/// Text as one cell: quoted where needed, and never read as a formula by a spreadsheet.
SALTUS_API std::string csv_cell(std::string_view text);

/// A header line, if there are headers, then one line for each row of `rows`, whose first axis counts them.
/// Numbers round-trip, and NaN is an empty cell.
SALTUS_API std::string to_csv(const std::vector<std::string>& headers, const Array& rows);

}  // namespace saltus::inline formats
