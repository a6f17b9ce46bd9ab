#pragma once

#include <saltus/plugin/node.hpp>

namespace saltus::inline formats {

/// Node::as_array(), for a parameter whose unit is known: that of a CSV's columns must convert to it.
Array array_in(const Node& node, std::string_view unit);

}  // namespace saltus::inline formats
