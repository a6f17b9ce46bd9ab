#include "xla.hpp"

#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>

namespace saltus::python {
namespace {

namespace ffi = xla::ffi;

std::mutex registering;
std::map<std::int64_t, std::weak_ptr<const Operation>> registry;
std::atomic<std::int64_t> last_key = 0;
std::atomic<void (*)(const BatchReport&)> listener = nullptr;

std::shared_ptr<const Operation> find(std::int64_t key) {
  const std::lock_guard lock(registering);
  const auto found = registry.find(key);
  std::shared_ptr<const Operation> operation = found == registry.end() ? nullptr : found->second.lock();
  if (!operation) throw InputError("the simulator that this function was compiled for no longer exists");
  return operation;
}

void run(ffi::RemainingArgs arguments, ffi::RemainingRets results, std::int64_t key) {
  std::deque<std::vector<double>> widened;
  const auto as_doubles = [&](const ffi::AnyBuffer& buffer) -> std::span<double> {
    if (buffer.element_type() == ffi::F64) return {static_cast<double*>(buffer.untyped_data()), buffer.element_count()};
    if (buffer.element_type() != ffi::F32) throw InputError("the arrays must be of float32 or float64");
    return widened.emplace_back(buffer.element_count());
  };
  std::vector<Numbers> in;
  std::vector<std::span<double>> out;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const ffi::AnyBuffer buffer = arguments.get<ffi::AnyBuffer>(k).value();
    const std::span<double> numbers = as_doubles(buffer);
    if (buffer.element_type() == ffi::F32)
      std::copy_n(static_cast<const float*>(buffer.untyped_data()), numbers.size(), numbers.begin());
    in.emplace_back(numbers);
  }
  const auto result = [&](std::size_t k) { return *results.get<ffi::AnyBuffer>(k).value(); };
  for (std::size_t k = 0; k < results.size(); ++k) out.push_back(as_doubles(result(k)));

  const ffi::AnyBuffer first = result(0);
  std::size_t members = 1;
  for (std::size_t axis = 0; axis + 1 < first.dimensions().size(); ++axis) members *= first.dimensions()[axis];
  const BatchReport report = find(key)->run(members, first.dimensions().size() > 1, in, out);

  for (std::size_t k = 0; k < results.size(); ++k) {
    if (result(k).element_type() == ffi::F32) std::ranges::copy(out[k], static_cast<float*>(result(k).untyped_data()));
  }
  if (!report.empty()) listener.load()(report);
}

ffi::Error call(ffi::RemainingArgs arguments, ffi::RemainingRets results, std::int64_t key) {
  try {
    run(arguments, results, key);
    return ffi::Error::Success();
  } catch (const std::exception& error) {
    return ffi::Error::Internal(std::string("saltus: ") + error.what());
  }
}

XLA_FFI_DEFINE_HANDLER(handler, call, ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attr<std::int64_t>("key"));

}  // namespace

RegisteredOperation::RegisteredOperation(Operation made)
    : key(++last_key), operation(std::make_shared<const Operation>(std::move(made))) {
  const std::lock_guard lock(registering);
  std::erase_if(registry, [](const auto& entry) { return entry.second.expired(); });
  registry.emplace(key, operation);
}

void* xla_handler(void (*tell)(const BatchReport&)) {
  listener = tell;
  return reinterpret_cast<void*>(handler);
}

}  // namespace saltus::python
