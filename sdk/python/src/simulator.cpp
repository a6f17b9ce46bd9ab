// The Simulator, and operations on batches.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "interpreter.hpp"
#include "xla.hpp"

namespace saltus::python {
namespace {

using Paths = std::vector<std::string>;
using OutputArray = nb::ndarray<double, nb::c_contig, nb::device::cpu>;

/// An object's memory, if that is `size` doubles in a row. It costs a fraction of what an nb::ndarray does.
class VectorBuffer {
 public:
  VectorBuffer(nb::handle object, std::size_t size, int flags = 0) {
    if (object.is_none()) {
      fits = size == 0;
    } else if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | flags) != 0) {
      PyErr_Clear();
      view_.obj = nullptr;
    } else {
      fits = view_.ndim == 1 && std::cmp_equal(view_.shape[0], size) && std::strcmp(view_.format, "d") == 0;
      numbers = {static_cast<double*>(view_.buf), size};
    }
  }
  VectorBuffer(const VectorBuffer&) = delete;
  VectorBuffer& operator=(const VectorBuffer&) = delete;
  ~VectorBuffer() { PyBuffer_Release(&view_); }

  bool fits = false;
  std::span<double> numbers;

 private:
  Py_buffer view_{};
};

/// One step of plain vectors. Gives its warnings, or None if the arguments need converting.
nb::object step_plain(const Simulator& simulator, nb::handle state, nb::handle control, nb::handle next) {
  const VectorBuffer x(state, simulator.layout().state_size);
  const VectorBuffer u(control, simulator.layout().control_size);
  const VectorBuffer out(next, simulator.layout().state_size, PyBUF_WRITABLE);
  if (!x.fits || !u.fits || !out.fits) return nb::none();
  const Transition step = without_gil([&] { return simulator.step(x.numbers, u.numbers); });
  std::ranges::copy(step.next, out.numbers.begin());
  return nb::cast(step.warnings);
}

nb::list to_python(const std::vector<Slice>& slices) {
  nb::list all;
  for (const Slice& slice : slices)
    all.append(nb::make_tuple(slice.path, nb::tuple(nb::cast(slice.shape)), slice.offset));
  return all;
}

nb::dict to_python(const SimulatorLayout& layout) {
  nb::dict out;
  out["state_size"] = layout.state_size;
  out["tangent_size"] = layout.tangent_size;
  out["position_size"] = layout.position_size;
  out["velocity_size"] = layout.velocity_size;
  out["control_size"] = layout.control_size;
  out["output_size"] = layout.output_size;
  out["step_length"] = layout.step_length;
  out["states"] = to_python(layout.states);
  out["controls"] = to_python(layout.controls);
  out["parameters"] = to_python(layout.parameters);
  out["outputs"] = to_python(layout.outputs);
  return out;
}

nb::tuple run(const RegisteredOperation& registered, std::size_t members, bool is_batch,
              const std::vector<InputArray>& inputs, const std::vector<OutputArray>& outputs) {
  std::vector<Numbers> in(inputs.size());
  std::vector<std::span<double>> out(outputs.size());
  for (std::size_t k = 0; k < in.size(); ++k) in[k] = {inputs[k].data(), inputs[k].size()};
  for (std::size_t k = 0; k < out.size(); ++k) out[k] = {outputs[k].data(), outputs[k].size()};
  const BatchReport report = without_gil([&] { return registered.operation->run(members, is_batch, in, out); });
  return nb::make_tuple(report.warnings, report.failures);
}

/// From one of XLA's threads.
void tell_python(const BatchReport& report) {
  const nb::gil_scoped_acquire held;
  try {
    nb::module_::import_("saltus._errors").attr("report")(report.warnings, report.failures);
  } catch (const nb::python_error& error) {
    throw JobError(error.what());  // The user's filter turned the warning into an error.
  }
}

}  // namespace

void bind_simulator(nb::module_& module) {
  using nb::arg;
  using Registered = RegisteredOperation;
  nb::class_<Registered>(module, "Operation")
      .def_ro("key", &Registered::key)
      .def_prop_ro("output_sizes", [](const Registered& self) { return self.operation->output_sizes; })
      .def("run", run);

  nb::class_<Simulator>(module, "Simulator")
      .def_static(
          "make",
          [](const Scene& scene, const Paths& controls, const Paths& parameters, const Paths& outputs, long substeps,
             std::optional<std::size_t> contact_slots) {
            return without_gil([&] {
              return Simulator(scene, {controls, parameters, outputs, substeps, contact_slots});
            });
          },
          arg(), arg(), arg(), arg(), arg(), arg().none())
      .def("layout", [](const Simulator& self) { return to_python(self.layout()); })
      .def("warnings", &Simulator::warnings)
      .def("initial_state", [](const Simulator& self) { return to_numpy(self.initial_state()); })
      .def("initial_control", [](const Simulator& self) { return to_numpy(self.initial_control()); })
      .def("step_plain", step_plain, arg().none(), arg().none(), arg())
      .def("operation",
           [](const Simulator& self, const std::string& name) { return Registered(step_operation(self, name)); });

  module.def("rollout_operation", [](const Scene& scene, const Paths& inputs, const Paths& outputs, bool transposed) {
    return Registered(rollout_operation(scene, inputs, outputs, transposed));
  });
  module.def("xla_handler", [] { return nb::capsule(xla_handler(tell_python)); });
}

}  // namespace saltus::python
