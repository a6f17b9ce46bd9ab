// What the bindings share: arrays in and out, and long calls that run without the GIL yet heed Ctrl-C.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <ctime>
#include <exception>
#include <saltus/array.hpp>
#include <saltus/step_hook.hpp>

namespace saltus::python {

namespace nb = nanobind;

using InputArray = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

inline nb::object to_numpy(const Array& array) {
  const double nothing = 0;
  const double* data = array.data.empty() ? &nothing : array.data.data();
  // Without an owner, nanobind copies.
  return nb::cast(nb::ndarray<nb::numpy, double>(const_cast<double*>(data), array.shape.size(), array.shape.data()),
                  nb::rv_policy::copy);
}

inline nb::dict to_numpy(const Values& values) {
  nb::dict arrays;
  for (const auto& [path, array] : values) arrays[path.c_str()] = to_numpy(array);
  return arrays;
}

inline Array from_numpy(const InputArray& array) {
  return {Extents(array.shape_ptr(), array.shape_ptr() + array.ndim()), {array.data(), array.data() + array.size()}};
}

/// A call that leaves the interpreter to other threads. A Python exception, from a signal or a callback, ends it.
class LongCall {
 public:
  template <class Job>
  auto run(Job job) {
    try {
      const nb::gil_scoped_release released;
      const StepHook hook([this] { heed_signals(); });
      auto result = job();
      if (!stopped) return result;
    } catch (...) {
      if (!stopped) throw;
    }
    std::rethrow_exception(raised_);
  }

  /// From any thread of the job.
  template <class Callback>
  void call_python(Callback callback) {
    const nb::gil_scoped_acquire held;
    if (stopped) return;
    try {
      callback();
    } catch (const nb::python_error&) {
      if (!stopped) raised_ = std::current_exception();
      stopped = true;
    }
  }

  std::atomic<bool> stopped = false;

 private:
  /// It is no std::exception, so no job takes it for a rollout that diverged.
  struct Stopped {};
  static constexpr double seconds_between_looks = 0.1;

  void heed_signals() {
    timespec clock{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    const double now = static_cast<double>(clock.tv_sec) + 1e-9 * static_cast<double>(clock.tv_nsec);
    if (looked_ == 0) looked_ = now;
    if (now - looked_ > seconds_between_looks) {
      looked_ = now;
      call_python([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
    }
    if (stopped) throw Stopped{};
  }

  double looked_ = 0;
  std::exception_ptr raised_;
};

template <class Job>
auto without_gil(Job job) {
  return LongCall().run(job);
}

void bind_scene(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_simulator(nb::module_& module);

}  // namespace saltus::python
