#include "program/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <sstream>

namespace saltus::cli {
namespace {

constexpr std::size_t line_width = 100;

struct StatusLine {
  std::mutex mutex;
  bool shown = false;
  double shown_at = 0;

  void clear() {
    if (shown) std::fputs("\r\033[K", stderr);
    shown = false;
  }
} status_line;

std::string printable(std::string text) {
  for (char& letter : text) {
    if ((letter >= 0 && letter < ' ' && letter != '\n' && letter != '\t')) letter = '?';
  }
  return text;
}

/// In characters, of which UTF-8 gives some several bytes.
std::size_t width_of(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

bool is_number_or_blank(const std::string& text) {
  char* rest = nullptr;
  std::strtod(text.c_str(), &rest);
  return *rest == '\0' || text == "-";
}

}  // namespace

std::string align(const std::vector<std::string>& header, const Rows& rows) {
  Rows lines = rows;
  if (!header.empty()) lines.insert(lines.begin(), header);
  std::vector<std::size_t> widths;
  for (const auto& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t k = 0; k < line.size(); ++k) widths[k] = std::max(widths[k], width_of(line[k]));
  }
  std::vector<bool> numeric(widths.size(), !header.empty());
  for (const auto& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k) numeric[k] = numeric[k] && is_number_or_blank(row[k]);
  }
  std::string text;
  for (const auto& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k) {
      const std::string padding(widths[k] - width_of(line[k]), ' ');
      text += (numeric[k] ? padding + line[k] : line[k] + padding) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string wrap(const std::string& text) {
  std::string wrapped;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    // An indented line is a command to copy.
    while (line.size() > line_width && !line.starts_with(' ')) {
      const std::size_t space = line.rfind(' ', line_width);
      if (space == std::string::npos) break;
      wrapped += line.substr(0, space) + '\n';
      line.erase(0, space + 1);
    }
    wrapped += line + '\n';
  }
  return wrapped;
}

void print_text(const std::string& text) {
  const std::lock_guard lock(status_line.mutex);
  status_line.clear();
  if (std::fputs(printable(text).c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw JobError(std::string("cannot write to standard output: ") + std::strerror(errno));
  }
}

void print_message(const std::string& text) {
  const std::lock_guard lock(status_line.mutex);
  status_line.clear();
  std::fputs((printable(text) + '\n').c_str(), stderr);
}

void show_status(const std::string& text) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (!on_terminal) return;
  const std::lock_guard lock(status_line.mutex);
  if (status_line.shown && Session::now() - status_line.shown_at < 0.1) return;
  winsize size{};
  const bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
  std::fprintf(stderr, "\r%s\033[K", printable(text).substr(0, sized ? size.ws_col - 1 : 79).c_str());
  status_line.shown = true;
  status_line.shown_at = Session::now();
}

}  // namespace saltus::cli
