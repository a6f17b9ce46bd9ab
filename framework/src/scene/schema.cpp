#include "scene/schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <saltus/plugin/node.hpp>

#include "formats/document/labels.hpp"

namespace saltus {
namespace {

/// The letters that name the last axis, if any do.
std::string_view letters_of(Layout layout, const Extents& shape) {
  if (shape.empty()) return {};
  if (layout == Layout::quaternion && shape.back() == 4) return "wxyz";
  if (layout == Layout::spatial && shape.back() <= 3) return std::string_view("xyz").substr(0, shape.back());
  return {};
}

bool read_count(std::string_view text, std::size_t& count) {
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), count);
  return fault == std::errc() && end == text.data() + text.size();
}

struct Slice {
  std::size_t first = 0, count = 1;
  bool keeps_axis = false;
};

Slice read_slice(std::string_view path, std::string_view word, std::size_t length, std::string_view letters,
                 const std::vector<std::string>& labels) {
  const bool is_count = word.find_first_not_of("0123456789:") == std::string_view::npos;
  if (const auto found = std::ranges::find(labels, word); found != labels.end() && !is_count) {
    const auto count = static_cast<std::size_t>(std::ranges::count(labels, word));
    return {static_cast<std::size_t>(found - labels.begin()), count, count > 1};
  }
  if (!labels.empty() && !is_index(word)) {
    std::vector<std::string> known = labels;
    known.erase(std::unique(known.begin(), known.end()), known.end());
    throw InputError(fmt::format("{}: none of its entries is named '{}'{}", path, word, suggestion(word, known)));
  }
  if (word.size() == 1 && letters.find(word[0]) != std::string_view::npos) return {letters.find(word[0])};
  const std::size_t colon = word.find(':');
  std::size_t first = 0;
  std::size_t end = 0;
  if (colon == std::string_view::npos) {
    if (read_count(word, first) && first < length) return {first};
  } else if (read_count(word.substr(0, colon), first) && read_count(word.substr(colon + 1), end) && first < end &&
             end <= length) {
    return {first, end - first, true};
  }
  throw InputError(fmt::format("{}: '{}' picks none of its {} entries; use {}0 to {}, or a range such as 0:{}", path,
                               word, length, letters.empty() ? "" : fmt::format("{}, ", fmt::join(letters, ", ")),
                               std::max<std::size_t>(length, 1) - 1, length));
}

/// Keeps those that the run of `indices` holds whole. If it is just one, it is compared as a rotation.
void narrow_quaternions(Quantity& quantity, const std::vector<std::size_t>& indices) {
  std::erase_if(quantity.quaternions, [&](std::size_t at) { return at < indices.front() || at + 3 > indices.back(); });
  for (std::size_t& at : quantity.quaternions) at -= indices.front();
  if (indices.size() == 4 && quantity.quaternions.size() == 1) quantity.layout = Layout::quaternion;
}

/// Narrows the selection by index words, each of which takes one axis of `shape`.
void narrow(Selection& selection, std::string_view path, std::string_view words, const Extents& shape) {
  std::vector<std::size_t> starts{0};
  Extents kept;
  std::size_t axis = 0;
  for (; !words.empty(); ++axis) {
    words.remove_prefix(1);
    const std::string_view word = words.substr(0, words.find('.'));
    words.remove_prefix(word.size());
    if (axis == shape.size()) {
      throw InputError(fmt::format("{}: {} is {}, so '{}' is one index too many", path, selection.quantity.path,
                                   shape_text(shape), word));
    }
    const bool last = axis + 1 == shape.size();
    std::string_view letters = last ? letters_of(selection.quantity.layout, shape) : "";
    if (last && letters.empty() && shape[axis] <= 3) letters = std::string_view("xyz").substr(0, shape[axis]);
    std::vector<std::string> labels = last ? std::move(selection.quantity.labels) : std::vector<std::string>{};
    const Slice slice = read_slice(path, word, shape[axis], letters, labels);
    if (slice.keeps_axis && !labels.empty()) {
      const auto first = labels.begin() + static_cast<long>(slice.first);
      selection.quantity.labels.assign(first, first + static_cast<long>(slice.count));
    }
    std::vector<std::size_t> next;
    for (const std::size_t start : starts) {
      for (std::size_t i = 0; i < slice.count; ++i) next.push_back(start * shape[axis] + slice.first + i);
    }
    starts = std::move(next);
    if (slice.keeps_axis) kept.push_back(slice.count);
  }
  const Extents rest(shape.begin() + static_cast<long>(axis), shape.end());
  const std::size_t run = element_count(rest);
  for (const std::size_t start : starts) {
    for (std::size_t i = 0; i < run; ++i) selection.indices.push_back(start * run + i);
  }
  kept.insert(kept.end(), rest.begin(), rest.end());
  Quantity& quantity = selection.quantity;
  if (!quantity.rate.empty()) quantity.rate += path.substr(quantity.path.size());
  if (quantity.layout == Layout::quaternion || !quantity.quaternions.empty()) quantity.rate.clear();
  if (rest.empty() || quantity.layout == Layout::grid) quantity.layout = Layout::plain;
  narrow_quaternions(quantity, selection.indices);
  quantity.path = path;
  quantity.shape = quantity.shape_in_time = kept;
  quantity.conserved = false;
  selection.whole = false;
}

}  // namespace

std::vector<std::string> Quantity::components() const {
  const std::string_view letters = letters_of(layout, shape_in_time);
  std::vector<std::string> names{path};
  for (std::size_t axis = 0; axis < shape_in_time.size(); ++axis) {
    const bool lettered = axis + 1 == shape_in_time.size() && !letters.empty();
    std::vector<std::string> next;
    for (const std::string& name : names) {
      for (std::size_t i = 0; i < shape_in_time[axis]; ++i) {
        next.push_back(name + '.' + (lettered ? std::string(1, letters[i]) : std::to_string(i)));
      }
    }
    names = std::move(next);
  }
  return names;
}

std::string scene::shape_text(const Extents& shape) {
  if (shape.empty()) return "one number";
  if (shape == Extents{1}) return "a list of 1 number";
  return fmt::format("{} numbers", fmt::join(shape, " x "));
}

bool scene::is_index(std::string_view word) {
  if (word.size() == 1 && std::string_view("xyzw").find(word[0]) != std::string_view::npos) return true;
  return !word.empty() && word.find_first_not_of("0123456789:") == std::string_view::npos;
}

bool scene::looks_indexed(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos || dot == path.find('.')) return false;
  const std::string_view word = path.substr(dot + 1), stem = path.substr(0, dot);
  if (is_index(word)) return true;
  // The name of a joint or an actuator, after a key that has a number for each.
  constexpr std::array labelled{"position", "velocity",       "torque",       "control", "damping",  "speed_limit",
                                "armature", "joint_friction", "torque_limit", "target",  "stiffness"};
  constexpr std::array signal_keys{"value", "pieces", "period", "interpolation"};
  const std::size_t key = stem.rfind('.');
  return std::ranges::count(labelled, stem.substr(key + 1)) > 0 && std::ranges::count(signal_keys, word) == 0 &&
         !is_named_group(stem.substr(0, key));
}

std::size_t Schema::add(Entry entry) {
  if (!by_path_.emplace(entry.quantity.path, entries.size()).second) {
    throw InputError(fmt::format("{}: two things have the path {}; rename one", entry.origin, entry.quantity.path));
  }
  entries.push_back(std::move(entry));
  return entries.size() - 1;
}

void Schema::drop(std::size_t entry) {
  entries[entry].dropped = true;
  by_path_.erase(entries[entry].quantity.path);
}

const Entry* Schema::find(std::string_view path) const {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : &entries[found->second];
}

Selection Schema::input(std::string_view path) const {
  Selection selection = select(path, false);
  if (selection.quantity.role == Quantity::Role::result) {
    throw InputError(fmt::format("{} is a result, so it cannot be set or be a variable", path));
  }
  return selection;
}

Selection Schema::observed(std::string_view path) const { return select(path, true); }

Selection Schema::select(std::string_view path, bool in_time) const {
  for (std::string_view stem = path;; stem = stem.substr(0, stem.rfind('.'))) {
    if (const auto found = by_path_.find(stem); found != by_path_.end()) {
      const Quantity& quantity = entries[found->second].quantity;
      Selection selection{found->second, quantity};
      if (stem != path)
        narrow(selection, path, path.substr(stem.size()), in_time ? quantity.shape_in_time : quantity.shape);
      return selection;
    }
    if (stem.find('.') == std::string_view::npos) unknown(path);
  }
}

void Schema::unknown(std::string_view path) const {
  if (options.contains(path)) {
    throw InputError(
        fmt::format("{} is a name, a time or a count: it has no derivative, and no value over time", path));
  }
  const std::string_view name = path.substr(0, path.find('.'));
  std::vector<std::string> names;
  std::vector<std::string> siblings;
  for (const auto& [known, entry] : by_path_) {
    const std::string owner = known.substr(0, known.find('.'));
    if (names.empty() || names.back() != owner) names.push_back(owner);
    if (owner == name) siblings.push_back(known);
  }
  if (siblings.empty())
    throw InputError(fmt::format("{}: nothing is named '{}'{}", path, name, suggestion(name, names)));
  if (name == path) throw InputError(fmt::format("{}: name one of its values{}", path, suggestion("", siblings)));
  throw InputError(fmt::format("{}: there is no such path{}", path, suggestion(path, siblings)));
}

}  // namespace saltus
