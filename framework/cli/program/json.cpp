#include "json.hpp"

namespace saltus::cli {
namespace {

Json nested(const Array& array, std::size_t axis, std::size_t& next) {
  if (axis == array.shape.size()) return array[next++];
  Json list = Json::array();
  for (std::size_t i = 0; i < array.shape[axis]; ++i) list.push_back(nested(array, axis + 1, next));
  return list;
}

}  // namespace

// A file's name need not be UTF-8.
std::string json_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

}  // namespace saltus::cli

void nlohmann::adl_serializer<saltus::Array>::to_json(ordered_json& json, const saltus::Array& array) {
  std::size_t next = 0;
  json = saltus::cli::nested(array, 0, next);
}
