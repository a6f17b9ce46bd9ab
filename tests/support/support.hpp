// What many tests share.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <saltus/array.hpp>
#include <string>
#include <vector>

namespace saltus::test {

/// A file of the checkout, and one of the build tree.
std::filesystem::path source_file(const std::string& relative);
std::filesystem::path build_file(const std::string& relative);

/// The largest difference, over the largest expected magnitude (or over 1 if all are zero). Infinite if the sizes
/// differ or a number is NaN.
double relative_error(const Array& got, const Array& expected);

/// The message of the saltus::Error that `action` throws; empty if it throws none.
std::string error_of(const std::function<void()>& action);
bool contains(const std::string& text, const std::string& part);
bool any_contains(const std::vector<std::string>& texts, const std::string& part);
std::string contents_of(const std::filesystem::path& file);

/// A new empty folder, removed with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  /// Returns the file's path.
  std::filesystem::path write(const std::string& name, const std::string& contents) const;

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status = 0;
  std::string out, err;
};

/// Runs a program, given as its words, in a folder. No shell interprets them.
Outcome run_command(const std::vector<std::string>& words, const std::filesystem::path& folder = ".");
/// Runs the built `saltus` program.
Outcome run_saltus(std::vector<std::string> arguments, const std::filesystem::path& folder = ".");

}  // namespace saltus::test
