#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <saltus/plugin/node.hpp>

#include "formats/csv.hpp"
#include "formats/document/array_in.hpp"
#include "formats/document/document.hpp"
#include "formats/document/range_fault.hpp"
#include "formats/image.hpp"
#include "formats/npy.hpp"
#include "formats/number.hpp"
#include "formats/text.hpp"

namespace saltus {
namespace {

namespace fs = std::filesystem;
using Kind = Node::Kind;

/// A missing node that knows where it would stand. They are kept for good, so that references to them stay valid.
const Node& missing_child(const Node& parent, std::string_view key) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, Node> nodes;
  const std::string path = parent.path.empty() ? std::string(key) : fmt::format("{}.{}", parent.path, key);
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = nodes.try_emplace({parent.origin, path});
  if (is_new) {
    entry->second.origin = parent.origin;
    entry->second.path = path;
  }
  return entry->second;
}

std::string description(const Node& node) {
  switch (node.kind) {
    case Kind::boolean:
      return node.number != 0 ? "true" : "false";
    case Kind::integer:
    case Kind::real:
      return fmt::format("the number {}", node.number);
    case Kind::text:
      return "the text " + in_quotes(node.text);
    case Kind::table:
      return "a table";
    default:
      return "a list";
  }
}

[[noreturn]] void fail_kind(const Node& node, std::string_view wanted) {
  if (!node) node.fail(fmt::format("is missing; give {}", wanted));
  const bool quoted_number = node.kind == Kind::text && looks_numeric(node.text);
  node.fail(fmt::format("must be {}, not {}{}", wanted, description(node),
                        quoted_number ? "; write a number without quotes, and with a decimal point" : ""));
}

bool is_number(const Node& node) {
  return node.kind == Kind::integer || node.kind == Kind::real ||
         (node.kind == Kind::array && node.array->shape.empty());
}

double number_of(const Node& node) { return node.kind == Kind::array ? node.array->data[0] : node.number; }

/// Appends the numbers of nested lists, which must have the shape that their first items show.
void gather(const Node& node, std::size_t axis, Array& out) {
  if (axis == out.shape.size()) {
    out.data.push_back(node.as_number());
    return;
  }
  if (node.kind != Kind::list) fail_kind(node, fmt::format("a list of {}, like the first row", out.shape[axis]));
  if (node.items.size() != out.shape[axis]) {
    node.fail(fmt::format("has {} items, but the first row has {}", node.items.size(), out.shape[axis]));
  }
  for (const Node& item : node.items) gather(item, axis + 1, out);
}

Array read_array_file(const Node& node, std::string_view unit) {
  const std::string ending = lower_case(fs::path(node.text).extension().string());
  const bool is_table = ending == ".csv" || ending == ".tsv" || ending == ".txt";
  if (!is_table && ending != ".npy" && !node.names_image()) {
    fail_kind(node, "numbers, or the name of a .npy, .csv, .png or .jpg file");
  }
  const fs::path file = node.as_file();
  try {
    if (is_table) return read_csv_array(file, unit);
    return ending == ".npy" ? read_npy(file) : read_image(file);
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

}  // namespace

const Node& Node::operator[](std::string_view key) const {
  const auto found = std::find(keys.begin(), keys.end(), key);
  return found == keys.end() ? missing_child(*this, key) : items[static_cast<std::size_t>(found - keys.begin())];
}

bool Node::as_bool() const {
  if (kind != Kind::boolean) fail_kind(*this, "true or false");
  return number != 0;
}

double Node::as_number(const Range& range) const {
  if (!is_number(*this)) fail_kind(*this, "a number");
  const double x = number_of(*this);
  if (const std::string fault = range_fault(x, range); !fault.empty()) fail(fault);
  return x;
}

long Node::as_integer(long lowest, long highest) const {
  const auto wanted = [&] { return fmt::format("a whole number from {} to {}", lowest, highest); };
  if (!is_number(*this)) fail_kind(*this, wanted());
  const long double x = number_of(*this);  // Wide enough to compare with any long exactly.
  if (x != std::floor(x) || x < static_cast<long double>(lowest) || x > static_cast<long double>(highest)) {
    fail(fmt::format("must be {}, not {}", wanted(), number_of(*this)));
  }
  return static_cast<long>(x);
}

const std::string& Node::as_text() const {
  if (kind != Kind::text) fail_kind(*this, "text in quotes");
  return text;
}

const std::string& Node::as_choice(std::initializer_list<std::string_view> choices) const {
  if (kind != Kind::text)
    fail_kind(*this, fmt::format("one of \"{}\"", fmt::join(choices.begin(), choices.end(), "\", \"")));
  if (std::find(choices.begin(), choices.end(), text) == choices.end()) {
    fail(in_quotes(text) + " is unknown" + suggestion(text, std::vector<std::string>(choices.begin(), choices.end())));
  }
  return text;
}

const std::vector<Node>& Node::as_list() const {
  if (kind != Kind::list) fail_kind(*this, "a list in [ ]");
  return items;
}

fs::path Node::as_file() const {
  if (kind != Kind::text || text.empty() || text.find('\0') != std::string::npos) fail_kind(*this, "a file's name");
  fs::path file = file_named(*this);
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) fail(in_quotes(text) + " is a folder; name a file");
  if (!fs::exists(file, ignored)) fail(fmt::format("there is no file {}", file.string()));
  return file;
}

fs::path formats::file_named(const Node& text) {
  std::string name = text.text;
  std::error_code ignored;
  if (!fs::exists(fs::path(text.folder) / name, ignored)) std::replace(name.begin(), name.end(), '\\', '/');
  return fs::path(text.folder) / name;
}

Array Node::as_array() const { return array_in(*this, {}); }

Array formats::array_in(const Node& node, std::string_view unit) {
  if (node.kind == Kind::integer || node.kind == Kind::real) return node.as_number();
  if (node.kind == Kind::list) {
    Array numbers(Extents{}, {});
    for (const Node* first = &node; first->kind == Kind::list; first = first->items.data()) {
      numbers.shape.push_back(first->items.size());
      if (first->items.empty()) break;
    }
    gather(node, 0, numbers);
    return numbers;
  }
  if (node.kind != Kind::array && node.kind != Kind::text) fail_kind(node, "a number or a list of numbers");
  Array numbers = node.kind == Kind::array ? *node.array : read_array_file(node, unit);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (std::isfinite(numbers[i])) continue;
    node.fail(fmt::format("all numbers must be finite, but number {}{} is {}", i,
                          node.kind == Kind::text ? " of " + node.text : "", numbers[i]));
  }
  return numbers;
}

bool Node::names_image() const { return kind == Kind::text && is_image_name(text); }

void Node::allow_only(const std::vector<std::string>& known) const {
  if (kind != Kind::table) fail_kind(*this, "a table");
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (std::find(known.begin(), known.end(), keys[i]) != known.end()) continue;
    items[i].fail(fmt::format("the key {} is unknown{}", in_quotes(keys[i]),
                              known.empty() ? "; this table takes no keys" : suggestion(keys[i], known)));
  }
}

void Node::fail(std::string_view message) const {
  throw InputError(
      fmt::format("{}{}{}{}{}", origin, origin.empty() ? "" : ": ", path, path.empty() ? "" : ": ", message));
}

}  // namespace saltus
