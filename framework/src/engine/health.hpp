// Watches a rollout for a step that is too long and for numbers that are not finite, and says who is to blame.
#pragma once

#include <fmt/format.h>

#include "autodiff/finite.hpp"
#include "base/limits.hpp"
#include "engine/stepper.hpp"

namespace saltus::inline engine {

template <class T>
class Health {
 public:
  Health(Assembly<T>& assembly, Mechanics<T>& mechanics, const Stepper<T>& stepper, Blame& blame, Notes& notes)
      : assembly_(assembly), mechanics_(mechanics), stepper_(stepper), blame_(blame), notes_(notes) {}

  void clear() { step_advice_.clear(); }
  void check_start() {
    if constexpr (!is_differentiated<T>) check_step_length(true);
  }
  /// After a step. Reverse mode has the same values as the pass in doubles, and checks its adjoints itself.
  void check_step(long index, bool is_last) {
    const bool thorough = index % thorough_period == 0;
    if constexpr (!std::is_same_v<T, Var>) check_state(thorough || is_last);
    if constexpr (!is_differentiated<T>) {
      if (thorough || !stepper_.record.hits.empty()) check_step_length(false);
    }
  }

  /// Runs a stage, and turns whatever it throws into an error that names the step and the plugin.
  template <class Stage>
  void guarded(const Tick& tick, Stage stage) {
    try {
      stage();
    } catch (const InputError&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const NotFinite&) {
      fail_not_finite(tick);
    } catch (const std::exception& error) {
      throw JobError(
          fmt::format("{} failed in step {}, at t = {:.6g} s: {}", culprit(), tick.index, tick.time, error.what()));
    }
  }

 private:
  /// A long vector is checked on every so many steps, and at the end.
  static constexpr std::size_t long_vector = 256;
  static constexpr long thorough_period = 16;

  std::string culprit() const { return blame_.plugin != nullptr ? *blame_.plugin : "a plugin"; }

  [[noreturn]] void fail_not_finite(const Tick& tick) const {
    constexpr bool of_derivative = std::is_same_v<T, Jet>;
    const std::string advice =
        of_derivative          ? "the motion may be chaotic, or the law may take sqrt(0) or divide by zero"
        : step_advice_.empty() ? "if the motion diverged, raise world.steps or lower the stiffness and the forces"
                               : step_advice_;
    throw JobError(fmt::format("{} gave a {} that is not finite in step {}, at t = {:.6g} s; {}", culprit(),
                               of_derivative ? "derivative" : "number", tick.index, tick.time, advice));
  }

  [[gnu::flatten]] void check_state(bool thorough) {
    const auto check = [&](const Vector<T>& numbers, const Part<T>& owner) {
      if ((!thorough && numbers.size() >= long_vector) || is_finite(numbers)) return;
      blame_.plugin = &owner.label;
      throw NotFinite{};
    };
    for (const Part<T>* part : stepper_.moving_parts()) {
      check(part->v[0], *part);
      check(part->q[0], *part);
    }
    for (const Field<T>& field : assembly_.fields) check(field.now, assembly_.parts[field.part]);
  }

  /// Later in the rollout only parts with a free rotation are asked, since an impact can spin one up.
  [[gnu::noinline]] void check_step_length(bool at_start) {
    const double h = assembly_.reading.duration / static_cast<double>(assembly_.reading.steps);
    Coupling<T>& state = mechanics_.at_current_state();
    for (Part<T>* part : stepper_.moving_parts()) {
      if (!at_start && (part->exerts || part->position_count == part->velocity_count)) continue;
      blame_.enter(&part->label);
      const double longest = part->model->longest_step(state);
      // The limit is an estimate from the safe side, so only far beyond it is divergence certain.
      const bool diverges = h > (at_start ? 2.0 : 8.0) * longest;
      if (!(h > longest) || (!diverges && !step_advice_.empty())) continue;
      const double needed = std::ceil(1.1 * assembly_.reading.duration / longest);
      step_advice_ = fmt::format("a step of {:.3g} s is too long for the stiffness, the damping or the spin of {}; {}",
                                 h, part->name,
                                 needed > most_steps ? "no number of steps would do, so lower them"
                                                     : fmt::format("set world.steps to {:.0f} or more", needed));
      if (diverges) throw JobError("the motion would diverge: " + step_advice_);
      notes_.warn(step_advice_);
    }
  }

  Assembly<T>& assembly_;
  Mechanics<T>& mechanics_;
  const Stepper<T>& stepper_;
  Blame& blame_;
  Notes& notes_;
  std::string step_advice_;
};

}  // namespace saltus::inline engine
