#include "scene/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "formats/document/array_in.hpp"
#include "formats/text.hpp"
#include "scene/signals.hpp"

namespace saltus::inline scene {
namespace {

const Node& child(const Node& parent, std::string_view word) {
  if (parent.kind == Node::Kind::list && parse_index(word) < parent.items.size())
    return parent.items[parse_index(word)];
  return parent[word];
}

/// A name in the key may itself hold dots, as a link's can.
const Node* find_key(const Node& table, std::string_view key) {
  if (const Node& direct = child(table, key)) return &direct;
  for (std::size_t dot = key.find('.'); dot != std::string_view::npos; dot = key.find('.', dot + 1)) {
    const Node& inner = child(table, key.substr(0, dot));
    if (const Node* found = inner ? find_key(inner, key.substr(dot + 1)) : nullptr) return found;
  }
  return nullptr;
}

/// The node with each number `from` replaced.
Node replacing(Node node, double from, double to) {
  if (node.kind == Node::Kind::real && node.number == from) node.number = to;
  for (Node& item : node.items) item = replacing(std::move(item), from, to);
  if (node.array) {
    Array numbers = *node.array;
    std::ranges::replace(numbers.data, from, to);
    node.array = std::make_shared<const Array>(std::move(numbers));
  }
  return node;
}

/// As Node::as_array(), which takes finite numbers only.
Array array_with_infinities(const Node& node, std::string_view unit) {
  constexpr double infinity = std::numeric_limits<double>::infinity(), stand_in = std::numeric_limits<double>::max();
  Array numbers = array_in(replacing(node, infinity, stand_in), unit);
  std::ranges::replace(numbers.data, stand_in, infinity);
  return numbers;
}

/// A signal's one value is copied into each of its `pieces`. Too many for one signal are refused elsewhere.
std::size_t size_once_repeated(const Array& value, double pieces) {
  const bool listed = !value.shape.empty() && static_cast<double>(value.shape[0]) == pieces;
  const double size = static_cast<double>(value.size()) * pieces;
  return !listed && pieces > 1 && size <= most_numbers ? static_cast<std::size_t>(size) : value.size();
}

void count_numbers(Reading& reading, const Node& written, std::size_t added, std::size_t removed = 0) {
  constexpr std::size_t most_in_scene = std::size_t{1} << 28U;
  reading.numbers = reading.numbers + added - removed;
  if (reading.numbers <= most_in_scene) return;
  written.fail(fmt::format("with this, the scene has over {} numbers; use fewer or smaller arrays", most_in_scene));
}

}  // namespace

Table::Table(Reading& reading, const Node& node, const Node& parent, std::string name)
    : reading_(reading), node_(node), name_(std::move(name)), origin_(node ? node.origin : parent.origin) {
  if (node && node.kind != Node::Kind::table) node.fail("must be a table of keys and values");
}

const Node& Table::node(std::string_view key) const {
  if (const Node* found = find_key(node_, key)) return *found;
  const std::string path = fmt::format("{}.{}", name_, key);
  for (const Node& missing : missing_) {
    if (missing.path == path) return missing;
  }
  return missing_.emplace_back(Node{.path = path, .origin = origin_});
}

const Node& Table::node_of(std::size_t id) const {
  return node(std::string_view(entry(id).quantity.path).substr(name_.size() + 1));
}

std::shared_ptr<const Array> Table::numbers_in(const Node& node, const Spec& spec) const {
  const auto read = [&]() -> std::shared_ptr<const void> {
    auto numbers = std::make_shared<const Array>(spec.range.allows_infinity ? array_with_infinities(node, spec.unit)
                                                                            : array_in(node, spec.unit));
    if (const std::string fault = range_fault(*numbers, spec.range); !fault.empty()) node.fail(fault);
    return numbers;
  };
  const bool in_file = node.kind == Node::Kind::text;
  return std::static_pointer_cast<const Array>(in_file ? reading_.source.cache->get("numbers " + node.path, read)
                                                       : read());
}

std::size_t Table::parameter(std::string_view key, const Spec& spec, Form form) {
  known_.emplace_back(key);
  const Node* found = find_key(node_, key);
  Entry made{.fill = spec.initial, .origin = found != nullptr ? found->origin : origin_};
  made.quantity = {.path = fmt::format("{}.{}", name_, key),
                   .role = form == Form::signal ? Quantity::Role::signal : Quantity::Role::parameter,
                   .layout = form == Form::vector ? Layout::spatial : spec.layout,
                   .unit = std::string(spec.unit),
                   .range = spec.range,
                   .given = found != nullptr};
  made.source.kind = form == Form::signal ? Source::Kind::signal : Source::Kind::parameter;

  if (found != nullptr) {
    if (form == Form::signal && found->kind == Node::Kind::table) {
      found->allow_only({"value", "pieces", "period", "interpolation"});
      found = &node(fmt::format("{}.value", key));
    }
    if (form == Form::number) found->as_number(spec.range);
    made.initial = numbers_in(*found, spec);
    const Extents& shape = made.initial->shape;
    if (made.quantity.layout == Layout::spatial && !shape.empty() && (shape.back() == 2 || shape.back() == 3)) {
      reading_.vectors.emplace_back(found, shape.back());
    }
  } else {
    if (!spec.initial && (form == Form::number || form == Form::vector)) required_.emplace_back(key);
    made.initial = std::make_shared<const Array>(form == Form::number ? Array(spec.initial.value_or(0.0)) : Array());
  }
  const Node& pieces = form == Form::signal && found != nullptr ? node(fmt::format("{}.pieces", key)) : node_;
  count_numbers(reading_, found != nullptr ? *found : node_, size_once_repeated(*made.initial, pieces.number));
  made.quantity.shape = made.quantity.shape_in_time = made.initial->shape;
  return reading_.schema.add(std::move(made));
}

const Node& Table::option(std::string_view key) {
  known_.emplace_back(key);
  reading_.schema.options.insert(fmt::format("{}.{}", name_, key));
  return node(key);
}

std::size_t Table::result(std::string_view key, const Extents& shape, const Spec& spec, Source source) {
  Entry made{.source = source, .origin = origin_};
  made.quantity = {.path = fmt::format("{}.{}", name_, key),
                   .role = Quantity::Role::result,
                   .shape = shape,
                   .shape_in_time = shape,
                   .layout = spec.layout,
                   .unit = std::string(spec.unit)};
  return reading_.schema.add(std::move(made));
}

void Table::assign(std::size_t id, Array numbers) {
  Entry& target = entry(id);
  if (target.quantity.role != Quantity::Role::signal)
    count_numbers(reading_, node_, numbers.size(), target.initial->size());
  target.quantity.shape = target.quantity.shape_in_time = numbers.shape;
  target.initial = std::make_shared<const Array>(std::move(numbers));
}

void Table::expect(std::size_t id, const std::vector<Extents>& shapes) {
  const Entry& target = entry(id);
  if (std::find(shapes.begin(), shapes.end(), target.initial->shape) != shapes.end()) return;
  if (!target.quantity.given && target.initial->size() == 0) {
    if (!target.fill && !target.quantity.range.contains(0.0))
      fail(id, "is missing; give " + shape_text(shapes.front()));
    return assign(id, Array::filled(shapes.front(), target.fill.value_or(0.0)));
  }
  std::string wanted;
  for (const Extents& shape : shapes) wanted += (wanted.empty() ? "" : " or ") + shape_text(shape);
  const bool assumed_3d =
      reading_.vectors.size() <= 1 && reading_.dimension == 3 && target.initial->shape == Extents{2};
  fail(id, fmt::format("must be {}, not {}{}", wanted, shape_text(target.initial->shape),
                       assumed_3d ? "; for a planar scene set world.gravity, if only to [0, 0]" : ""));
}

void Table::expect_signal(std::size_t id, const Extents& piece) {
  assign(id, read_signal(reading_, node_of(id), piece, entry(id)));
  entry(id).quantity.shape_in_time = piece;
}

void Table::fail(std::size_t id, std::string_view message) const { node_of(id).fail(message); }

void Table::warn(std::string_view message) const {
  std::string text = fmt::format("{}: {}", name_, message);
  std::vector<std::string>& warnings = reading_.schema.warnings;
  if (std::find(warnings.begin(), warnings.end(), text) == warnings.end()) warnings.push_back(std::move(text));
}

void Table::check_keys(bool built) const { check_keys_in(node_, "", built); }

void Table::check_keys_in(const Node& table, const std::string& prefix, bool built) const {
  for (std::size_t i = 0; i < table.keys.size(); ++i) {
    const std::string key = prefix + table.keys[i];
    const Node& item = table.items[i];
    if (std::find(known_.begin(), known_.end(), key) != known_.end()) continue;
    if (item.kind == Node::Kind::table && !built) continue;
    const bool leads_on =
        std::any_of(known_.begin(), known_.end(), [&](const std::string& k) { return k.starts_with(key + '.'); });
    if (item.kind == Node::Kind::table && leads_on) {
      check_keys_in(item, key + '.', built);
      continue;
    }
    // Suggest among the words that could stand here.
    std::vector<std::string> words;
    for (const std::string& known : known_) {
      if (!known.starts_with(prefix)) continue;
      std::string word = known.substr(prefix.size(), known.find('.', prefix.size()) - prefix.size());
      if (std::find(words.begin(), words.end(), word) == words.end()) words.push_back(std::move(word));
    }
    const std::string hint = name_ == "contact" ? ". A model's own setting is contact.TYPE." + table.keys[i] : "";
    const std::string choice = words.empty() ? "; this table takes none" : suggestion(table.keys[i], words);
    item.fail("unknown key" + choice + (choice.ends_with('?') ? "" : hint));
  }
}

void Table::check_required() const {
  if (!required_.empty()) node(required_.front()).fail("is missing, and has no default");
}

}  // namespace saltus::inline scene
