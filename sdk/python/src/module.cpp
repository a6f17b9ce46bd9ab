// saltus._core: the C++ API with arrays and plain containers. The package's Python files give it its names.
#include <glog/logging.h>

#include <cstring>
#include <saltus/threads.hpp>
#include <saltus/version.hpp>

#include "interpreter.hpp"

namespace saltus::python {
namespace {

void raise(const char* type, const Error& error) {
  // A message may quote bytes of a file that are no UTF-8.
  const nb::object message =
      nb::steal(PyUnicode_DecodeUTF8(error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "replace"));
  const nb::object error_class = nb::module_::import_("saltus._errors").attr(type);
  PyErr_SetObject(error_class.ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const PluginError& error) {
    raise("PluginError", error);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const Error& error) {
    raise("JobError", error);
  }
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature.
NB_MODULE(_core, module) {
  FLAGS_minloglevel = google::GLOG_FATAL;  // Ceres logs what a search already reports.
  nb::set_leak_warnings(false);            // JAX's caches keep simulators until the process ends.
  nb::register_exception_translator(translate);
  module.def("version", [] { return std::string(version()); });
  module.def("set_thread_count", set_thread_count);
  module.def("thread_count", thread_count);
  bind_scene(module);
  bind_jobs(module);
  bind_simulator(module);
}

}  // namespace saltus::python
