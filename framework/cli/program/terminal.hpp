// Text for a person. Control characters in it, which could only have come from a file, are shown as '?'.
#pragma once

#include <string>

#include "command.hpp"

namespace saltus::cli {

/// Columns that line up. Those that hold only numbers are set to the right.
std::string align(const std::vector<std::string>& header, const Rows& rows);
/// Broken into lines at spaces.
std::string wrap(const std::string& text);

/// To standard output. Throws JobError if it cannot be written.
void print_text(const std::string& text);
/// A line on standard error, in place of the status line.
void print_message(const std::string& text);
/// Replaces the status line, ten times a second at most, if standard error is a terminal.
void show_status(const std::string& text);

}  // namespace saltus::cli
