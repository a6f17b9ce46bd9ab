#include "rollout/gradient_warnings.hpp"

#include "base/numbers.hpp"

namespace saltus::inline rollout {
namespace {

/// Chaos takes several impacts. And it is looked for only where changing the variables by `probed_share` would, by the
/// gradient, change the loss by this share of itself.
constexpr std::size_t fewest_chaotic_impacts = 4;
constexpr double probed_share = 1e-4, suspicious_change = 0.1;

void warn_of_first(Result& result, bool Impact::*trait, std::string_view message) {
  const auto found = std::ranges::find_if(result.impacts, trait);
  if (found == result.impacts.end()) return;
  result.warnings.push_back(fmt::format("the impact of {} and {} at t = {:.6g} s {}", found->between[0],
                                        found->between[1], found->time, message));
}

/// By one pass in Jets, along a direction in which every variable moves.
bool tilts_a_landing(Evaluator& evaluator, std::span<const double> x) {
  std::vector<Jet> jets;
  for (const double number : x)
    jets.emplace_back(number).v[0] = 1.0 + 0.5 * std::sin(2.4 * static_cast<double>(jets.size()));
  try {
    return evaluator.evaluate(jets.data(), false).tilted();
  } catch (const JobError&) {
    return true;  // Some model has no forward mode.
  }
}

}  // namespace

void warn_of_contact_model(const Assembly<double>& assembly, std::vector<std::string>& warnings) {
  for (const Law<double>& law : assembly.laws) {
    if (const std::string caveat = law.label.empty() ? "" : law.plugin->gradient_caveat(); !caveat.empty()) {
      warnings.push_back(
          fmt::format("gradients through {} can be wrong however short the step: {}. Check them with `saltus audit`",
                      law.label, caveat));
    }
  }
  for (const LossPart<double>& part : assembly.losses) {
    if (!assembly.has_soft_laws || !part.schedule.reads_force || part.schedule.kind != Schedule::Kind::mean) continue;
    warnings.push_back(fmt::format(
        "{} samples a soft contact's force once in each step. Its gradient is wrong where that force jumps, and at a "
        "peak needs a step far shorter than the bounce; check it with `saltus audit`, or use contact_impulse",
        part.label));
  }
  std::string caveat = assembly.contact->stepping_caveat();
  if (const std::string own = assembly.contact->gradient_caveat(); !own.empty())
    caveat += (caveat.empty() ? "" : "; and ") + own;
  const std::string remedy =
      assembly.contact->force_law() != nullptr ? "Make it contact.toi.law" : "Set contact.type = \"toi\"";
  if (!caveat.empty()) {
    warnings.push_back(
        fmt::format("gradients through {} can be wrong however short the step: {}. {} them with `saltus audit`",
                    assembly.contact_label, caveat,
                    assembly.contact->locates_events() ? "Check" : remedy + " for right ones, or check"));
  } else if (!assembly.contact->locates_events()) {
    warnings.push_back(
        fmt::format("{} does not locate where contacts begin and end, so the gradient's error may be of first order in "
                    "the step, and large where contact is stiff. {} to locate them; `saltus audit` measures it",
                    assembly.contact_label, remedy));
  }
}

void warn_of_impacts(Evaluator& evaluator, std::span<const double> x, Result& result) {
  warn_of_first(result, &Impact::grazing, "is grazing: near it the gradient grows without bound");
  warn_of_first(result, &Impact::simultaneous,
                "coincides with another that it affects: the loss may have a kink there, and then no gradient exists");
  if (!x.empty() && std::ranges::any_of(result.impacts, &Impact::flat) && tilts_a_landing(evaluator, x)) {
    warn_of_first(result, &Impact::flat,
                  "is exactly flat, and the variables tilt a flat landing: the loss may jump there, and then no "
                  "gradient exists");
  }
}

void warn_of_chaos(Evaluator& evaluator, std::span<const double> gradient, Result& result) {
  std::vector<double> x = evaluator.request.start;
  // Each path moves by a share of its own size, since their units differ.
  double predicted = 0;
  for (const Variable& variable : evaluator.request.variables) {
    const std::span numbers = std::span(x).subspan(variable.offset, variable.count);
    const std::span part = gradient.subspan(variable.offset, variable.count);
    const double magnitude = euclidean_norm(part), distance = probed_share * euclidean_norm(numbers);
    for (std::size_t i = 0; i < variable.count && magnitude > 0.0; ++i) numbers[i] += distance * part[i] / magnitude;
    predicted += magnitude * distance;
  }
  if (result.impacts.size() < fewest_chaotic_impacts || !(predicted > suspicious_change * std::abs(result.loss)))
    return;
  // Uphill, a smooth loss near its minimum rises by more than is predicted, and a chaotic one by less.
  try {
    const double change = evaluator.evaluate(x).scorer.total - result.loss;
    if (change > 0.5 * predicted) return;
    result.warnings.push_back(
        fmt::format("the motion is chaotic, so the gradient is of no use: for a change of the variables by {:g} of "
                    "their size it predicts that the loss changes by {:.3g}, and it changes by {:.3g}. Shorten "
                    "world.duration, or lower the restitution",
                    probed_share, predicted, change));
  } catch (const Error&) {
    // The probe left the variables' range, which says nothing of chaos.
  }
}

}  // namespace saltus::inline rollout
