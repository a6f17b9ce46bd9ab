#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/write_file.hpp"
#include "formats/document/document.hpp"
#include "formats/npy.hpp"

namespace saltus::inline formats {
namespace {

namespace fs = std::filesystem;
using Kind = Node::Kind;

constexpr std::size_t most_numbers_in_text = 256;
constexpr std::size_t longest_line = 100;
constexpr std::string_view bare_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

std::string toml_key(const std::string& key) {
  return !key.empty() && key.find_first_not_of(bare_letters) == std::string::npos ? key : toml_string(key);
}

std::string toml_real(double number) {
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

/// On one line, or a row on each if that would be long.
std::string toml_list(const std::vector<std::string>& items) {
  std::string line = fmt::format("[{}]", fmt::join(items, ", "));
  if (line.size() <= longest_line || items[0].find_first_of("[{") != 0) return line;
  return fmt::format("[\n  {},\n]", fmt::join(items, ",\n  "));
}

std::string toml_numbers(const Array& array, std::size_t axis, std::size_t& next) {
  if (axis == array.shape.size()) return toml_real(array[next++]);
  std::vector<std::string> items(array.shape[axis]);
  for (std::string& item : items) item = toml_numbers(array, axis + 1, next);
  return toml_list(items);
}

/// toml++ would sort the keys, and a saved scene keeps the user's order.
class Writer {
 public:
  explicit Writer(const fs::path& file) : stem_(file.stem().string()) {
    std::error_code ignored;
    folder_ = fs::weakly_canonical(fs::absolute(file, ignored).parent_path(), ignored);
  }

  /// `header` is empty for the root. Down to two levels, tables get headers of their own.
  std::string section(const Node& table, const std::string& header, int depth) {
    std::string values;
    std::string sections;
    for (std::size_t i = 0; i < table.keys.size(); ++i) {
      const Node& item = table.items[i];
      const std::string key = toml_key(table.keys[i]);
      if (item.kind == Kind::table && depth < 2) {
        sections += section(item, header.empty() ? key : header + "." + key, depth + 1);
      } else if (item) {
        values += key + " = " + value(item) + "\n";
      }
    }
    const bool implied = header.empty() || (values.empty() && !sections.empty());
    return (implied ? "" : "\n[" + header + "]\n") + values + sections;
  }

 private:
  std::string value(const Node& node) {
    std::vector<std::string> items;
    for (std::size_t i = 0; i < node.items.size(); ++i) {
      if (node.items[i])
        items.push_back((node.keys.empty() ? "" : toml_key(node.keys[i]) + " = ") + value(node.items[i]));
    }
    switch (node.kind) {
      case Kind::boolean:
        return node.number != 0 ? "true" : "false";
      case Kind::integer:
        return std::abs(node.number) < 9e18 ? fmt::format("{:.0f}", node.number) : toml_real(node.number);
      case Kind::text:
        return toml_string(relocated(node));
      case Kind::list:
        return toml_list(items);
      case Kind::table:
        return fmt::format("{{ {} }}", fmt::join(items, ", "));
      case Kind::array:
        return numbers(node);
      default:
        return toml_real(node.number);
    }
  }

  std::string numbers(const Node& node) {
    std::size_t next = 0;
    if (node.array->size() <= most_numbers_in_text) return toml_numbers(*node.array, 0, next);
    std::string label = node.path.substr(0, 100);
    std::replace_if(
        label.begin(), label.end(), [](char c) { return c != '.' && bare_letters.find(c) == std::string::npos; }, '_');
    std::string name = fmt::format("{}.{}.npy", stem_, label);
    for (int count = 2; !written_.insert(name).second; ++count) name = fmt::format("{}.{}.{}.npy", stem_, label, count);
    write_file(folder_ / name, to_npy(*node.array));
    return toml_string(name);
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

std::string toml_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    const auto byte = static_cast<unsigned char>(c);
    out += byte < 0x20 || byte == 0x7F ? fmt::format("\\u{:04X}", byte) : std::string(1, c);
  }
  return out + '"';
}

void write_document(const Node& root, const fs::path& file) {
  const std::string text = Writer(file).section(root, "", 0);
  write_file(file, std::string_view(text).substr(text.starts_with('\n') ? 1 : 0));
}

}  // namespace saltus::inline formats
