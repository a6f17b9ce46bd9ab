// A command's result as a tree. Only program/json.cpp sees the JSON library, which is slow to compile.
#pragma once

#include <concepts>
#include <saltus/array.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace saltus::cli {

/// json["audit"][path]["verdict"] = "right";  json["impacts"].push_back(...).  Keys keep their order.
class Json {
 public:
  using List = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  using Value = std::variant<std::nullptr_t, bool, long, double, std::string, Array, List, Object>;

  Json() = default;  ///< null
  Json(bool value) : value_(value) {}
  template <std::integral Integer>
  Json(Integer value) : value_(static_cast<long>(value)) {}
  Json(double value) : value_(value) {}  ///< null if it is not finite.
  Json(const char* text) : value_(std::string(text)) {}
  Json(std::string text) : value_(std::move(text)) {}
  Json(Array array) : value_(std::move(array)) {}  ///< A number, or nested lists.
  Json(List items) : value_(std::move(items)) {}
  Json(Object members) : value_(std::move(members)) {}
  Json(const Values& values) : value_(Object(values.begin(), values.end())) {}
  Json(const std::vector<std::string>& texts) : value_(List(texts.begin(), texts.end())) {}

  /// Makes this an object, and adds the key if it is new. Adding a key invalidates references to its siblings.
  Json& operator[](std::string_view key);
  /// Makes this a list.
  void push_back(Json item);

  const Value& value() const { return value_; }
  /// One line, with numbers that round-trip.
  std::string text() const;

 private:
  Value value_;
};

}  // namespace saltus::cli
