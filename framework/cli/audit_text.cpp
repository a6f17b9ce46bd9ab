#include "audit_text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/numbers.hpp"

namespace saltus::cli {

Json to_json(const Audit& audit) {
  Json json = to_json(audit.result);
  for (const PathAudit& path : audit.paths) {
    json["audit"][path.path] = Json{{"gradient", path.gradient},
                                    {"reference", path.reference},
                                    {"error", path.error},
                                    {"cosine", path.cosine},
                                    {"verdict", std::string(verdict_name(path.verdict))},
                                    {"uncertainty", path.uncertainty},
                                    {"sure", path.sure},
                                    {"probed", path.probed},
                                    {"cause", path.cause},
                                    {"advice", path.advice}};
  }
  json["reference_steps"] = audit.reference_steps;
  json["own_step"] = audit.own_step;
  return json;
}

std::string gradient_text(const Array& gradient) {
  if (gradient.size() <= 4) return brief(gradient);
  return fmt::format("{} numbers, norm {:.6g}", gradient.size(), euclidean_norm(gradient.data));
}

std::string error_text(const PathAudit& audit) { return audit.verdict == Verdict::kink ? "-" : percent(audit.error); }

std::string percent(double share) {
  if (!std::isfinite(share)) return "-";
  if (share < 1e-4) return "<0.01%";
  if (share >= 100) return fmt::format("{:.2g} x", share);
  return share < 0.0995 ? fmt::format("{:.2g}%", 100 * share) : fmt::format("{:.0f}%", 100 * share);
}

std::string verdict_text(const PathAudit& audit) {
  return std::string(verdict_name(audit.verdict)) + (audit.sure || audit.verdict == Verdict::kink ? "" : " (unsure)");
}

void declare_reference_steps(Arguments& arguments, long& steps) {
  arguments.add("--reference-steps", &steps, "Take the reference at this many steps or more",
                {.lower = 0, .upper = 4e8});
}

}  // namespace saltus::cli
