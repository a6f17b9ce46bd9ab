// Connects the members that a plugin declares to the entries of the schema.
#pragma once

#include <algorithm>
#include <climits>
#include <cmath>

#include "scene/table.hpp"

namespace saltus::inline scene {

/// Where one entry's numbers go. One of the first three is set; a signal sets `tensor` too.
template <class T>
struct Binding {
  T* number = nullptr;
  Vec3<T>* vector = nullptr;
  Tensor<T>* tensor = nullptr;
  Signal<T>* signal = nullptr;
  std::shared_ptr<const Array> loaded;  ///< What the member holds; null once a variable has been written into it.

  T get(std::size_t i) const { return number != nullptr ? *number : vector != nullptr ? (*vector)[i] : (*tensor)[i]; }
  void set(std::size_t i, const T& x) {
    if (tensor != nullptr) return tensor->set(i, x);
    (number != nullptr ? *number : (*vector)[i]) = x;
  }

  void load(const std::shared_ptr<const Array>& numbers, bool is_given) {
    loaded = numbers;
    if (tensor != nullptr) {
      tensor->assign(numbers->data);
      tensor->shape = numbers->shape;
      tensor->given = is_given;
      tensor->varied = false;
      return;
    }
    for (std::size_t i = 0; i < std::min<std::size_t>(numbers->size(), 3); ++i) set(i, T((*numbers)[i]));
  }
};

/// The part of a plugin's setup that outlives build(), whatever the plugin's kind.
class BinderBase {
 public:
  virtual ~BinderBase() = default;
  /// Gives the spatial vectors their length, once the scene's dimension is known.
  virtual void settle() = 0;
};

/// Implements Setup<T> for `Interface`, which is that or extends it.
template <class T, class Interface>
class Binder : public Interface, public BinderBase {
 public:
  Binder(Table table, std::vector<Binding<T>>& bindings) : table_(std::move(table)), bindings_(bindings) {}

  Table& table() { return table_; }

  void settle() override {
    for (const std::size_t id : entries_) {
      if (bindings_[id].vector != nullptr) settle(id);
    }
  }

  const std::string& name() const override { return table_.name(); }
  std::size_t dimension() const override { return table_.reading().dimension; }
  double step() const override { return table_.reading().duration / static_cast<double>(table_.reading().steps); }
  const Node& node(std::string_view key) const override { return table_.node(key); }
  [[noreturn]] void fail(std::string_view key, std::string_view message) const override { node(key).fail(message); }
  void warn(std::string_view message) override { table_.warn(message); }

  void add(T& member, std::string_view key, const Spec& spec) override {
    bind(table_.parameter(key, spec, Table::Form::number), {.number = &member});
  }
  void add(Vec3<T>& member, std::string_view key, const Spec& spec) override {
    bind(table_.parameter(key, spec, Table::Form::vector), {.vector = &member});
    if (dimension() != 0) settle(entries_.back());
  }
  void add(Tensor<T>& member, std::string_view key, const Spec& spec) override {
    bind(table_.parameter(key, spec, Table::Form::tensor), {.tensor = &member});
  }
  void add(Signal<T>& member, std::string_view key, const Spec& spec) override {
    bind(table_.parameter(key, spec, Table::Form::signal), {.tensor = &member.pieces, .signal = &member});
  }

  void option(bool& member, std::string_view key, std::string_view /*help*/) override {
    if (const Node& given = table_.option(key)) member = given.as_bool();
  }
  void option(int& member, std::string_view key, const Spec& spec) override {
    const double lowest = spec.range.excludes_lower ? std::floor(spec.range.lower) + 1 : std::ceil(spec.range.lower);
    if (const Node& given = table_.option(key)) {
      member = static_cast<int>(given.as_integer(static_cast<long>(std::max<double>(lowest, INT_MIN)),
                                                 static_cast<long>(std::min<double>(spec.range.upper, INT_MAX))));
    }
  }
  void option(double& member, std::string_view key, const Spec& spec) override {
    if (const Node& given = table_.option(key)) member = given.as_number(spec.range);
  }
  void option(std::string& member, std::string_view key, std::string_view /*help*/) override {
    if (const Node& given = table_.option(key)) member = given.as_text();
  }
  void option(Node& member, std::string_view key, std::string_view /*help*/) override { member = table_.option(key); }

  void expect(Tensor<T>& member, const std::vector<Extents>& shapes) override {
    table_.expect(entry_of(member), shapes);
    reload(entry_of(member));
  }
  void expect(Signal<T>& member, const Extents& piece) override {
    table_.expect_signal(entry_of(member.pieces), piece);
    member.width = element_count(piece);
    reload(entry_of(member.pieces));
  }
  void assign(Tensor<T>& member, const Array& numbers) override {
    table_.assign(entry_of(member), numbers);
    reload(entry_of(member));
  }
  void assign_following(Tensor<T>& member, const Array& numbers) override {
    assign(member, numbers);
    table_.entry(entry_of(member)).follows = true;
  }
  void refuse(Tensor<T>& member, std::string_view why) override {
    if (member.given) table_.fail(entry_of(member), why);
    table_.reading().schema.drop(entry_of(member));
  }
  void set_layout(Tensor<T>& member, Layout layout) override {
    table_.entry(entry_of(member)).quantity.layout = layout;
  }
  void set_periodic(Tensor<T>& member, std::size_t index) override {
    table_.entry(entry_of(member)).quantity.periodic.push_back(index);
  }
  void set_labels(Tensor<T>& member, std::vector<std::string> labels) override {
    table_.entry(entry_of(member)).quantity.labels = std::move(labels);
  }
  /// Gives a default to a vector whose length is settled.
  void assign_default(Vec3<T>& member, const Vec3<double>& numbers) {
    const std::size_t id = *std::ranges::find(entries_, &member, [&](std::size_t at) { return bindings_[at].vector; });
    table_.assign(id, {numbers.x, numbers.y, numbers.z});
    reload(id);
  }

 protected:
  std::shared_ptr<const void> cached(std::string_view key,
                                     const std::function<std::shared_ptr<const void>()>& make) override {
    return table_.reading().source.cache->get("plugin " + name() + '.' + std::string(key), make);
  }

  std::size_t entry_of(const Tensor<T>& member) const {
    const auto found = std::find_if(entries_.rbegin(), entries_.rend(),
                                    [&](std::size_t id) { return bindings_[id].tensor == &member; });
    if (found == entries_.rend()) throw PluginError(name() + ": its plugin set up a parameter that it never declared");
    return *found;
  }
  const std::vector<std::size_t>& entries() const { return entries_; }

 private:
  void bind(std::size_t id, const Binding<T>& binding) {
    bindings_.resize(id + 1);
    bindings_[id] = binding;
    entries_.push_back(id);
    reload(id);
  }
  void reload(std::size_t id) { bindings_[id].load(table_.entry(id).initial, table_.entry(id).quantity.given); }
  void settle(std::size_t id) {
    table_.expect(id, {{dimension()}});
    reload(id);
  }

  Table table_;
  std::vector<Binding<T>>& bindings_;
  std::vector<std::size_t> entries_;
};

}  // namespace saltus::inline scene
