#include <fmt/format.h>

#include "formats/document/document.hpp"
#include "formats/document/labels.hpp"
#include "scene/inspect.hpp"
#include "scene/program.hpp"

namespace saltus {
namespace {

/// The node at a path as users write it; missing if there is none.
const Node& node_at(const Node& root, std::string_view path) {
  const std::string_view name = path.substr(0, path.find('.'));
  const Node* node = &root[name];
  for (const char* group : named_groups) {
    if (root[group][name]) node = &root[group][name];
  }
  for (path.remove_prefix(name.size()); *node && !path.empty();) {
    path.remove_prefix(1);
    const std::string_view word = path.substr(0, path.find('.'));
    node = &(*node)[word];
    path.remove_prefix(word.size());
  }
  return *node;
}

void put_numbers(Node& root, const Entry& entry, std::shared_ptr<const Array> numbers, const std::string& origin) {
  const std::string& path = entry.quantity.path;
  Node node{.kind = Node::Kind::array, .array = std::move(numbers), .origin = origin};
  if (node.array->shape.empty()) node = {.kind = Node::Kind::real, .number = node.array->data[0], .origin = origin};
  const bool is_signal = entry.quantity.role == Quantity::Role::signal;
  if (is_signal && node_at(root, path).kind == Node::Kind::table) return put(root, path + ".value", std::move(node));
  if (is_signal && entry.quantity.shape_in_time.empty() && entry.pieces.count > 1) {
    node = {.kind = Node::Kind::table, .items = {std::move(node)}, .keys = {"value"}, .origin = origin};
  }
  put(root, path, std::move(node));
}

/// A source to edit. What was cached may not hold for it.
SceneSource editable(const SceneSource& source) { return {source.root, source.plugin_paths, source.recording}; }

/// The source with the changed numbers written into it. With `keeping_defaults`, so is each default that would
/// otherwise come out differently, such as a rest length taken from positions that have changed.
SceneSource with_changes(const Scene& scene, bool keeping_defaults, const std::string& origin = {}) {
  Program& program = *SceneAccess::program(scene);
  const Changes& changes = SceneAccess::changes(scene);
  SceneSource source = editable(program.source());
  if (changes.empty()) return source;
  const Schema& schema = program.schema();
  for (const auto& [id, numbers] : changes)
    put_numbers(source.root, schema.entries[id], numbers, origin.empty() ? schema.entries[id].origin : origin);
  if (!keeping_defaults) return source;

  const auto reread = std::make_shared<Program>(editable(source));
  for (std::size_t id = 0; id < schema.entries.size(); ++id) {
    const Entry& entry = schema.entries[id];
    if (!entry.initial || entry.follows || entry.dropped || changes.contains(id)) continue;
    const Entry* again = reread->schema().find(entry.quantity.path);
    if (again != nullptr && *again->initial != *entry.initial)
      put_numbers(source.root, entry, entry.initial, entry.origin);
  }
  return source;
}

std::filesystem::path folder_of(const Node& root) { return root["world"].folder; }

bool picks_numbers(const Scene& scene, std::string_view path) {
  if (!looks_indexed(path)) return false;
  std::string_view stem = path;
  while (looks_indexed(stem)) {
    stem = stem.substr(0, stem.rfind('.'));
    if (SceneAccess::program(scene)->schema().find(stem) != nullptr) return true;
  }
  return false;
}

}  // namespace

Scene scene::without_losses(const Scene& scene, const std::vector<std::string>& names) {
  if (names.empty()) return scene;
  SceneSource source = with_changes(scene, true);
  Node kept{.kind = Node::Kind::table, .origin = source.root["loss"].origin};
  for (const std::string& name : source.root["loss"].keys) {
    if (std::ranges::count(names, name) > 0) continue;
    kept.keys.push_back(name);
    kept.items.push_back(source.root["loss"][name]);
  }
  put(source.root, "loss", std::move(kept));
  return SceneAccess::make(std::move(source));
}

Scene::Scene() {
  static const auto empty = std::make_shared<const Impl>(
      Impl{std::make_shared<Program>(SceneSource{Node{.kind = Node::Kind::table, .origin = "the scene"}})});
  impl_ = empty;
}

Scene& Scene::configure(std::string_view path, std::string_view toml_value) {
  SceneSource source = with_changes(*this, true);
  Node value = parse_value(toml_value, folder_of(source.root));
  const std::string_view short_path =
      is_named_group(path.substr(0, path.find('.'))) ? path.substr(path.find('.') + 1) : path;
  if (picks_numbers(*this, short_path)) path = short_path;
  if (picks_numbers(*this, path)) {
    value.path = path;
    Scene edited = SceneAccess::make(std::move(source));
    source = with_changes(edited.set(path, value.as_array()), false, value.origin);
  } else {
    put(source.root, path, std::move(value));
  }
  return *this = SceneAccess::make(std::move(source));
}

Scene& Scene::set(std::string_view path, const Array& value) {
  const Schema& schema = impl_->program->schema();
  const Selection selection = schema.input(path);
  const Quantity& quantity = selection.quantity;
  const std::size_t count = element_count(quantity.shape);
  if (value.size() != count || (value.shape != quantity.shape && value.shape.size() > 1)) {
    throw InputError(fmt::format("{}: must be {}, not {}", path, shape_text(quantity.shape), shape_text(value.shape)));
  }
  if (const std::string fault = range_fault(value, quantity.range); !fault.empty())
    throw InputError(fmt::format("{}: {}", path, fault));
  Array whole =
      selection.whole ? Array::filled(quantity.shape, 0.0) : get(schema.entries[selection.entry].quantity.path);
  for (std::size_t i = 0; i < count; ++i) whole[selection.index(i)] = value[i];
  auto changed = std::make_shared<Impl>(*impl_);
  changed->changes[selection.entry] = std::make_shared<const Array>(std::move(whole));
  impl_ = std::move(changed);
  return *this;
}

Array Scene::get(std::string_view path) const {
  const Schema& schema = impl_->program->schema();
  const Selection selection = schema.input(path);
  const auto change = impl_->changes.find(selection.entry);
  if (change != impl_->changes.end()) return selection.pick(*change->second);
  const Entry& entry = schema.entries[selection.entry];
  // A default that follows other parameters is worked out as the scene is built.
  if (entry.follows && !impl_->changes.empty()) return SceneAccess::make(with_changes(*this, true)).get(path);
  return selection.pick(*entry.initial);
}

Quantity Scene::describe(std::string_view path) const {
  Selection selection = impl_->program->schema().any(path);
  selection.quantity.given = selection.quantity.given || impl_->changes.contains(selection.entry);
  return selection.quantity;
}

std::vector<Quantity> Scene::quantities() const {
  std::vector<Quantity> all;
  std::size_t id = 0;
  for (const Entry& entry : impl_->program->schema().entries) {
    const bool changed = impl_->changes.contains(id++);
    if (entry.dropped) continue;
    all.push_back(entry.quantity);
    all.back().given = entry.quantity.given || changed;
  }
  return all;
}

int Scene::dimension() const { return static_cast<int>(impl_->program->dimension()); }
double Scene::duration() const { return impl_->program->timeline().duration(); }
long Scene::steps() const { return impl_->program->timeline().grid_steps(); }
std::vector<std::string> Scene::warnings() const { return impl_->program->schema().warnings; }

void Scene::save(const std::filesystem::path& file) const {
  if (impl_->program->source().recording)
    throw InputError("a scene that follows a recording cannot be saved; save the one that it was made from");
  impl_->program->schema();
  write_document(with_changes(*this, true).root, file);
}

}  // namespace saltus
