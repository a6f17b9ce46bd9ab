#include <algorithm>
#include <array>
#include <saltus/audit.hpp>
#include <saltus/threads.hpp>

#include "jobs/audit/convergence.hpp"
#include "jobs/audit/explain.hpp"
#include "jobs/audit/reference.hpp"
#include "scene/inspect.hpp"

namespace saltus {
namespace {

/// As the step shrinks it reaches the reference, or its error is still falling where the budget ends.
bool closes_in(RefinementStudy& study, const std::string& path, const Reference& reference) {
  const auto distance_at = [&](long refinement) {
    return reference.distance_around(study, path, std::max(refinement, 1L));
  };
  for (long refinement = study.first();; refinement = std::min(4 * refinement, study.last())) {
    const double distance = distance_at(refinement);
    if (distance <= reference.allowance()) return true;
    const double before = distance_at(refinement / 4);
    // Settled on another value: no need to go on.
    if (refinement > study.first() && std::abs(distance - before) < 0.02 * distance) return false;
    if (refinement == study.last()) return keeps_falling(distance_at, refinement, reference.error());
  }
}

Verdict judge(RefinementStudy& study, const std::string& path, const Reference& reference, double distance) {
  if (reference.kink() != nullptr) return Verdict::kink;
  if (reference.is_sure() && distance <= reference.allowance()) return Verdict::right;
  if (!reference.is_sure() && !(distance > 4 * reference.error() && !reference.stalled())) return Verdict::coarse;
  return !study.own_step() && closes_in(study, path, reference) ? Verdict::coarse : Verdict::wrong;
}

void sample(const Line& line, double reach, int count, std::vector<double>& offsets, std::vector<double>& losses) {
  for (int i = -count; i <= count; ++i) offsets.push_back(reach * i / count);
  losses.resize(offsets.size());
  parallel_for(offsets.size(), [&](std::size_t i) { losses[i] = line.loss(offsets[i]); });
}

LossSlice slice_of(const RefinementStudy& study, const AuditedPath& variable, const Reference& reference,
                   const Numbers& gradient) {
  const auto& [direction, derivative] = reference.most_informative();
  LossSlice slice{.direction = direction.name,
                  .derivative = dot_product(gradient, direction.unit),
                  .reference_derivative = derivative.value};
  const Line own = variable.line(study.scene(), direction.unit);
  const double usual = 0.02 * own.size;
  const double reach = derivative.jump != 0 || derivative.width == 0 ? usual : std::min(usual, 4 * derivative.width);
  // A costly scene, which is one that the budget lets go no finer, gets fewer points.
  sample(own, reach, study.last() > 8 ? 100 : 10, slice.offset, slice.loss);
  if (study.own_step()) return slice;
  sample(variable.line(study.refined(reference.refinement()), direction.unit), reach, 4, slice.fine_offset,
         slice.fine_loss);
  return slice;
}

double ratio(double above, double below) { return above == 0 ? 0.0 : above / below; }

PathAudit compare_with(const Reference& reference, const std::string& path, const Array& gradient) {
  PathAudit audit{.path = path, .gradient = gradient, .reference = Array(gradient.shape, reference.numbers())};
  const double distance = reference.distance(gradient.data);
  const double length = euclidean_norm(gradient.data);
  audit.sure = reference.is_sure();
  if (audit.sure && reference.is_zero() && distance <= reference.allowance()) return audit;  // Two zeros agree.
  const double scale = reference.is_zero() ? std::max(length, reference.scale()) : reference.scale();
  audit.error = ratio(distance, scale);
  audit.uncertainty = ratio(reference.error(), scale);
  const double lengths = length * euclidean_norm(reference.numbers());
  audit.cosine = std::clamp(ratio(dot_product(gradient.data, reference.numbers()), lengths), -1.0, 1.0);
  return audit;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 4> names{"right", "coarse", "wrong", "kink"};
  return names.at(static_cast<std::size_t>(verdict));
}

Audit audit(const Scene& given, const std::vector<std::string>& wrt, const AuditOptions& options) {
  const std::vector<std::string> paths = variables_or_default(given, wrt);
  const Scene scene = with_tables_for(given, paths);
  if (options.reference_steps < 0 || options.reference_steps > 400'000'000) {
    throw InputError("the reference's steps must be from 0 to 400000000");
  }
  Audit whole{.result = gradient(scene, paths)};
  RefinementStudy study(scene, paths, options.reference_steps);
  whole.own_step = study.own_step();
  for (const std::string& path : paths) {
    const Array& reported = whole.result.gradient.at(path);
    if (reported.size() == 0) throw InputError(path + ": it has no numbers to audit; set it in the scene");
    const AuditedPath variable(scene, path);
    const Reference reference(study, variable, reported.data, options);
    PathAudit& one = whole.paths.emplace_back(compare_with(reference, path, reported));
    one.probed = variable.is_long();
    one.verdict = judge(study, path, reference, reference.distance(reported.data));
    explain(one, whole.result, study, variable, reference);
    if (options.slices) one.slice = slice_of(study, variable, reference, reported.data);
    whole.reference_steps = std::max(whole.reference_steps, reference.refinement() * scene.steps());
  }
  return whole;
}

}  // namespace saltus
