#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "base/write_file.hpp"
#include "formats/document/document.hpp"
#include "formats/document/toml.hpp"
#include "formats/npy.hpp"

namespace saltus::inline formats {
namespace {

namespace fs = std::filesystem;
using Kind = Node::Kind;

constexpr std::size_t most_numbers_in_text = 256;
constexpr std::string_view bare_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

std::string formatted(const toml::node& node) {
  std::ostringstream out;
  out << toml::toml_formatter(node,
                              toml::format_flags::allow_unicode_strings | toml::format_flags::indent_array_elements);
  return std::move(out).str();
}

std::string header_of(const std::vector<std::string>& path) {
  toml::table root;
  toml::table* inner = &root;
  for (const std::string& key : path) inner = inner->emplace<toml::table>(key).first->second.as_table();
  return formatted(root);
}

void append_numbers(const Array& array, std::size_t axis, std::size_t& next, toml::array& list) {
  if (axis == array.shape.size()) return list.push_back(array[next++]);
  toml::array items;
  for (std::size_t i = 0; i < array.shape[axis]; ++i) append_numbers(array, axis + 1, next, items);
  list.push_back(std::move(items));
}

/// toml++ sorts a table's keys, so it is given one entry at a time: a saved scene keeps the user's order.
class Writer {
 public:
  explicit Writer(const fs::path& file) : stem_(file.stem().string()) {
    std::error_code ignored;
    folder_ = fs::weakly_canonical(fs::absolute(file, ignored).parent_path(), ignored);
  }

  /// `path` is empty for the root.
  std::string section(const Node& table, const std::vector<std::string>& path) {
    std::string values;
    std::string sections;
    for (std::size_t i = 0; i < table.keys.size(); ++i) {
      if (table.items[i].kind == Kind::table) {
        std::vector<std::string> inner = path;
        inner.push_back(table.keys[i]);
        sections += section(table.items[i], inner);
      } else if (table.items[i]) {
        toml::table entry;
        insert(table.keys[i], table.items[i], entry);
        values += formatted(entry) + '\n';
      }
    }
    const bool implied = path.empty() || (values.empty() && !sections.empty());
    return (implied ? "" : '\n' + header_of(path) + '\n') + values + sections;
  }

 private:
  void insert(const std::string& key, const Node& node, toml::table& table) {
    toml::array one;
    append(node, one);
    if (!one.empty()) table.insert(key, std::move(one[0]));
  }

  void append(const Node& node, toml::array& list) {
    if (node.kind == Kind::boolean) {
      list.push_back(node.number != 0);
    } else if (node.kind == Kind::integer && std::abs(node.number) < 9e18) {
      list.push_back(static_cast<std::int64_t>(node.number));
    } else if (node.kind == Kind::text) {
      list.push_back(relocated(node));
    } else if (node.kind == Kind::list) {
      toml::array items;
      for (const Node& item : node.items) append(item, items);
      list.push_back(std::move(items));
    } else if (node.kind == Kind::table) {
      toml::table table;
      table.is_inline(true);
      for (std::size_t i = 0; i < node.keys.size(); ++i) insert(node.keys[i], node.items[i], table);
      list.push_back(std::move(table));
    } else if (node.kind == Kind::array && node.array->size() > most_numbers_in_text) {
      list.push_back(write_beside(node));
    } else if (node.kind == Kind::array) {
      std::size_t next = 0;
      append_numbers(*node.array, 0, next, list);
    } else if (node) {
      list.push_back(node.number);
    }
  }

  /// Returns the name of the .npy file.
  std::string write_beside(const Node& node) {
    std::string label = node.path.substr(0, 100);
    std::replace_if(
        label.begin(), label.end(), [](char c) { return c != '.' && bare_letters.find(c) == std::string::npos; }, '_');
    std::string name = fmt::format("{}.{}.npy", stem_, label);
    for (int count = 2; !written_.insert(name).second; ++count) name = fmt::format("{}.{}.{}.npy", stem_, label, count);
    write_file(folder_ / name, to_npy(*node.array));
    return name;
  }

  /// A text that names a file, as seen from the new folder. Any other text stays.
  std::string relocated(const Node& node) const {
    std::error_code failure;
    const fs::path file = file_named(node);
    if (node.text.find_first_of("./\\") == std::string::npos || !fs::is_regular_file(file, failure)) return node.text;
    const fs::path whole = fs::weakly_canonical(fs::absolute(file, failure).parent_path(), failure) / file.filename();
    // A file nearby is likely to be moved with the scene, and one far away is not.
    const fs::path relative = whole.lexically_relative(folder_);
    const auto ups = std::count(relative.begin(), relative.end(), "..");
    const bool nearby = !relative.empty() && ups < std::distance(folder_.begin(), folder_.end()) - 1;
    return (nearby ? relative : whole).string();
  }

  fs::path folder_;
  std::string stem_;
  std::set<std::string> written_;
};

}  // namespace

std::string toml_string(std::string_view text) { return formatted(toml::value<std::string>(text)); }

void write_document(const Node& root, const fs::path& file) {
  const std::string text = Writer(file).section(root, {});
  write_file(file, std::string_view(text).substr(text.starts_with('\n') ? 1 : 0));
}

}  // namespace saltus::inline formats
