#include "jobs/fit/stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "base/ranks.hpp"

namespace saltus::inline jobs {
namespace {

/// An early stage only has to find the right valley.
constexpr Patience hasty{.gain = 1e-3, .rejections = 3};
constexpr Patience hasty_and_near{.gain = 1e-2, .rejections = 6, .damping = 1e-5};
constexpr std::array shares{0.25, 0.5, 1.0};  ///< Of each recording, in the early stages.
constexpr long hasty_iterations = 15;
constexpr const char* last_label = "whole recordings";
/// The most by which the priors' weight falls at once. A search can follow a curved valley towards the guess only while
/// its floor is not far flatter than its walls, so the priors start strong and fade to the level of the noise.
constexpr double fading = 30;

struct Candidate {
  Point x;
  double loss = HUGE_VAL;
};

double column_squares(const Linearization& term, std::size_t column) {
  const std::size_t n = term.residual.size();
  double squares = 0;
  for (std::size_t row = 0; row < n; ++row) squares += std::pow(term.jacobian[row * n + column], 2);
  return squares;
}

class Stages {
 public:
  Stages(const FitProblem& problem, Misfit& whole, const StageSettings& settings, Watch& watch)
      : problem_(problem),
        whole_(whole),
        settings_(settings),
        watch_(watch),
        search_space_(problem.bodies.search_space(problem.space)),
        fallback_(problem.start) {}

  Staged run() {
    draw_starts();
    for (const double share : shares) {
      if (settings_.iterations > 0 && !interrupted_) run_early_stage(share, false);
    }
    const auto is_measured = [](double deviation) { return std::isfinite(deviation); };
    const bool has_noisy_rows =
        std::ranges::any_of(std::span(problem_.deviation).subspan(problem_.shared), is_measured);
    if (!has_noisy_rows || settings_.iterations == 0 || interrupted_ || !correct_first_rows()) {
      whole_.moves_measured_states = false;
      run_last_stage();
      whole_.moves_measured_states = true;
    }
    Staged staged{std::move(last_), {}, !widths_.empty()};
    staged.outcome.x = candidates_.front().x;
    staged.outcome.loss = candidates_.front().loss;
    if (interrupted_) staged.outcome.stop = Stop::interrupted;
    if (!interrupted_ && std::isfinite(staged.outcome.loss)) {
      try {
        staged.evidence = whole_.evidence_at(staged.outcome.x, widths_);
        staged.least_errors = least_errors(candidates_.front());
        if (staged.rough) staged.ripple = ripple_height(staged.outcome.x);
      } catch (const Error& error) {
        staged.outcome.stop = Stop::failed;
        staged.outcome.failure = error.what();
      }
    }
    staged.outcome.evaluations = evaluations_ + whole_.evaluations();
    return staged;
  }

 private:
  Point drawn_around(const Point& center, double spread, long index) const {
    std::vector<Quantity> variables;
    for (const std::string& path : problem_.variables) variables.push_back(problem_.scene.describe(path));
    return problem_.bodies.nearest(
        draw_around(problem_.space, variables, center, spread, settings_.seed, static_cast<std::uint64_t>(index)));
  }

  void draw_starts() {
    candidates_.push_back({problem_.start});
    for (long index = 1; index < settings_.starts && settings_.iterations > 0; ++index)
      candidates_.push_back({drawn_around(problem_.start, settings_.spread, index)});
  }

  /// The coarsest steps whose error is small beside the misfit that is left. Rows are step boundaries in any case.
  std::unique_ptr<Misfit> coarsest_misfit(double share) {
    constexpr double tolerated = 0.3;
    const Recording& recording = problem_.recordings.front();
    const double row =
        (recording.time.back() - recording.time.front()) / static_cast<double>(recording.time.size() - 1);
    const double steps_per_row = row * static_cast<double>(problem_.scene.steps()) / problem_.scene.duration();
    Misfit fine(problem_, std::min(share, 0.25), 1);  // Later on, chaos would hide the steps' own error.
    for (auto factor = static_cast<long>(std::min(std::ceil(steps_per_row) + 1, 32.0)); factor >= 3; factor /= 3) {
      try {
        Misfit coarse(problem_, std::min(share, 0.25), factor);
        ++evaluations_;
        if (coarse.disagreement(fine, candidates_.front().x) > tolerated) continue;
        auto chosen = std::make_unique<Misfit>(problem_, share, factor);
        if (std::isfinite(chosen->loss(candidates_.front().x))) return chosen;
      } catch (const InputError&) {  // A signal has more pieces than there would be steps.
      }
    }
    return std::make_unique<Misfit>(problem_, share, 1);
  }

  void descend(Misfit& misfit, Candidate& candidate, const std::string& label, const Patience& patience,
               long iterations, const std::vector<double>& widths = {}) {
    if (interrupted_ || !std::isfinite(candidate.loss)) return;
    const RealBodies& bodies = problem_.bodies;
    Search search(watch_, label, bodies.to_search(candidate.x), candidate.loss,
                  std::min(iterations, settings_.iterations), true);
    const SumOfSquares squares = bodies.in_search_numbers(misfit.squares(widths));
    const auto loss = [&](const Point& at) { return total_loss(squares.evaluate(at, false)); };
    minimize_levenberg_marquardt(squares, search_space_, patience, search);
    if (step_off_bounds(loss, search_space_, problem_.shared, search)) {
      minimize_levenberg_marquardt(squares, search_space_, patience, search);
    }
    if (search.best_loss() < candidate.loss) candidate = {bodies.from_search(search.best()), search.best_loss()};
    last_ = Outcome::of(search);
    interrupted_ = search.stop() == Stop::interrupted;
  }

  /// The weight at which moving every number by its deviation costs 1% of a loss.
  double gentle_weight(double loss) const {
    return std::isfinite(loss) ? std::sqrt(0.01 * loss / static_cast<double>(problem_.space.size())) : 0.0;
  }

  /// Prices every candidate under this stage's loss, and weighs the priors by the best. A short horizon can mislead, so
  /// the point from before these stages returns if it is better than all of them.
  void enter(Misfit& misfit) {
    watch_.forget_best();
    if (settings_.robust) adapt_to_outliers(misfit, HUGE_VAL);
    for (std::size_t index = 0; index < candidates_.size(); ++index) {
      candidates_[index].loss = misfit.loss(candidates_[index].x);
      interrupted_ = interrupted_ || on_any_rank(watch_.stop_requested());
      if (interrupted_) candidates_.resize(index + 1);
    }
    if (std::ranges::find(candidates_, fallback_, &Candidate::x) == candidates_.end()) {
      const double before = misfit.loss(fallback_);
      if (before < lowest_loss()) candidates_.insert(candidates_.begin(), {fallback_, before});
    }
    if (!least_weight_) least_weight_ = gentle_weight(std::min(lowest_loss(), problem_.motion)) / fading;
    const double weight = std::max(gentle_weight(lowest_loss()), *least_weight_);
    misfit.weights = {weight, weight};
    for (Candidate& candidate : candidates_) candidate.loss += misfit.prior_loss(candidate.x);
  }

  double lowest_loss() const { return std::ranges::min_element(candidates_, {}, &Candidate::loss)->loss; }

  /// Gives the size that it chose, which is at most `largest`.
  double adapt_to_outliers(Misfit& misfit, double largest) {
    try {
      const double size = std::min(largest, misfit.outlier_size_at(candidates_.front().x));
      misfit.outlier_size = size;
      return size;
    } catch (const Error&) {  // The best candidate diverges here, and its loss will say so.
      return 0;
    }
  }

  /// Keeps the best `count` that differ, and any that this stage could not tell from the best. An earlier start wins a
  /// tie, so that what the data say nothing about stays as the scene gives it.
  void select(std::size_t count, double rounding) {
    const auto beats = [&](const Candidate& a, const Candidate& b) { return a.loss < 0.9999 * b.loss - rounding; };
    std::vector<Candidate> kept;
    while (!candidates_.empty() && (kept.empty() || !interrupted_)) {
      auto best = candidates_.begin();
      for (auto other = best; other != candidates_.end(); ++other) best = beats(*other, *best) ? other : best;
      const bool wanted = kept.size() < count || (count > 1 && !beats(kept.front(), *best));
      const auto same = [&](const Candidate& other) { return separation(other.x, best->x) < 0.02; };
      if (kept.empty() || (wanted && std::isfinite(best->loss) && std::ranges::none_of(kept, same))) {
        kept.push_back(std::move(*best));
      }
      candidates_.erase(best);
    }
    candidates_ = std::move(kept);
  }

  double separation(const Point& a, const Point& b) const {
    double largest = 0;
    for (std::size_t i = 0; i < problem_.shared; ++i) {
      largest = std::max(largest, std::abs(problem_.space[i].step_to(a[i], b[i])));
    }
    return largest;
  }

  /// Whether what is left of the misfit is mostly white noise, or next to nothing.
  bool is_at_noise(Misfit& misfit, const Candidate& candidate) {
    constexpr std::size_t fewest_rows = 20;  // In fewer, any error looks white.
    if (interrupted_ || !std::isfinite(candidate.loss)) return false;
    const ResidualNoise noise = misfit.noise_at(candidate.x);
    data_loss_ = noise.loss;
    const bool can_tell = std::ranges::all_of(problem_.recordings,
                                              [](const Recording& one) { return one.time.size() >= 4 * fewest_rows; });
    return noise.loss <= (can_tell ? 3 * noise.white_loss : 0.0) + 1e-8 * problem_.motion;
  }

  /// Ends the search with the measured states free, if the model then follows the recordings to within a few times
  /// their noise. Otherwise the states would only take up the model's own errors, and predictions from a first row get
  /// worse: then it puts all back, and gives false.
  bool correct_first_rows() {
    const Candidate previous = candidates_.front();
    const std::vector<double> previous_widths = widths_;
    const double noise = loss_of_noise(problem_), allowed = std::max(10 * noise, 0.01 * data_loss_);
    fallback_ = previous.x;
    bool follows = true;
    // Impacts make the first row's noise grow along a recording, so that the states need short horizons too.
    if (!previous_widths.empty() || (!at_noise_ && data_loss_ > 2 * noise)) {
      widths_.clear();
      for (const double share : shares) {
        if (!follows || interrupted_) break;
        run_early_stage(share, true);
        follows = data_loss_ <= 3 * allowed;
      }
    }
    if (follows || interrupted_) run_last_stage();
    if (interrupted_ || !std::isfinite(previous.loss)) return true;
    if (follows && std::isfinite(candidates_.front().loss) && whole_.noise_at(candidates_.front().x).loss <= allowed)
      return true;
    candidates_ = {previous};
    widths_ = previous_widths;
    other_minima_.clear();
    whole_.weights = {};
    return false;
  }

  void run_early_stage(double share, bool moves_measured_states) {
    const std::unique_ptr<Misfit> misfit = coarsest_misfit(share);
    misfit->moves_measured_states = moves_measured_states;
    enter(*misfit);
    const double entered_at = lowest_loss();
    const std::string label = fmt::format("{:g}% of each recording", 100 * share);
    descend(*misfit, candidates_.front(), label, at_noise_ ? hasty_and_near : hasty, hasty_iterations);
    // No other start could do better, so they wait for a stage in which this one fails.
    at_noise_ = is_at_noise(*misfit, candidates_.front());
    if (!at_noise_) {
      for (Candidate& candidate : std::span(candidates_).subspan(1))
        descend(*misfit, candidate, label, hasty, hasty_iterations);
      const double rounding = 1e-20 + (std::isfinite(entered_at) ? 1e-10 * entered_at : 0.0);
      select(share < 1 ? std::max<std::size_t>((candidates_.size() + 1) / 2, 2) : 1, rounding);
      if (share == 1 && is_rough(*misfit)) follow_valley(*misfit);
    }
    const Candidate& best = candidates_.front();
    if (!at_noise_) data_loss_ = best.loss - misfit->prior_loss(best.x);
    evaluations_ += misfit->evaluations();
  }

  /// Chaos fills the loss with ripples and jumps, which stop a descent anywhere. Then the residuals' derivatives say
  /// little about their change over a finite step.
  bool is_rough(Misfit& misfit) {
    constexpr double probe = 0.02;
    const Candidate& best = candidates_.front();
    if (interrupted_ || !std::isfinite(best.loss)) return false;
    try {
      const std::vector<Linearization> exact = misfit.terms(best.x, true);
      const std::vector<Linearization> wide = misfit.terms(best.x, true, std::vector(problem_.shared, probe));
      for (std::size_t i = 0; i < problem_.shared; ++i) {
        double agreed = 0, total = 0;
        for (std::size_t term = 0; term < exact.size(); ++term) {
          const double one = column_squares(exact[term], i), other = column_squares(wide[term], i);
          agreed += std::min(one, other);
          total += std::max(one, other);
        }
        const bool matters = total * std::pow(problem_.space[i].stretch(best.x[i]), 2) > 1e-12 + 0.01 * best.loss;
        if (matters && agreed < 0.5 * total) return true;
      }
    } catch (const Error&) {  // Too near to where a rollout fails for secants.
    }
    return false;
  }

  /// The standard deviation of the loss over steps too short for the valley itself to show.
  double ripple_height(const Point& center) {
    std::vector<double> losses;
    for (const double share : {-0.1, -0.05, 0.0, 0.05, 0.1}) {
      Point x = center;
      for (std::size_t i = 0; i < problem_.shared; ++i) x[i] = problem_.space[i].moved(x[i], share * widths_[i]);
      if (const double loss = whole_.loss(x); std::isfinite(loss)) losses.push_back(loss);
    }
    const auto count = static_cast<double>(losses.size());
    double mean = 0, squares = 0;
    for (const double loss : losses) mean += loss / count;
    for (const double loss : losses) squares += (loss - mean) * (loss - mean);
    return std::sqrt(squares / std::max(count - 1, 1.0));
  }

  /// For each number, the widest step over which the loss rises only a little, and no rollout fails.
  std::vector<double> valley_widths(Misfit& misfit, const Candidate& center) {
    constexpr double widest = 0.2, narrowest = 1e-3, rise = 1.3;
    std::vector<double> widths(problem_.shared, widest);
    for (std::size_t i = 0; i < problem_.shared; ++i) {
      const auto loss_at = [&](double step) {
        Point x = center.x;
        x[i] = problem_.space[i].moved(x[i], step);
        return misfit.loss(x);
      };
      while (widths[i] > narrowest && loss_at(widths[i]) + loss_at(-widths[i]) > 2 * rise * center.loss) widths[i] /= 3;
    }
    return widths;
  }

  /// Implicit filtering: Levenberg-Marquardt on secants, first wide and then narrower.
  void follow_valley(Misfit& misfit) {
    Candidate& best = candidates_.front();
    widths_ = valley_widths(misfit, best);
    std::vector<double> widths = widths_;
    for (int round = 0; round < 3; ++round) {
      descend(misfit, best, "across the ripples", hasty, hasty_iterations, widths);
      for (double& width : widths) width /= 2;
    }
  }

  /// Weighs the priors by the noise that the residuals show, but not below `least`. Gives that noise.
  double weigh_priors(Candidate& best, double least) {
    const ResidualNoise noise = whole_.noise_at(best.x);
    whole_.weights = {std::max(noise.deviation, least),
                      std::max(std::min(noise.deviation, gentle_weight(noise.loss)), least)};
    best.loss = noise.loss + whole_.prior_loss(best.x);
    return noise.deviation;
  }

  void run_last_stage() {
    if (at_noise_) candidates_.resize(1);
    enter(whole_);
    select(1, 0);
    Candidate& best = candidates_.front();
    if (interrupted_ || !std::isfinite(best.loss)) return;
    if (!widths_.empty()) {
      weigh_priors(best, 0);
      const double entered_at = best.loss;
      descend(whole_, best, last_label, hasty, settings_.iterations);
      // A ripple is shallow. A deep fall means that the model can follow the very bounces that were recorded.
      if (best.loss > 0.5 * entered_at || interrupted_) return;
      widths_.clear();
    }
    settle(best);
    if (hop(best)) settle(best);
  }

  /// Basin hopping. A change in the order of impacts makes the loss jump, which can stop a descent that has almost
  /// reached the noise several standard errors from the minimum. Gives whether it found a lower one.
  bool hop(Candidate& best) {
    constexpr double spread = 0.03;
    constexpr std::size_t many_recordings = 8;  // Then one's jumps count little, and the errors cover their scatter.
    const long patience = 2 * (settings_.starts - 1);
    if (patience == 0 || last_.stop != Stop::converged || problem_.recordings.size() >= many_recordings) return false;
    if (!is_at_noise(whole_, best) || data_loss_ <= 1e-8 * problem_.motion || count_impacts(problem_, best.x) < 3)
      return false;
    const Outcome settled = last_;
    const double variance = whole_.weights.stated * whole_.weights.stated, entered_at = best.loss;
    for (long index = 1, last_gain = 0; index <= std::min(last_gain + patience, 3 * patience); ++index) {
      Candidate other{drawn_around(best.x, spread, index)};
      // The estimated states would often lead back to the same minimum.
      if (index % 2 == 0)
        std::ranges::copy(std::span(problem_.start).subspan(problem_.shared),
                          std::span(other.x).subspan(problem_.shared).begin());
      other.loss = whole_.loss(other.x);
      descend(whole_, other, last_label, {.gain = 0.1 * variance / best.loss, .rejections = 6, .damping = 1e-5},
              hasty_iterations);
      if (interrupted_) break;
      if (other.loss < best.loss - 0.5 * variance) {
        std::swap(best, other);
        last_gain = index;
      }
      other_minima_.push_back(std::move(other.x));
    }
    last_ = settled;
    return best.loss < entered_at && !interrupted_;
  }

  /// A point that is z standard errors away has a loss z^2 variances higher. So each other minimum gives a least error,
  /// and one that the data cannot reject lies within the 95% interval.
  std::vector<Point> least_errors(const Candidate& best) {
    std::vector<Point> errors;
    for (const Point& other : other_minima_) {
      const double rise = (whole_.loss(other) - best.loss) / std::pow(whole_.weights.stated, 2);
      if (!std::isfinite(rise)) continue;
      Point& error = errors.emplace_back();
      for (std::size_t i = 0; i < problem_.shared; ++i)
        error.push_back((other[i] - best.x[i]) / std::sqrt(std::max(rise, 1.96 * 1.96)));
    }
    return errors;
  }

  /// As the fit improves the residuals shrink, and with them the weight of the priors and the size of an outlier. So it
  /// descends again until both are steady.
  void settle(Candidate& best) {
    constexpr int most_rounds = 12;
    const auto is_steady = [&](double before, double after) {
      return std::max(before, after) <= std::max(1.3 * std::min(before, after), fading * problem_.rounding);
    };
    double least = *least_weight_, outlier_size = HUGE_VAL;
    for (int round = 0; round < most_rounds; ++round) {
      const PriorWeights before = whole_.weights;
      const double larger_outlier = outlier_size;
      if (settings_.robust) outlier_size = adapt_to_outliers(whole_, outlier_size);
      const double noise = weigh_priors(best, least);
      if (round > 0 && outlier_size >= 0.9 * larger_outlier && is_steady(before.stated, whole_.weights.stated) &&
          is_steady(before.weak, whole_.weights.weak)) {
        return;
      }
      // Bates and Watts' relative offset: a step that gains this moves the numbers by 10% of their standard errors.
      // Asking for less only crawls along kinks, such as dry friction makes at a joint that starts at rest.
      const double offset = 0.01 * static_cast<double>(problem_.shared) * noise * noise;
      const double gain = best.loss > 0 ? std::max(1e-9, offset / best.loss) : 0.0;
      descend(whole_, best, last_label, {.gain = gain, .rejections = 8, .damping = 1e-7}, settings_.iterations);
      if (last_.stop != Stop::converged) return;
      least = whole_.weights.weak / fading;
    }
  }

  const FitProblem& problem_;
  Misfit& whole_;
  const StageSettings& settings_;
  Watch& watch_;
  Space search_space_;
  Point fallback_;
  std::optional<double> least_weight_;  ///< Of the priors, until the last descents.
  std::vector<Candidate> candidates_;   ///< After select(), the best first.
  std::vector<double> widths_;          ///< Of the secants, if the loss is rough.
  std::vector<Point> other_minima_;     ///< Where hop() ended, but for the best.
  Outcome last_;                        ///< Of the latest descent.
  long evaluations_ = 0;
  double data_loss_ = HUGE_VAL;  ///< Of the best candidate after the latest early stage, without the priors.
  bool interrupted_ = false;
  bool at_noise_ = false;  ///< The first candidate was, after the latest stage.
};

}  // namespace

Staged search_in_stages(const FitProblem& problem, Misfit& whole, const StageSettings& settings, Watch& watch) {
  return Stages(problem, whole, settings, watch).run();
}

}  // namespace saltus::inline jobs
