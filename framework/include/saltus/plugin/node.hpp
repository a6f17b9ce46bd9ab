// A piece of a scene as written, for settings that are not numbers to differentiate: lists, names, files.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <saltus/array.hpp>
#include <saltus/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace saltus {

/// Each as_...() throws an InputError that names the file, the line and the key if the value is of another kind.
struct SALTUS_API Node {
  enum class Kind { missing, boolean, integer, real, text, list, table, array };

  Kind kind = Kind::missing;
  double number = 0;  ///< Of a boolean, an integer or a real.
  std::string text;
  std::vector<Node> items;             ///< Of a list, or a table's values in the order written.
  std::vector<std::string> keys;       ///< Of a table.
  std::shared_ptr<const Array> array;  ///< Numbers that a program has set.

  std::string path;    ///< As users write it: `ball.mass`.
  std::string origin;  ///< `scene.toml:12`, or `--set`.
  std::string folder;  ///< What a file name in it is relative to.

  explicit operator bool() const { return kind != Kind::missing; }
  /// A table's value for `key`; a missing node if it has none.
  const Node& operator[](std::string_view key) const;

  bool as_bool() const;
  double as_number(const Range& range = {}) const;  ///< Finite, and in the range.
  long as_integer(long lowest, long highest) const;
  const std::string& as_text() const;
  const std::string& as_choice(std::initializer_list<std::string_view> choices) const;
  const std::vector<Node>& as_list() const;
  std::filesystem::path as_file() const;  ///< A file that exists.
  /// A number, nested lists of numbers, or a `.npy`, `.csv` or image file. All finite.
  Array as_array() const;
  bool names_image() const;

  /// Requires a table, and refuses any other key, suggesting the nearest of these.
  void allow_only(const std::vector<std::string>& known) const;
  /// Throws "origin: path: message". Say what to do.
  [[noreturn]] void fail(std::string_view message) const;
};

/// "; did you mean 'velocity'?" for the nearest known word, or a list of them if none is near.
SALTUS_API std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace saltus
