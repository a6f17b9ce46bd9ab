#include <fmt/format.h>

#include "audit_text.hpp"

namespace saltus::cli {
namespace {

Series tangent(std::string label, const std::vector<double>& offsets, const std::vector<double>& losses,
               double derivative) {
  const double middle = losses[losses.size() / 2];
  const double reach = 0.6 * offsets.back();
  return {std::move(label),
          {-reach, reach},
          {middle - derivative * reach, middle + derivative * reach},
          Series::Style::dashed};
}

Plot slice_plot(const PathAudit& audit) {
  const LossSlice& slice = audit.slice;
  const bool has_fine = !slice.fine_loss.empty();
  Plot plot{fmt::format("{}: {}", audit.path, verdict_text(audit)), "offset along " + slice.direction, "loss"};
  plot.series.push_back({"loss at the scene's step", slice.offset, slice.loss});
  plot.series.push_back(
      tangent(fmt::format("reported derivative {:.4g}", slice.derivative), slice.offset, slice.loss, slice.derivative));
  if (audit.verdict != Verdict::kink) {
    plot.series.push_back(tangent(fmt::format("true derivative {:.4g}", slice.reference_derivative), slice.offset,
                                  has_fine ? slice.fine_loss : slice.loss, slice.reference_derivative));
  }
  if (has_fine)
    plot.series.push_back({"loss at a fine step", slice.fine_offset, slice.fine_loss, Series::Style::points, 2});
  return plot;
}

std::string explanation(const PathAudit& audit) {
  return fmt::format("{}: {}{}{}", audit.path, audit.cause, audit.advice.empty() ? "" : " ", audit.advice);
}

class AuditCommand : public Command {
  void declare(Arguments& arguments) override {
    arguments.scene();
    arguments.wrt();
    declare_reference_steps(arguments, options_.reference_steps);
  }

  int run(Session& session) override {
    const Scene& scene = session.scene();
    session.reserve();
    options_.seed = session.arguments().seed;
    options_.slices = !session.arguments().out.empty();
    options_.monitor.progress = [&](const Progress& now) { session.progress(now.stage); };
    const Audit found = session.timed([&] { return audit(scene, session.wrt(), options_); });

    session.warn(found.result.warnings);
    session.json() = to_json(found);

    const std::vector<std::string> header{"path", "gradient", "reference", "error", "cosine", "verdict"};
    Rows rows;
    for (const PathAudit& path : found.paths) {
      const bool exists = path.verdict != Verdict::kink;
      rows.push_back({path.path, gradient_text(path.gradient), exists ? gradient_text(path.reference) : "none",
                      error_text(path), exists ? fmt::format("{:.3f}", path.cosine) : "-", verdict_text(path)});
    }
    const std::string method =
        found.own_step ? "differences at the scene's own step, since a model has a fixed frame time: this checks the "
                         "stepping, not a limit"
                       : fmt::format("differences of the loss at {} steps", found.reference_steps);
    session.field("loss", brief(found.result.loss));
    session.field("reference", method);
    session.table(header, rows);
    for (const PathAudit& path : found.paths) {
      if (!path.cause.empty()) session.paragraph(explanation(path));
    }

    session.draw([&](Report& report) {
      report.add_figure("reference", method);
      report.add_table("Audit", header, rows);
      for (const PathAudit& path : found.paths) {
        if (!path.cause.empty()) report.add_note(explanation(path));
        report.add_plot("audit." + path.path, slice_plot(path));
      }
      report.add_motion(scene);
    });
    return found.all_right() ? 0 : 1;
  }

  AuditOptions options_;
};

const Registration<AuditCommand> registration("audit", "Check a gradient against the continuous-time physics");

}  // namespace
}  // namespace saltus::cli
