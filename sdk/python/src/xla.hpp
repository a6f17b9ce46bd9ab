// Operations as a custom call of XLA, which is how compiled JAX functions reach them.
#pragma once

#include <cstdint>
#include <memory>

#include "operation.hpp"

namespace saltus::python {

/// An operation that compiled code can name by `key`, for as long as a copy of this lives.
struct RegisteredOperation {
  explicit RegisteredOperation(Operation made);

  std::int64_t key;
  std::shared_ptr<const Operation> operation;
};

/// The handler of XLA's foreign function interface. It takes the attribute `key`, and arrays of float32 or float64
/// whose axes before the last are the batch. It gives `tell` any warnings.
void* xla_handler(void (*tell)(const BatchReport&));

}  // namespace saltus::python
