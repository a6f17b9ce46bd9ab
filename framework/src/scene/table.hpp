// Reads one plugin's table of a scene into the schema. It knows no scalar; binder.hpp connects it to the members.
#pragma once

#include <list>
#include <saltus/plugin/parameters.hpp>

#include "scene/source.hpp"

namespace saltus::inline scene {

class Table {
 public:
  enum class Form { number, vector, tensor, signal };

  /// `node` may be missing. `parent` gives the origin for messages then.
  Table(Reading& reading, const Node& node, const Node& parent, std::string name);

  const std::string& name() const { return name_; }
  Reading& reading() const { return reading_; }
  Entry& entry(std::size_t id) const { return reading_.schema.entries[id]; }
  /// The key may have dots. A missing node has its path and origin all the same.
  const Node& node(std::string_view key) const;

  /// Reads a real-valued key into a new entry, and returns that.
  std::size_t parameter(std::string_view key, const Spec& spec, Form form);
  /// Marks a key as known, but not differentiable.
  const Node& option(std::string_view key);
  std::size_t result(std::string_view key, const Extents& shape, const Spec& spec, Source source);

  void expect(std::size_t id, const std::vector<Extents>& shapes);
  void expect_signal(std::size_t id, const Extents& piece);
  void assign(std::size_t id, Array numbers);
  [[noreturn]] void fail(std::size_t id, std::string_view message) const;
  void warn(std::string_view message) const;

  /// Refuses unknown keys. Until `built`, it spares tables, which build() may still claim.
  void check_keys(bool built) const;
  /// After check_keys(false), so that a misspelt key is reported as that, and not as a missing one.
  void check_required() const;

 private:
  const Node& node_of(std::size_t id) const;
  std::shared_ptr<const Array> numbers_in(const Node& node, const Spec& spec) const;
  void check_keys_in(const Node& table, const std::string& prefix, bool built) const;

  Reading& reading_;
  const Node& node_;
  std::string name_, origin_;
  std::vector<std::string> known_, required_;
  mutable std::list<Node> missing_;
};

}  // namespace saltus::inline scene
