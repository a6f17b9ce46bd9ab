#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <saltus/compare.hpp>
#include <saltus/plugins.hpp>
#include <saltus/threads.hpp>

#include "base/announce.hpp"
#include "jobs/audit/refinement_study.hpp"
#include "jobs/audit/variable.hpp"
#include "jobs/solve/settings.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

using Paths = std::vector<std::string>;

std::vector<std::string> choice_names(const Scene& scene, const PluginList& installed) {
  const Node& law = document(scene)["contact"][default_contact]["law"];
  std::vector<std::string> names{default_contact};
  std::vector<std::string> others;
  for (const PluginInfo& plugin : installed.plugins) {
    if (plugin.kind != "contact" || plugin.name == default_contact) continue;
    others.push_back(plugin.name);
    if ((plugin.has_impulse_law || plugin.has_force_law) && plugin.name != (law ? law.text : "lcp"))
      names.push_back(names[0] + "+" + plugin.name);
  }
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

Scene under(Scene scene, const std::string& name) {
  const std::string wrapper = fmt::format("{}+", default_contact);
  if (!name.starts_with(wrapper)) return scene.configure("contact.type", '"' + name + '"');
  scene.configure("contact.type", default_contact);
  return scene.configure(fmt::format("contact.{}.law", default_contact), '"' + name.substr(wrapper.size()) + '"');
}

double relative_distance(const Array& got, const Array& truth) {
  const double distance = euclidean_norm(plus_scaled(got.data, -1, truth.data));
  return distance == 0
             ? 0.0
             : distance / (euclidean_norm(truth.data) > 1e-9 * distance ? euclidean_norm(truth.data) : distance);
}

double worst_error(const Audit& audit) {
  double worst = 0;
  for (const PathAudit& path : audit.paths) worst = std::max(worst, path.error);
  return worst;
}

/// The best of a few runs, if they are short.
double time_gradient(const Scene& scene, const Paths& paths) {
  double best = HUGE_VAL;
  for (int run = 0; run < 5 && (run == 0 || best < 0.1); ++run) {
    const auto start = std::chrono::steady_clock::now();
    gradient(scene, paths);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

double error_at(const Scene& scene, const Paths& paths, const Audit& known, const CompareOptions& options) {
  const Result result = gradient(scene, paths);
  if (result.loss == known.result.loss && result.gradient == known.result.gradient) return worst_error(known);
  const bool reusable = std::all_of(known.paths.begin(), known.paths.end(), [](auto& path) { return path.sure; });
  if (options.sweep_path != "world.steps" || known.own_step || !reusable) {
    return worst_error(audit(scene, paths, {.seed = options.seed, .reference_steps = options.reference_steps}));
  }
  // The limit does not depend on the step.
  double worst = 0;
  for (const PathAudit& path : known.paths) {
    const Array& got = result.gradient.at(path.path);
    const bool two_zeros = path.error == 0 && euclidean_norm(plus_scaled(got.data, -1, path.gradient.data)) < 1e-12;
    if (!two_zeros) worst = std::max(worst, relative_distance(got, path.reference));
  }
  return worst;
}

class Comparer {
 public:
  Comparer(const Scene& scene, Paths paths, const CompareOptions& options)
      : scene_(scene), paths_(std::move(paths)), options_(options) {}

  Comparison run() {
    const PluginList installed = list_plugins(plugin_paths(scene_));
    comparison_.warnings = installed.warnings;
    for (const std::string& name : choice_names(scene_, installed)) comparison_.models.push_back({.name = name});
    std::vector<ComparedModel>& models = comparison_.models;
    parallel_for(models.size(), [&](std::size_t i) { audit_model(models[i]); });
    for (ComparedModel& model : models) {
      tell(model.name);
      if (!model.failure.empty()) continue;
      model.seconds = time_gradient(under(scene_, model.name), paths_);
      measure_distance(model, models[0]);
      sweep(model);
      if (options_.optimize) optimize_model(model);
    }
    tell("");  // A search that was stopped is no result.
    return std::move(comparison_);
  }

 private:
  void tell(const std::string& text) {
    const std::lock_guard lock(mutex_);
    announce(options_.monitor, {text});
  }

  void audit_model(ComparedModel& model) {
    AuditOptions options{.seed = options_.seed, .reference_steps = options_.reference_steps};
    options.monitor = {[&](const Progress& now) { tell(model.name + ": " + now.stage); }};
    try {
      model.audit = audit(under(scene_, model.name), paths_, options);
    } catch (const Error& error) {
      model.failure = error.what();
    }
  }

  void measure_distance(ComparedModel& model, const ComparedModel& standard) const {
    if (!standard.failure.empty()) model.distance = std::nan("");
    for (std::size_t i = 0; i < standard.audit.paths.size(); ++i) {
      const PathAudit& own = model.audit.paths[i];
      const PathAudit& other = standard.audit.paths[i];
      if (own.error == 0 && other.error == 0 && euclidean_norm(other.gradient.data) < 1e-12) continue;  // Two zeros.
      model.distance = std::max(model.distance, relative_distance(own.gradient, other.gradient));
    }
  }

  void sweep(ComparedModel& model) {
    const std::vector<std::string>& values = options_.sweep_values;
    model.sweep_errors.assign(values.size(), std::nan(""));
    std::vector<std::string> failures(values.size());
    parallel_for(values.size(), [&](std::size_t i) {
      tell(fmt::format("{}: {} = {}", model.name, options_.sweep_path, values[i]));
      try {
        const Scene scene = under(scene_, model.name).configure(options_.sweep_path, values[i]);
        model.sweep_errors[i] = error_at(scene, paths_, model.audit, options_);
      } catch (const Error& error) {
        failures[i] = fmt::format("{} at {} = {}: {}", model.name, options_.sweep_path, values[i], error.what());
      }
    });
    std::erase(failures, "");
    comparison_.warnings.insert(comparison_.warnings.end(), failures.begin(), failures.end());
  }

  void optimize_model(ComparedModel& model) {
    tell(model.name + ": optimizing");
    model.replayed_loss = std::nan("");
    try {
      model.optimum = optimize(
          under(scene_, model.name),
          {.variables = paths_, .seed = options_.seed, .monitor = {.stop_requested = options_.monitor.stop_requested}});
      Scene replay = under(scene_, default_contact);
      for (const auto& [path, value] : model.optimum->variables) replay.set(path, value);
      model.replayed_loss = simulate(replay).loss;
    } catch (const Error& error) {
      comparison_.warnings.push_back(
          fmt::format("{}: {} failed: {}", model.name, model.optimum ? "the replay" : "optimizing", error.what()));
    }
  }

  const Scene& scene_;
  Paths paths_;
  const CompareOptions& options_;
  Comparison comparison_;
  std::mutex mutex_;
};

}  // namespace

std::vector<ContactChoice> contact_choices(const Scene& scene) {
  std::vector<ContactChoice> choices;
  for (const std::string& name : choice_names(scene, list_plugins(plugin_paths(scene)))) {
    choices.push_back({name, under(scene, name)});
  }
  return choices;
}

Comparison compare(const Scene& scene, const std::vector<std::string>& wrt, const CompareOptions& options) {
  Paths paths = variables_or_default(scene, wrt);
  // A fault of the input is no model's failure, so it is looked for first.
  try {
    gradient(scene, paths);
  } catch (const JobError&) {
    // Other models may well succeed, and this one's row will say why it did not.
  }
  for (const std::string& path : paths) require_movable(scene, path);
  if (options.optimize) check_optimize_table(scene);
  for (const std::string& value : options.sweep_values) Scene(scene).configure(options.sweep_path, value).steps();
  return Comparer(scene, std::move(paths), options).run();
}

}  // namespace saltus
