// One CSV file as a recording.
#pragma once

#include <filesystem>
#include <saltus/plugin/node.hpp>
#include <saltus/recording.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace saltus::inline formats {

/// The whole file, without windows, with its time counted from its first row. Columns are matched to `quantities`.
/// It is an error if a number of one of the `needed` paths has no column.
SALTUS_API Recording read_recording(const std::filesystem::path& file, const Node& recording_table,
                                    const std::vector<Quantity>& quantities,
                                    const std::vector<std::string>& needed = {});
/// The same from decoded text; `name` is for messages.
SALTUS_API Recording parse_recording(std::string_view text, const std::string& name, const Node& recording_table,
                                     const std::vector<Quantity>& quantities,
                                     const std::vector<std::string>& needed = {});

}  // namespace saltus::inline formats
