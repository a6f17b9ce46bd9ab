// For a plugin that replaces a parameter in build(), as when it resamples an image.
#pragma once

#include <saltus/plugin/parameters.hpp>

namespace saltus {

/// The values, without derivatives.
template <class T>
Array numbers_of(const Tensor<T>& parameter) {
  Array numbers = Array::filled(parameter.shape, 0.0);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = value(parameter[i]);
  return numbers;
}

/// Setup::assign, which also frees what was read: a photograph can take hundreds of megabytes.
template <class T>
void replace_numbers(Setup<T>& setup, Tensor<T>& parameter, const Array& numbers) {
  static_cast<Vector<T>&>(parameter) = Vector<T>();
  setup.assign(parameter, numbers);
}

}  // namespace saltus
