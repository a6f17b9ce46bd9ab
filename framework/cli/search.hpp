// What the commands that minimise share.
#pragma once

#include <fmt/format.h>

#include <array>
#include <saltus/optimize.hpp>

#include "command.hpp"

namespace saltus::cli {

/// Shows progress on a terminal, and makes Ctrl-C end the search with its best point.
inline Monitor terminal_monitor(Session& session) {
  session.catch_interrupt();
  const auto show = [&session](const Progress& now) {
    session.progress(fmt::format("loss {:.6g} after {} evaluations  {}", *now.loss, now.done, now.stage));
  };
  return {show, &Session::interrupted};
}

/// A setting of a contact model that is not in use is no path of the scene as given, and keeps its value.
inline Array value_before(const Scene& scene, const std::string& path, const Array& after) {
  try {
    return scene.get(path);
  } catch (const InputError&) {
    return after;
  }
}

inline const char* name_of(Stop stop) {
  constexpr std::array names{"converged", "iteration_limit", "flat", "failed", "interrupted"};
  return names[static_cast<std::size_t>(stop)];
}

inline bool is_finished(Stop stop) { return stop != Stop::failed && stop != Stop::interrupted; }

/// A search that did not run its course is a failure, so that `saltus optimize ... && next` stops there.
inline int status_of(Stop stop) { return is_finished(stop) ? 0 : 1; }

/// Adds what `optimize` and `compare --optimize` both say of a search.
inline void add_search(Json& json, const Optimum& optimum) {
  json["initial_loss"] = optimum.initial_loss;
  json["evaluations"] = optimum.evaluations;
  json["converged"] = optimum.converged();
  json["stop"] = name_of(optimum.stop);
  json["reason"] = optimum.reason;
  json["method"] = optimum.method;
  json["variables"] = optimum.variables;
}

inline Plot loss_plot(const std::vector<double>& curve) {
  const bool spans_decades = curve.back() >= 0 && curve.back() < 0.01 * curve.front();
  return {.title = "Loss",
          .x_label = "iteration",
          .y_label = "best loss so far",
          .series = {{.y = curve}},
          .log_y = spans_decades};
}

}  // namespace saltus::cli
