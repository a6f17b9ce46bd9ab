// Looking up a path that a table of settings names.
#pragma once

#include <saltus/plugin/node.hpp>
#include <saltus/scene.hpp>

namespace saltus {

/// The input that `path` names, or an error at the place where it is written.
inline Quantity input_named(const Scene& scene, const std::string& path, const Node& written) {
  Quantity quantity;
  try {
    quantity = scene.describe(path);
  } catch (const InputError& error) {
    written.fail(error.what());
  }
  if (quantity.role == Quantity::Role::result) {
    written.fail("'" + path + "' is a result, which cannot be set; name an input instead");
  }
  return quantity;
}

}  // namespace saltus
