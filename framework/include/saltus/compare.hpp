// One scene under every installed contact model, side by side.
#pragma once

#include <optional>
#include <saltus/audit.hpp>
#include <saltus/optimize.hpp>
#include <string>
#include <vector>

namespace saltus {

/// A contact model, or `toi` around another law than the scene's: "lcp", "toi+convex".
struct ContactChoice {
  std::string name;
  Scene scene;  ///< Under that model.
};

/// `toi` first, then `toi` with each other impulse law, then the other installed contact models.
/// Throws InputError if one of them refuses the scene; compare() reports that and goes on.
SALTUS_API std::vector<ContactChoice> contact_choices(const Scene& scene);

struct CompareOptions {
  std::uint64_t seed = 0;    ///< As for audit() and optimize().
  long reference_steps = 0;  ///< As for audit().
  /// A setting, such as "world.steps", and values for it as in Scene::configure(). Empty for no sweep.
  std::string sweep_path;
  std::vector<std::string> sweep_values;
  bool optimize = false;  ///< Also minimise the loss over `wrt`, as the scene's `[optimize]` says.
  Monitor monitor;
};

struct ComparedModel {
  std::string name;
  std::string failure;  ///< Why it gave no gradient, in which case only `name` holds.
  Audit audit;
  double seconds = 0;  ///< Of one gradient.
  /// The distance of its gradient from that of `toi`, relative to that; the largest over the paths. NaN if `toi`
  /// failed.
  double distance = 0;
  /// For each value of the sweep, the audit's largest error over the paths. NaN where it failed.
  std::vector<double> sweep_errors;
  std::optional<Optimum> optimum;  ///< If asked for, and it did not fail.
  double replayed_loss = 0;        ///< Of that solution under `toi`; NaN if that failed.
};

struct Comparison {
  std::vector<ComparedModel> models;  ///< In the order of contact_choices().
  std::vector<std::string> warnings;
};

/// Throws InputError for a wrong path or value.
SALTUS_API Comparison compare(const Scene& scene, const std::vector<std::string>& wrt,
                              const CompareOptions& options = {});

}  // namespace saltus
