// Identifies a scene's parameters from recordings, and measures how well a scene predicts them.
#pragma once

#include <map>
#include <saltus/optimize.hpp>
#include <saltus/recording.hpp>
#include <string>
#include <vector>

namespace saltus {

/// What a scene makes of one recording.
struct Prediction {
  Scene scene;            ///< Following the recording, from the initial state that was used.
  Trajectory trajectory;  ///< Each recorded state and result, at the recording's times.
  /// By path, the mean over rows of the distance between prediction and recording; for an orientation, the angle.
  std::map<std::string, double> error;
};

struct Evaluation {
  std::map<std::string, double> error;  ///< The mean over the recordings that have the path.
  std::vector<Prediction> predictions;  ///< One for each recording.
  std::vector<std::string> warnings;
};

/// Predicts each recording from its start. An initial state that must be estimated comes from the first fifth of the
/// rows. Throws InputError for a recording that does not suit the scene, and JobError if a rollout diverges.
SALTUS_API Evaluation evaluate(const Scene& scene, const std::vector<Recording>& recordings);

struct FitOptions {
  std::vector<std::string> variables;  ///< May hold `*` and `.inertial`. Default: the scene's `[optimize] variables`.
  bool robust = false;                 ///< Discounts outliers, by a Cauchy loss scaled to the residuals' median.
  Mode mode = Mode::automatic;         ///< Of the Jacobian: Jets, unless Mode::finite.
  std::uint64_t seed = 0;              ///< Draws the starts after the first.
  Monitor monitor;
};

struct Fit {
  /// A weighted sum of the variables' numbers that the recordings determine. Where they determine a curved function,
  /// such as a ratio, it is the tangent to that at the solution.
  struct Combination {
    std::vector<std::pair<std::string, double>> terms;  ///< A number's path, and its coefficient.
    double value = 0, standard_error = 0;
  };

  Scene scene;       ///< With the variables set.
  Values variables;  ///< By path.
  /// In each variable's shape. Infinite where neither recordings nor priors determine the number; NaN if interrupted.
  Values standard_error;
  /// Each group of numbers that can change together without changing the predictions. It may be a single one.
  std::vector<std::vector<std::string>> undetermined;
  std::vector<Combination> determined;  ///< A basis of all that the recordings determine.
  std::vector<std::string> names;       ///< The path of each number, in the order of the variables.
  Array covariance;  ///< A row and a column for each of `names`; not finite where a standard error is not.
  /// False if 2% of the loss or more persists from row to row, and that at least doubles some standard error.
  bool explains_data = true;
  double loss = 0;          ///< The mean over the recordings; plain squares even for a robust fit.
  double initial_loss = 0;  ///< Infinite if the scene as given diverges.
  Evaluation evaluation;    ///< On the fitted recordings, from the fitted initial states.
  long evaluations = 0;     ///< Passes over the recordings, the short and coarse ones included.
  Stop stop = Stop::converged;
  std::string reason;  ///< `stop` as a sentence for a person.
  std::vector<std::string> warnings;

  std::size_t rank() const { return determined.size(); }
  bool converged() const { return stop == Stop::converged; }
};

/// Minimises the mean over the recordings of the scene's loss, which needs a `tracking` loss. It obeys `bounds`,
/// `prior`, `iterations`, `starts` and `spread` of `[optimize]`. The result does not depend on threads or ranks.
SALTUS_API Fit fit(const Scene& scene, const std::vector<Recording>& recordings, const FitOptions& options = {});

}  // namespace saltus
