// Watches a rollout for numbers that are not finite, and says who is to blame.
#pragma once

#include <fmt/format.h>

#include "autodiff/finite.hpp"
#include "engine/stepper.hpp"

namespace saltus::inline engine {

template <class T>
class Health {
 public:
  Health(Assembly<T>& assembly, const Stepper<T>& stepper, Blame& blame)
      : assembly_(assembly), stepper_(stepper), blame_(blame) {}

  /// After a step. Reverse mode has the same values as the pass in doubles, and checks its adjoints itself.
  void check_step(long index, bool is_last) {
    const bool thorough = index % thorough_period == 0;
    if constexpr (!std::is_same_v<T, Var>) check_state(thorough || is_last);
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
    const std::string advice = of_derivative
                                   ? "the motion may be chaotic, or the law may take sqrt(0) or divide by zero"
                               : stepper_.step_advice().empty()
                                   ? "if the motion diverged, raise world.steps or lower the stiffness and the forces"
                                   : stepper_.step_advice();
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

  Assembly<T>& assembly_;
  const Stepper<T>& stepper_;
  Blame& blame_;
};

}  // namespace saltus::inline engine
