#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "base/limits.hpp"
#include "formats/document/document.hpp"
#include "formats/document/labels.hpp"
#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

using Kind = Node::Kind;
using Words = std::vector<std::string>;

/// Splits at dots, but not at those inside quotes: optimize.bounds."ball.velocity".
Words words_of(std::string_view path) {
  Words words(1);
  bool quoted = false;
  for (const char c : path) {
    if (c == '"' && (quoted || words.back().empty())) {
      quoted = !quoted;
    } else if (c == '.' && !quoted) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  return words;
}

Node* find_key(Node& table, std::string_view key) {
  const auto found = std::find(table.keys.begin(), table.keys.end(), key);
  return found == table.keys.end() ? nullptr : &table.items[static_cast<std::size_t>(found - table.keys.begin())];
}

/// Puts the name of its group before a path that starts with a name.
void spell_out(Node& root, Words& words, const Node& value) {
  const std::string name = words[0];
  if (is_reserved(name)) return;
  if (Node* group = find_key(root, name); is_named_group(name) && group && words.size() > 1) {
    if (find_key(*group, words[1]) != nullptr) return;
  }
  Words known(reserved_names.begin(), reserved_names.end());
  for (std::size_t i = 0; i < root.keys.size(); ++i) {
    if (!is_named_group(root.keys[i])) continue;
    if (find_key(root.items[i], name) != nullptr) {
      words.insert(words.begin(), root.keys[i]);
      return;
    }
    known.insert(known.begin(), root.items[i].keys.begin(), root.items[i].keys.end());
  }
  if (is_named_group(name)) return;
  value.fail(fmt::format("the scene has nothing named {}{}", in_quotes(name), suggestion(name, known)));
}

/// The place that the first words name inside `node`, created if need be. Takes those words off.
Node& descend(Node& node, std::span<const std::string>& words, const Node& value) {
  const std::string& word = words[0];
  if (node.kind == Kind::list && parse_index(word) < node.items.size()) {
    words = words.subspan(1);
    return node.items[parse_index(word)];
  }
  if (node.kind == Kind::list) {
    value.fail(fmt::format("{} is a list of {}, counted from 0, and has no item {}", node.path, node.items.size(),
                           in_quotes(word)));
  }
  if (node.kind != Kind::table) value.fail(fmt::format("{} has no key {}: it is no table", node.path, in_quotes(word)));
  // A key may itself be a path, as in `bounds`.
  for (std::size_t count = words.size(); count > 0; --count) {
    if (Node* found = find_key(node, fmt::format("{}", fmt::join(words.first(count), ".")))) {
      words = words.subspan(count);
      return *found;
    }
  }
  words = words.subspan(1);
  node.keys.push_back(word);
  return node.items.emplace_back(Node{.kind = Kind::table, .origin = value.origin, .folder = node.folder});
}

void erase_key(Node& table, std::string_view key) {
  const Node* found = find_key(table, key);
  if (found == nullptr) return;
  const auto index = found - table.items.data();
  table.keys.erase(table.keys.begin() + index);
  table.items.erase(table.items.begin() + index);
}

}  // namespace

void put(Node& root, std::string_view path, Node value) {
  value.path = path;
  Words words = words_of(path);
  if (words.size() > deepest_nesting || std::find(words.begin(), words.end(), "") != words.end()) {
    value.fail("this is not a path; write NAME.KEY, as in ball.mass");
  }
  if (!root) root.kind = Kind::table;
  spell_out(root, words, value);
  // These two say the same, so setting one replaces the other.
  if (Node* world = find_key(root, "world"); world != nullptr && (path == "world.step" || path == "world.steps"))
    erase_key(*world, path == "world.step" ? "steps" : "step");

  Node* place = &root;
  bool is_group = false;
  for (std::span<const std::string> rest = words; !rest.empty();) {
    const std::string word = rest[0];
    Node& child = descend(*place, rest, value);
    if (child.path.empty()) child.path = place == &root || is_group ? word : place->path + "." + word;
    is_group = place == &root && is_named_group(word);
    place = &child;
  }
  label_paths(value, place->path, is_group);
  *place = std::move(value);
}

}  // namespace saltus::inline formats
