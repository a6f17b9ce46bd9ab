#include "formats/recording/paths.hpp"

#include <algorithm>
#include <saltus/plugin/node.hpp>

#include "formats/text.hpp"

namespace saltus::inline formats {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::size_t index_of(std::string_view word, std::size_t length, bool last_axis, Layout layout) {
  if (word.size() != 1 || is_digit(word[0])) return parse_index(word);
  if (!last_axis) return npos;
  if (layout == Layout::quaternion) return std::string_view("wxyz").find(word);
  return length <= 3 ? std::string_view("xyz").find(word) : npos;
}

/// Narrows a whole quantity by words such as `.4.x` or `.4:9`.
std::optional<Components> narrow(const Quantity& quantity, std::string_view words) {
  const Extents& shape = quantity.shape_in_time;
  Components part{&quantity, 0, element_count(shape)};
  if (part.count == 0) return std::nullopt;
  for (std::size_t axis = 0; !words.empty(); ++axis) {
    if (axis == shape.size()) return std::nullopt;
    const std::string_view word = words.substr(1, words.find('.', 1) - 1);
    words.remove_prefix(1 + word.size());
    const std::size_t colon = word.find(':');
    const std::size_t from = index_of(word.substr(0, colon), shape[axis], axis + 1 == shape.size(), quantity.layout);
    const std::size_t to = colon == npos ? from + 1 : parse_index(word.substr(colon + 1));
    if (from >= to || to > shape[axis] || (colon != npos && !words.empty())) return std::nullopt;
    const std::size_t stride = part.count / shape[axis];
    part.first += from * stride;
    part.count = (to - from) * stride;
  }
  return part;
}

std::string first_word(std::string_view path) { return lower_case(path.substr(0, path.find('.'))); }

}  // namespace

std::string loose_form(std::string_view header) {
  std::string form;
  for (const char c : lower_case(trimmed(header))) {
    if (std::string_view(" \t\r\n._[]()").find(c) == npos) {
      form += c;
    } else if (!form.empty() && form.back() != '.') {
      form += '.';
    }
  }
  if (form.ends_with('.')) form.pop_back();
  return form;
}

PathIndex::PathIndex(const std::vector<Quantity>& quantities) {
  for (const Quantity& quantity : quantities) {
    exact_.emplace(quantity.path, &quantity);
    const auto [entry, is_new] = loose_.emplace(loose_form(quantity.path), &quantity);
    if (!is_new) entry->second = nullptr;
    names_.insert(first_word(quantity.path));
  }
}

std::optional<Components> PathIndex::find_in(const Map& map, std::string_view path) {
  for (std::size_t end = path.size(); end != npos && end > 0; end = path.rfind('.', end - 1)) {
    const auto found = map.find(path.substr(0, end));
    if (found == map.end() || found->second == nullptr) continue;
    if (const std::optional<Components> part = narrow(*found->second, path.substr(end))) return part;
  }
  return std::nullopt;
}

std::optional<Components> PathIndex::find(std::string_view path) const {
  if (path.size() > 1000) return std::nullopt;
  std::optional<Components> part = find_in(exact_, path);
  if (!part) part = find_in(loose_, loose_form(path));
  return part || !path.starts_with('\'') ? part : find(path.substr(1));  // See csv_cell().
}

bool PathIndex::resembles_path(std::string_view header) const {
  return header.find('.') != npos && names_.contains(first_word(header));
}

bool PathIndex::nearly_path(std::string_view header) const {
  constexpr std::size_t shortest = 10;  // A short word is near to anything.
  return header.size() >= shortest && suggestion_for(header).starts_with("; did you mean");
}

std::string PathIndex::suggestion_for(std::string_view path) const {
  std::vector<std::string> known;
  for (const auto& [name, quantity] : exact_) {
    if (quantity->role == Quantity::Role::parameter) continue;
    known.push_back(name);
    if (element_count(quantity->shape_in_time) > 16 || path.size() <= name.size()) continue;
    for (std::string& component : quantity->components()) known.push_back(std::move(component));
  }
  return suggestion(path, known);
}

}  // namespace saltus::inline formats
