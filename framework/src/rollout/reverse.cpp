#include "rollout/reverse.hpp"

#include "autodiff/taping.hpp"

namespace saltus::inline rollout {
namespace {

/// About so much tape stays in the processor's cache.
constexpr double cached_tape_bytes = 6e6;
/// About so many states' worth of tape does a step take, without contact and with it.
constexpr double free_step_states = 3, contact_step_states = 500;
constexpr double longest_cached_segment = 1024;
/// A longer tape is split, whatever the budget.
constexpr std::size_t largest_tape = std::size_t{256} << 20U;
/// Measuring the tape costs as much as a step of a small state, so there it is done on every so many steps only.
constexpr std::size_t small_state = 1000;
constexpr long measuring_period = 8;

bool all_finite(std::span<const double> numbers) {
  return std::all_of(numbers.begin(), numbers.end(), [](double x) { return std::isfinite(x); });
}

}  // namespace

long checkpoint_spacing(const Rollout<double>& rollout, std::size_t memory) {
  double bytes = sizeof(Checkpoint);
  for (const Vector<double>* vector : rollout.engine.vectors)
    bytes += static_cast<double>(vector->size() * sizeof(double));
  const auto steps = static_cast<double>(rollout.timeline().steps());
  const double states = rollout.engine.stepper.has_contact() ? contact_step_states : free_step_states;
  const double for_cache = std::min(cached_tape_bytes / (states * bytes), longest_cached_segment);
  const double for_least_memory = std::sqrt(steps / states);
  const double for_budget = steps * bytes / (0.4 * static_cast<double>(memory));
  return std::lround(std::ceil(std::min(steps, std::max({for_cache, for_least_memory, for_budget, 1.0}))));
}

void ReversePass::gradient(const Request& request, PlainPass& plain, PlainPass* spare, std::size_t memory,
                           std::span<double> derivatives) {
  const Taping taping(tape_);
  rollout_.engine.blame.trail = nullptr;
  run(request, plain, spare, memory);
  std::copy_n(adjoints_.begin() + VectorAccess::first_slot(x_), derivatives.size(), derivatives.begin());
  if (all_finite(derivatives)) return;
  rollout_.engine.blame.trail = &trail_;
  run(request, plain, spare, memory);
  throw JobError("the gradient is not finite");
}

void ReversePass::run(const Request& request, PlainPass& plain, PlainPass* spare, std::size_t memory) {
  const std::span<const double> x = plain.x.values();
  const Checkpoints& checkpoints = plain.checkpoints;
  tape_.rewind({});
  trail_.clear();
  std::copy(x.begin(), x.end(), VectorAccess::overwrite(x_, x.size(), tape_.reserve(x.size())).begin());
  rollout_.start(request, x_, plain.log, true);
  rollout_.capture(first_);
  initial_state_.resize(rollout_.engine.vectors.size());
  for (std::size_t i = 0; i < initial_state_.size(); ++i) initial_state_[i] = *rollout_.engine.vectors[i];
  prepared_ = tape_.mark();
  if (adjoints_.size() < prepared_.slots) adjoints_.resize(prepared_.slots);
  std::fill_n(adjoints_.begin(), prepared_.slots, 0.0);

  splits_.clear();
  carried_.clear();
  long end = std::numeric_limits<long>::max();
  for (std::size_t segment = checkpoints.size() + 1; segment > 0;) {
    const Checkpoint& from = splits_.size() > 0 ? splits_[splits_.size() - 1]
                             : segment > 1      ? checkpoints[segment - 2]
                                                : first_;
    if (splits_.size() == 0 && plain.has_dropped(from)) spare->refill(plain, from, end);
    enter(from);
    tape_until(end, end == std::numeric_limits<long>::max(), memory);
    transpose_segment();
    if (splits_.size() > 0) {
      end = splits_[splits_.size() - 1].tick.index;
      splits_.pop();
    } else {
      end = from.tick.index;
      --segment;
    }
  }
  tape_.rewind(prepared_);
  trail_.clear();
  transpose({});
}

/// Starts a segment's tape. The state gets the first new slots, in a checkpoint's order.
void ReversePass::enter(const Checkpoint& checkpoint) {
  tape_.rewind(prepared_);
  trail_.clear();
  rollout_.seek(checkpoint);
  const double* numbers = checkpoint.state.numbers.data();
  for (std::size_t i = 0; i < initial_state_.size(); ++i) {
    Vector<Var>& vector = *rollout_.engine.vectors[i];
    const std::size_t size = initial_state_[i].size();
    if (checkpoint.tick.index == 0) {
      vector = initial_state_[i];
    } else {
      std::copy_n(numbers, size, VectorAccess::overwrite(vector, size, tape_.reserve(size)).begin());
    }
    numbers += size;
  }
  for (Lasting<Var>& lasting : rollout_.engine.stepper.record.lasting) {
    for (Var& number : lasting.state) number.slot = tape_.reserve(1);
  }
  entered_size_ = tape_.mark().slots - prepared_.slots;
}

void ReversePass::tape_until(long end, bool is_last, std::size_t memory) {
  const std::size_t most_bytes = std::min(memory / 2, largest_tape);
  const auto more = [&] { return !rollout_.finished() && rollout_.tick().index < end; };
  for (long taped = 1; more(); ++taped) {
    rollout_.sample();
    rollout_.step();
    const bool measures = taped <= measuring_period || taped % measuring_period == 0 || entered_size_ >= small_state;
    if (!measures || tape_.bytes_since(prepared_) <= most_bytes || !more()) continue;
    Checkpoint& split = splits_.push();
    rollout_.capture(split);
    if (splits_.size() * split.state.numbers.size() * sizeof(double) > memory) {
      throw InputError(fmt::format("the gradient does not fit in a memory budget of {} bytes; raise --memory", memory));
    }
    enter(split);
    taped = 0;
  }
  if (is_last) rollout_.sample();
}

template <class Visit>
void ReversePass::for_each_state_slot(Visit visit) {
  for (const Vector<Var>* vector : rollout_.engine.vectors) {
    for (const Slot slot : VectorAccess::slots(*vector)) visit(slot);
  }
  for (const Lasting<Var>& lasting : rollout_.engine.stepper.record.lasting) {
    for (const Var& number : lasting.state) visit(number.slot);
  }
}

/// Seeds the segment's loss and, from the segment after, its final state. Leaves its initial state's adjoints.
void ReversePass::transpose_segment() {
  const Slot slots = tape_.mark().slots;
  if (adjoints_.size() < slots) adjoints_.resize(slots);
  std::fill(adjoints_.begin() + prepared_.slots, adjoints_.begin() + slots, 0.0);
  adjoints_[rollout_.scorer.total.slot] += 1.0;
  if (!carried_.empty()) {
    std::size_t next = 0;
    for_each_state_slot([&](Slot slot) { adjoints_[slot] += next < carried_.size() ? carried_[next++] : 0.0; });
  }
  transpose(prepared_);
  carried_.assign(adjoints_.begin() + prepared_.slots,
                  adjoints_.begin() + prepared_.slots + static_cast<long>(entered_size_));
}

void ReversePass::transpose(const Tape::Mark& from) {
  const bool tracing = rollout_.engine.blame.trail != nullptr;
  if (tracing) seeded_.assign(adjoints_.begin(), adjoints_.begin() + tape_.mark().slots);
  tape_.transpose(from, tape_.mark(), adjoints_.data());
  if (tracing && !all_finite(std::span(adjoints_).subspan(1, seeded_.size() - 1))) blame_for_not_finite(from);
}

/// An adjoint that is not finite stays so. Bisection finds the last handover from which one comes out.
void ReversePass::blame_for_not_finite(const Tape::Mark& from) {
  const auto spoiled_from = [&](const Blame::Handover& handover) {
    std::copy(seeded_.begin(), seeded_.end(), adjoints_.begin());
    tape_.transpose(handover.mark, tape_.mark(), adjoints_.data());
    return !all_finite(std::span(adjoints_).subspan(1, seeded_.size() - 1));
  };
  trail_.insert(trail_.begin(), {from, nullptr, 0});
  const Blame::Handover& culprit = *std::prev(std::partition_point(trail_.begin() + 1, trail_.end(), spoiled_from));
  throw JobError(
      fmt::format("{} gave a derivative that is not finite in step {}; the motion may be chaotic, or the law "
                  "may take sqrt(0) or divide by zero",
                  culprit.plugin != nullptr ? *culprit.plugin : "a plugin's prepare()", culprit.step));
}

}  // namespace saltus::inline rollout
