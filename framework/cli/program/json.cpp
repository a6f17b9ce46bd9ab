#include "json.hpp"

#include <nlohmann/json.hpp>
#include <type_traits>

namespace saltus::cli {
namespace {

using Document = nlohmann::ordered_json;

Document nested(const Array& array, std::size_t axis, std::size_t& next) {
  if (axis == array.shape.size()) return array[next++];
  Document list = Document::array();
  for (std::size_t i = 0; i < array.shape[axis]; ++i) list.push_back(nested(array, axis + 1, next));
  return list;
}

struct ToDocument {
  template <class Plain>
  Document operator()(const Plain& value) const {
    return value;
  }
  Document operator()(const Array& array) const {
    std::size_t next = 0;
    return nested(array, 0, next);
  }
  Document operator()(const Json::List& items) const {
    Document list = Document::array();
    for (const Json& item : items) list.push_back(std::visit(*this, item.value()));
    return list;
  }
  Document operator()(const Json::Object& members) const {
    // Keys are distinct already, and inserting by key would search all earlier ones.
    Document::object_t object;
    object.reserve(members.size());
    for (const auto& [key, item] : members) object.emplace_back(key, std::visit(*this, item.value()));
    return object;
  }
};

}  // namespace

Json& Json::operator[](std::string_view key) {
  if (!std::holds_alternative<Object>(value_)) value_ = Object();
  auto& members = std::get<Object>(value_);
  for (auto& [name, item] : members) {
    if (name == key) return item;
  }
  return members.emplace_back(std::string(key), Json()).second;
}

void Json::push_back(Json item) {
  if (!std::holds_alternative<List>(value_)) value_ = List();
  std::get<List>(value_).push_back(std::move(item));
}

std::string Json::text() const {
  // A file's name need not be UTF-8.
  return std::visit(ToDocument(), value_).dump(-1, ' ', false, Document::error_handler_t::replace);
}

}  // namespace saltus::cli
