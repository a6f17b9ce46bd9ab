#include "jobs/audit/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rollout/objective.hpp"

namespace saltus::inline jobs {
namespace {

using Impacts = std::vector<Impact>;

std::string words_for(const Impact& impact) {
  return fmt::format("the impact of {} and {} at {:.4g} s", impact.between[0], impact.between[1], impact.time);
}

const Impact* first_with(const Impacts& impacts, bool Impact::*trait) {
  const auto found = std::find_if(impacts.begin(), impacts.end(), [&](const Impact& impact) { return impact.*trait; });
  return found == impacts.end() ? nullptr : &*found;
}

class Explainer {
 public:
  Explainer(PathAudit& audit, const Result& own, RefinementStudy& study, const AuditedPath& variable,
            const Reference& reference)
      : audit_(audit),
        own_(own),
        study_(study),
        variable_(variable),
        reference_(reference),
        informative_(reference.most_informative()),
        fine_(study.refined(reference.refinement())) {}

  void explain() {
    if (audit_.verdict == Verdict::kink) return explain_kink();
    if (audit_.verdict == Verdict::right) return explain_right();
    if (audit_.verdict == Verdict::wrong) return explain_wrong();
    return audit_.sure ? explain_coarse() : explain_unsure();
  }

 private:
  void say(std::string cause, std::string advice) {
    audit_.cause = std::move(cause);
    audit_.advice = std::move(advice);
  }

  /// At the reference's step, on one side of the stencil; at its middle where that side is out of range.
  Impacts impacts_at(double side) const {
    try {
      return simulate(variable_.moved(fine_, informative_.direction.unit, side * informative_.derivative.width))
          .impacts;
    } catch (const Error&) {
      return simulate(fine_).impacts;
    }
  }

  bool touched() const {
    Objective objective(study_.scene(), {variable_.path()});
    objective.loss(objective.start());
    return objective.touched();
  }

  void explain_right() {
    if (!reference_.is_zero() || reference_.scale() > reference_.allowance()) return;  // Not flat, or a minimum.
    if (study_.own_step() || touched()) return say("The loss does not change with it here.", "");
    say("The loss does not change with it here, and there is no contact at all.",
        "If it is meant to act through a contact, start where that happens, or raise optimize.starts.");
  }

  std::string kink_event() const {
    const Impacts left = impacts_at(-1);
    const Impacts right = impacts_at(1);
    if (const Impact* impact = first_with(own_.impacts, &Impact::simultaneous)) {
      return words_for(*impact) + " is simultaneous with another, and their order changes the outcome";
    }
    if (const Impact* impact = first_with(own_.impacts, &Impact::grazing)) return words_for(*impact) + " is grazing";
    const auto [l, r] = std::mismatch(left.begin(), left.end(), right.begin(), right.end(),
                                      [](const Impact& a, const Impact& b) { return a.between == b.between; });
    if (l == left.end() && r == right.end()) {
      return "a contact or a limit is just about to open, close, stick or slip, or the loss has a corner of its own";
    }
    if (left.size() == right.size()) return words_for(*l) + " is simultaneous with another, and their order changes";
    const Impact& extra = left.size() > right.size() ? *l : *r;
    if (extra.time > 0.99 * fine_.duration())
      return words_for(extra) + " falls just at the end, and counts on one side only";
    return words_for(extra) + " happens on one side only, as a grazing one does";
  }

  void explain_kink() {
    const DirectionalDerivative& derivative = informative_.derivative;
    say(fmt::format("No derivative exists: along {} the one-sided derivatives are {:.3g} to the left and {:.3g} to the "
                    "right, within "
                    "{:.1g} of this value, because {}.",
                    informative_.direction.name, derivative.left, derivative.right, derivative.width, kink_event()),
        "Move the value a little off this point, and audit again.");
  }

  /// Whether the rollout's own stepping has the true derivative, which its gradient then fails to give.
  bool drops_derivative() const {
    Line line = variable_.line(study_.scene(), informative_.direction.unit);
    line.center = own_.loss;
    const double stepping = difference_quotient(line, 1e-7 * line.size);
    const double reported = dot_product(audit_.gradient.data, informative_.direction.unit);
    return std::abs(stepping - informative_.derivative.value) <
           0.2 * std::abs(reported - informative_.derivative.value);
  }

  /// The first impact whose time moves with the variable, by more than a step could make it seem to.
  std::optional<Impact> moving_impact() const {
    const Impacts left = impacts_at(-1);
    const Impacts right = impacts_at(1);
    const double step = fine_.duration() / static_cast<double>(fine_.steps());
    for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
      if (std::abs(left[i].time - right[i].time) < 2 * step) continue;
      return i < own_.impacts.size() && own_.impacts[i].between == left[i].between ? own_.impacts[i] : left[i];
    }
    return std::nullopt;
  }

  void explain_wrong() {
    const std::string type = contact_type(study_.scene());
    if (study_.own_step() || drops_derivative()) {
      return say("It is not the derivative of the rollout's own stepping: a plugin drops a derivative.",
                 "Look in the plugin for value(), or for work that is skipped where a number is zero.");
    }
    const std::string advice = type == default_contact
                                   ? "A finer step does not help. Move the value a little and audit again; if the "
                                     "verdict stays, rely on finite differences over a wide stencil."
                                   : "A finer step does not help. Set contact.type = \"toi\", which differentiates the "
                                     "time of each event, and can wrap any law as contact.toi.law.";
    if (const std::optional<Impact> impact = type == default_contact ? std::nullopt : moving_impact()) {
      return say(fmt::format("The time of {} moves with {}, and '{}' leaves that out of the gradient.",
                             words_for(*impact), audit_.path, type),
                 advice);
    }
    say(fmt::format("The time of a jump in force, such as a touchdown, a reversal of slip or the loss of a support, "
                    "moves with {}, and does not reach the gradient under '{}'.",
                    audit_.path, type),
        advice);
  }

  void explain_coarse() {
    std::string cause = "The step is too long: the gradient closes in on the reference as it shrinks.";
    if (const Impacts fine = simulate(fine_).impacts; fine.size() > own_.impacts.size() && own_.impacts.empty()) {
      cause += fmt::format(" At this step it misses {}.", words_for(fine[0]));
    }
    long enough = 2;
    while (enough <= study_.last() &&
           reference_.distance_around(study_, audit_.path, enough) > 0.75 * reference_.allowance())
      enough *= 2;
    say(cause, fmt::format("Raise world.steps to {}{}.", enough * study_.scene().steps(),
                           enough > study_.last() ? " or more" : ""));
  }

  void explain_unsure() {
    const std::string start = std::isfinite(audit_.uncertainty)
                                  ? fmt::format("The reference is unsure, by {:.0f}%", 100 * audit_.uncertainty)
                                  : "There is no reference";
    const std::string move = "Move the value a little off this point, and audit again.";
    if (!std::isfinite(audit_.uncertainty)) {
      return say(start + ": on one side of this value the scene is invalid, or diverges.", move);
    }
    const bool many_impacts = own_.impacts.size() > 20;
    if (const Impact* impact = first_with(own_.impacts, &Impact::grazing)) {
      return say(fmt::format("{}: {} is grazing, where the derivative has no bound.", start, words_for(*impact)), move);
    }
    if (const Impact* impact = first_with(own_.impacts, &Impact::simultaneous); impact && !many_impacts) {
      return say(fmt::format("{}: {} is simultaneous with another.", start, words_for(*impact)), move);
    }
    if (reference_.stalled() || many_impacts) {
      return say(fmt::format("{}: the loss does not settle as the step shrinks, so the motion is probably chaotic ({} "
                             "impacts).",
                             start, own_.impacts.size()),
                 "Shorten world.duration, or take the loss at an earlier time: a true gradient is of little use here.");
    }
    say(fmt::format("{}: at {} steps the loss still depends too much on where they fall.", start, fine_.steps()),
        study_.own_step() ? "Use float64." : fmt::format("Audit with --reference-steps {}.", 8 * fine_.steps()));
  }

  PathAudit& audit_;
  const Result& own_;
  RefinementStudy& study_;
  const AuditedPath& variable_;
  const Reference& reference_;
  const Measurement& informative_;
  Scene fine_;
};

}  // namespace

void explain(PathAudit& audit, const Result& own, RefinementStudy& study, const AuditedPath& variable,
             const Reference& reference) {
  Explainer(audit, own, study, variable, reference).explain();
  if (audit.verdict == Verdict::wrong && !audit.sure) {
    audit.cause +=
        fmt::format(" The reference is unsure, by {:.0f}%, but the error is far larger.", 100 * audit.uncertainty);
  }
}

}  // namespace saltus::inline jobs
