#include <fmt/format.h>

#include <algorithm>
#include <saltus/plugin/files.hpp>

#include "base/limits.hpp"
#include "formats/document/document.hpp"
#include "formats/document/labels.hpp"
#include "formats/document/toml.hpp"
#include "formats/number.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

namespace fs = std::filesystem;
using Kind = Node::Kind;
constexpr std::size_t npos = std::string_view::npos;

/// Where a text came from.
struct Source {
  std::string name;
  std::string folder;
  bool has_lines = true;

  std::string origin(std::size_t line) const { return has_lines && line > 0 ? fmt::format("{}:{}", name, line) : name; }
  [[noreturn]] void fail(std::size_t line, std::string_view message) const {
    throw InputError(fmt::format("{}: {}", origin(line), message));
  }
};

/// Just past the string or comment that starts at `at`.
std::size_t end_of_free_text(std::string_view text, std::size_t at) {
  if (text[at] == '#') return std::min(text.find('\n', at), text.size());
  const char quote = text[at];
  const std::string triple(3, quote);
  const bool multiline = text.substr(at).starts_with(triple);
  for (at += multiline ? 3 : 1; at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (multiline && text.substr(at).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, at), text.size());
    } else if (!multiline && (text[at] == quote || text[at] == '\n')) {
      return at + 1;
    }
  }
  return text.size();
}

/// Refuses what toml++ would recurse or allocate on without bound, and what it has no clear message for.
void screen(std::string_view text, const Source& source) {
  std::size_t depth = 0;
  std::size_t dots = 0;
  std::size_t values = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto fail = [&](std::string_view message) {
      source.fail(1 + static_cast<std::size_t>(std::count(text.begin(), text.begin() + at, '\n')), message);
    };
    const char c = text[at];
    if (c == '"' || c == '\'' || c == '#') {
      at = end_of_free_text(text, at);
      continue;
    }
    if (static_cast<unsigned char>(c) >= 0x80) {
      fail(
          fmt::format("{} has a character that TOML allows only inside quotes. Quote a name with accents, as in "
                      "[body.\"bille_\u00E9\"]; retype curly quotes, long dashes and no-break spaces",
                      in_quotes(text.substr(at, text.find('\n', at) - at))));
    }
    if (c == '[' || c == '{') ++depth;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if (c == '.') ++dots;
    if (c == ',' || c == '=' || c == '\n') dots = 0;
    if (c == ',' || c == '=' || c == '[' || (c == '.' && !is_digit(text[at > 0 ? at - 1 : 0]))) ++values;
    if (depth > deepest_nesting || dots > deepest_nesting) {
      fail(fmt::format("tables and lists are nested too deeply: the limit is {}", deepest_nesting));
    }
    if (values > most_scene_values) {
      fail(fmt::format("too many values: the limit is {}; put big arrays in .npy or .csv files", most_scene_values));
    }
    ++at;
  }
}

Node convert(const toml::node& from, const Source& source, std::size_t depth);

void convert_table(const toml::table& table, const Source& source, std::size_t depth, Node& node) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, value] : table) entries.emplace_back(&key, &value);
  std::sort(entries.begin(), entries.end(),
            [](const auto& a, const auto& b) { return a.first->source().begin < b.first->source().begin; });
  node.kind = Kind::table;
  for (const auto& [key, value] : entries) {
    node.keys.emplace_back(key->str());
    node.items.push_back(convert(*value, source, depth + 1));
  }
}

Node convert(const toml::node& from, const Source& source, std::size_t depth) {
  const std::size_t line = from.source().begin.line;
  if (depth > deepest_nesting) {
    source.fail(line, fmt::format("tables and lists are nested too deeply: the limit is {}", deepest_nesting));
  }
  Node node;
  node.origin = source.origin(depth == 0 ? 0 : line);
  if (const auto* table = from.as_table()) {
    convert_table(*table, source, depth, node);
  } else if (const auto* list = from.as_array()) {
    node.kind = Kind::list;
    node.items.reserve(list->size());
    for (const toml::node& item : *list) node.items.push_back(convert(item, source, depth + 1));
  } else if (const auto* text = from.as_string()) {
    node.kind = Kind::text;
    node.text = text->get();
  } else if (const auto* integer = from.as_integer()) {
    node.kind = Kind::integer;
    node.number = static_cast<double>(integer->get());
  } else if (const auto* real = from.as_floating_point()) {
    node.kind = Kind::real;
    node.number = real->get();
  } else if (const auto* boolean = from.as_boolean()) {
    node.kind = Kind::boolean;
    node.number = boolean->get() ? 1 : 0;
  } else {
    source.fail(line, "a date or a time of day has no meaning here; give seconds as a number, or put text in quotes");
  }
  if (node.kind == Kind::text || node.kind == Kind::table) node.folder = source.folder;
  return node;
}

std::string_view line_of(std::string_view text, std::size_t line) {
  for (; line > 1 && text.find('\n') != npos; --line) text.remove_prefix(text.find('\n') + 1);
  return trimmed(text.substr(0, text.find('\n')));
}

Node parse(std::string_view text, const Source& source) {
  if (text.size() > largest_scene) {
    source.fail(0, fmt::format("the text is too long: the limit is {} MiB", largest_scene >> 20U));
  }
  screen(text, source);
  try {
    return convert(toml::parse(text), source, 0);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    source.fail(line, fmt::format("{} is not valid TOML. {}", in_quotes(line_of(text, line)), error.description()));
  }
}

Node parse_root(std::string_view text, const Source& source) {
  Node root = parse(text, source);
  for (std::size_t i = 0; i < root.keys.size(); ++i) {
    label_paths(root.items[i], root.keys[i], is_named_group(root.keys[i]));
  }
  return root;
}

/// Absolute, so that a scene outlives a change of the working directory.
std::string absolute_folder(const fs::path& folder) {
  std::error_code failure;
  return (folder.empty() ? fs::current_path(failure) : fs::absolute(folder, failure)).string();
}

void choose_folders(Node& node, const std::string& scene_folder) {
  std::error_code ignored;
  if (node.kind == Kind::text && !fs::exists(node.text, ignored) &&
      fs::exists(fs::path(scene_folder) / node.text, ignored)) {
    node.folder = scene_folder;
  }
  for (Node& item : node.items) choose_folders(item, scene_folder);
}

}  // namespace

Node read_document(const fs::path& file) {
  return parse_root(read_text(file, largest_scene), {file.string(), absolute_folder(file.parent_path())});
}

Node parse_document(std::string_view toml) {
  return parse_root(decode_text(std::string(toml), "scene"), {"scene", absolute_folder({})});
}

Node parse_value(std::string_view text, const fs::path& scene_folder) {
  const Source source{"--set", absolute_folder({}), false};
  text = trimmed(text);
  Node value;
  try {
    Node table = parse(fmt::format("value = {}", text), source);
    if (table.items.size() != 1) source.fail(0, in_quotes(text) + " is more than one value");
    value = std::move(table.items[0]);
  } catch (const InputError&) {
    if (text.find_first_of("[{\"'") == 0) throw;
  }
  // TOML would take the rest of a bare word, such as the file 1#2.csv, for a comment.
  if (!value || (text.find_first_of("[{\"'") != 0 && text.find('#') != npos)) {
    const bool plain = text.find_first_not_of("0123456789+-.eE") == npos;  // TOML lacks .5 and 5.
    const std::optional<double> number = plain ? parse_number(text, DecimalMark::point) : std::nullopt;
    value = {.kind = number ? Kind::real : Kind::text,
             .number = number.value_or(0.0),
             .text = std::string(number ? "" : text),
             .origin = source.name,
             .folder = source.folder};
  }
  choose_folders(value, absolute_folder(scene_folder));
  return value;
}

}  // namespace saltus::inline formats
