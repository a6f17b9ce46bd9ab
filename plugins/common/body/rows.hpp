// For models of many particles.
#pragma once

#include <saltus/plugin/parameters.hpp>

namespace saltus {

/// Lets one vector stand for all `count` particles.
template <class T>
void spread_row(Setup<T>& setup, Tensor<T>& parameter, std::size_t count) {
  const std::size_t axes = setup.dimension();
  if (parameter.shape != Extents{axes}) return;
  Array rows = Array::filled({count, axes}, 0.0);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = value(parameter[i % axes]);
  setup.assign(parameter, rows);
}

}  // namespace saltus
