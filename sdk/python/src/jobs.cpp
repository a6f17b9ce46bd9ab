// The jobs of the commands, with their results as dictionaries, and the report that shows those.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <saltus/audit.hpp>
#include <saltus/export.hpp>
#include <saltus/fit.hpp>
#include <saltus/report.hpp>

#include "interpreter.hpp"

namespace saltus::python {
namespace {

using Paths = std::vector<std::string>;
using Files = std::vector<std::filesystem::path>;

Mode mode_named(const std::string& name) {
  const std::map<std::string, Mode> modes{
      {"auto", Mode::automatic}, {"reverse", Mode::reverse}, {"forward", Mode::forward}, {"finite", Mode::finite}};
  if (!modes.contains(name)) throw InputError("the mode is auto, reverse, forward or finite, not '" + name + "'");
  return modes.at(name);
}

/// Runs job(monitor) without the GIL. A search ends early if `progress` returns true.
template <class Job>
auto monitored(const nb::object& progress, Job job) {
  LongCall call;
  std::atomic<bool> enough = false;
  Monitor monitor{.stop_requested = [&] { return enough || call.stopped; }};
  if (!progress.is_none()) {
    monitor.progress = [&](const Progress& now) {
      call.call_python([&] { enough = nb::bool_(progress(now.stage, now.done, now.total, now.loss)) || enough; });
    };
  }
  return call.run([&] { return job(monitor); });
}

nb::dict to_python(const Result& result) {
  nb::list impacts;
  for (const Impact& hit : result.impacts) {
    impacts.append(nb::make_tuple(hit.time, nb::make_tuple(hit.between[0], hit.between[1]), hit.impulse, hit.speed,
                                  hit.grazing, hit.simultaneous, hit.flat));
  }
  nb::dict out;
  out["loss"] = result.loss;
  out["losses"] = result.losses;
  out["violation"] = result.violation;
  out["final"] = to_numpy(result.final);
  out["impacts"] = impacts;
  out["approximate_steps"] = result.approximate_steps;
  out["gradient"] = to_numpy(result.gradient);
  out["warnings"] = result.warnings;
  out["time"] = to_numpy(result.trajectory.time);
  out["trajectory"] = to_numpy(result.trajectory.values);
  return out;
}

/// What an Optimum and a Fit have in common.
template <class Search>
void add_search(nb::dict& out, const Search& search) {
  out["scene"] = nb::cast(search.scene, nb::rv_policy::copy);
  out["variables"] = to_numpy(search.variables);
  out["initial_loss"] = search.initial_loss;
  out["evaluations"] = search.evaluations;
  out["converged"] = search.converged();
  out["reason"] = search.reason;
}

nb::dict run_optimize(const Scene& scene, const Paths& variables, const std::string& mode, std::uint64_t seed,
                      const nb::object& progress) {
  const Optimum optimum = monitored(progress, [&](const Monitor& monitor) {
    return optimize(scene, {.variables = variables, .gradient = {mode_named(mode)}, .seed = seed, .monitor = monitor});
  });
  nb::dict out = to_python(optimum.result);
  add_search(out, optimum);
  out["curve"] = to_numpy(optimum.curve);
  out["method"] = optimum.method;
  return out;
}

nb::dict run_fit(const Scene& scene, const Files& files, const Paths& variables, bool robust, std::uint64_t seed,
                 const nb::object& progress) {
  const Fit fitted = monitored(progress, [&](const Monitor& monitor) {
    return fit(scene, read_recordings(scene, files),
               {.variables = variables, .robust = robust, .seed = seed, .monitor = monitor});
  });
  nb::dict out;
  add_search(out, fitted);
  out["loss"] = fitted.loss;
  out["standard_error"] = to_numpy(fitted.standard_error);
  out["undetermined"] = fitted.undetermined;
  nb::list determined;
  for (const auto& [terms, value, error] : fitted.determined) {
    nb::dict coefficients;
    for (const auto& [path, coefficient] : terms) coefficients[path.c_str()] = coefficient;
    determined.append(nb::make_tuple(coefficients, value, error));
  }
  out["determined"] = determined;
  out["names"] = fitted.names;
  out["covariance"] = to_numpy(fitted.covariance);
  out["explains_data"] = fitted.explains_data;
  out["error"] = fitted.evaluation.error;
  out["warnings"] = fitted.warnings;
  return out;
}

nb::tuple run_export(const Scene& scene, const std::filesystem::path& file, bool urdf, const std::string& model) {
  const ExportOptions options{urdf ? RobotFormat::urdf : RobotFormat::mjcf, model};
  const Exported exported = without_gil([&] { return export_robot(scene, file, options); });
  return nb::make_tuple(exported.written, exported.warnings);
}

nb::dict run_audit(const Scene& scene, const Paths& wrt, std::uint64_t seed, const nb::object& progress) {
  const Audit found = monitored(
      progress, [&](const Monitor& monitor) { return audit(scene, wrt, {.seed = seed, .monitor = monitor}); });
  nb::dict paths;
  for (const PathAudit& path : found.paths) {
    paths[path.path.c_str()] =
        nb::make_tuple(to_numpy(path.gradient), to_numpy(path.reference), path.error, path.cosine,
                       std::string(verdict_name(path.verdict)), path.cause, path.advice);
  }
  nb::dict out = to_python(found.result);
  out["audit"] = paths;
  return out;
}

nb::list recordings_in(const Scene& scene, const Files& files) {
  nb::list all;
  for (const Recording& recording : without_gil([&] { return read_recordings(scene, files); })) {
    nb::dict arrays = to_numpy(recording.values);
    arrays["time"] = to_numpy(recording.time);
    all.append(nb::make_tuple(arrays, recording.warnings));
  }
  return all;
}

void bind_report(nb::module_& module) {
  nb::class_<Report>(module, "Report")
      .def(nb::init<const std::filesystem::path&, std::string>())
      .def("protect", [](Report& report, const Scene& scene) { report.protect(scene); })
      .def("add_warning", [](Report& report, const std::string& text) { report.add_warning(text); })
      .def("add_note", [](Report& report, const std::string& text) { report.add_note(text); })
      .def("add_figure",
           [](Report& report, const std::string& label, const std::string& text) { report.add_figure(label, text); })
      .def("add_table", [](Report& report, const std::string& title, const Paths& header,
                           const std::vector<Paths>& rows) { report.add_table(title, header, rows); })
      .def("add_curve",
           [](Report& report, const std::vector<double>& losses) {
             const bool above_zero = std::ranges::all_of(losses, [](double loss) { return loss > 0; });
             report.add_plot("loss", {.title = "Loss",
                                      .x_label = "iteration",
                                      .y_label = "loss",
                                      .series = {{.y = losses}},
                                      .log_y = above_zero});
           })
      .def("add_gradient",
           [](Report& report, const std::map<std::string, InputArray>& arrays) {
             Values gradient;
             for (const auto& [path, array] : arrays) gradient.emplace(path, from_numpy(array));
             report.add_gradient(gradient);
           })
      .def("add_motion",
           [](Report& report, const Scene& scene) {
             without_gil([&] {
               report.add_motion(scene);
               return 0;
             });
           })
      .def("add_scene", [](Report& report, const Scene& scene) { report.add_scene(scene); })
      .def("write", [](Report& report) { report.write(); });
}

}  // namespace

void bind_jobs(nb::module_& module) {
  using nb::arg;
  module.def("simulate", [](const Scene& scene, std::size_t rows, const Paths& paths) {
    return to_python(without_gil([&] { return simulate(scene, {rows, paths}); }));
  });
  module.def("gradient", [](const Scene& scene, const Paths& wrt, const std::string& mode) {
    return to_python(without_gil([&] { return gradient(scene, wrt, {mode_named(mode)}); }));
  });
  module.def("optimize", run_optimize, arg(), arg(), arg(), arg(), arg().none());
  module.def("fit", run_fit, arg(), arg(), arg(), arg(), arg(), arg().none());
  module.def("audit", run_audit, arg(), arg(), arg(), arg().none());
  module.def("export", run_export);
  module.def("read_recordings", recordings_in);
  bind_report(module);
}

}  // namespace saltus::python
