// A command's result. Keys keep their order, and a number that is not finite is written as null.
#pragma once

#include <nlohmann/json.hpp>
#include <saltus/array.hpp>
#include <string>

/// An Array becomes a number, or nested lists.
template <>
struct nlohmann::adl_serializer<saltus::Array> {
  static void to_json(ordered_json& json, const saltus::Array& array);
};

namespace saltus::cli {

using Json = nlohmann::ordered_json;

/// One line, with numbers that round-trip.
std::string json_line(const Json& json);

}  // namespace saltus::cli
