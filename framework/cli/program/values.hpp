// The values of options, from their text. Each throws an InputError that names the option.
#pragma once

#include <saltus/simulate.hpp>
#include <string>
#include <vector>

namespace saltus::cli {

double read_number(const std::string& option, const std::string& text, const Range& range);
long read_integer(const std::string& option, const std::string& text, const Range& range);
/// Bytes, from "300MB" or "1.5 GiB".
std::size_t read_memory(const std::string& text);
Mode read_mode(const std::string& text);
/// The distinct paths of "P,Q", appended to `paths`.
void read_paths(const std::string& text, std::vector<std::string>& paths);

}  // namespace saltus::cli
