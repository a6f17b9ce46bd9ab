// Is a gradient true to the continuous-time physics of its own contact model?
//
// The loss converges as the step shrinks, even where its gradient does not. So the reference is a finite difference
// of the loss at a much finer step, over a stencil much wider than that step.
#pragma once

#include <cstdint>
#include <saltus/monitor.hpp>
#include <saltus/simulate.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace saltus {

enum class Verdict {
  right,   ///< Within 2% of the reference, or within the reference's own error.
  coarse,  ///< Off, but closing in as the step shrinks; or the reference is too unsure to confirm it.
  wrong,   ///< Off, and not closing in.
  kink,    ///< The left and right derivatives differ: there is no gradient.
};

/// "right", "coarse", "wrong" or "kink".
SALTUS_API std::string_view verdict_name(Verdict verdict);

/// The loss along one line through a variable's value, to draw.
struct LossSlice {
  std::string direction;                       ///< A component's path, or words such as "its gradient".
  std::vector<double> offset, loss;            ///< At the scene's own step. Offset 0 is the scene's value.
  std::vector<double> fine_offset, fine_loss;  ///< At the reference's step.
  double derivative = 0;                       ///< As the gradient has it.
  double reference_derivative = 0;
};

struct PathAudit {
  std::string path;
  Array gradient;
  Array reference;         ///< In the same shape.
  double error = 0;        ///< |gradient - reference| / |reference|, or over |gradient| if the reference is zero.
  double cosine = 1;       ///< Between the two. Descent makes progress while it is positive.
  double uncertainty = 0;  ///< The reference's own error, on the scale of `error`.
  Verdict verdict = Verdict::right;
  bool sure = true;     ///< False if the reference did not settle. The verdict is then never `right`.
  bool probed = false;  ///< The value is long, so the reference is measured along some directions only.
  std::string cause;    ///< In plain words; may be empty if it is right.
  std::string advice;   ///< What to do; may be empty.
  LossSlice slice;      ///< Empty unless asked for.
};

struct Audit {
  Result result;  ///< What gradient() gives.
  std::vector<PathAudit> paths;
  long reference_steps = 0;
  /// A model has a fixed frame time, so this is a check of the stepping at its own step, not of a limit.
  bool own_step = false;

  bool all_right() const {
    for (const PathAudit& path : paths) {
      if (path.verdict != Verdict::right) return false;
    }
    return true;
  }
};

struct AuditOptions {
  std::uint64_t seed = 0;  ///< Picks the directions along which a long value is probed.
  bool slices = false;     ///< Fill PathAudit::slice, at the cost of more rollouts.
  /// The least number of steps for the reference. By default they grow until it is sure, within a budget.
  long reference_steps = 0;
  Monitor monitor;
};

/// Throws as gradient() does.
SALTUS_API Audit audit(const Scene& scene, const std::vector<std::string>& wrt, const AuditOptions& options = {});

}  // namespace saltus
