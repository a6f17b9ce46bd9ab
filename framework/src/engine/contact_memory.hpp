// The memory of an island's laws where events are located. It is integrated with the motion, as further velocities:
// a law advances its numbers by a step, and their change over that step is their rate.
#pragma once

#include "engine/step_record.hpp"
#include "scene/assembly.hpp"

namespace saltus::inline engine {

template <class T>
class ContactMemory {
 public:
  using Numbers = std::array<T, contact_state_size>;

  /// By the integrator's handles: the numbers of each kept contact in turn.
  std::array<Vector<T>, rate_handles + own_rates> v;

  bool empty() const { return ids_.empty(); }
  /// At the start of a step. Until keep(), a contact has its numbers from `before`, which is sorted.
  void open(const std::vector<Lasting<T>>& before) { before_ = &before; }
  /// At its end.
  void close(std::vector<Lasting<T>>& out) {
    for (const ContactId& id : ids_) out.push_back({id, {}, read(id)});
    clear();
  }
  void clear() {
    ids_.clear();
    before_ = nullptr;
    leave_stage();
  }

  bool knows(const ContactId& id) const {
    return std::ranges::binary_search(ids_, id) || (before_ != nullptr && find_in(*before_, id) != nullptr);
  }
  /// At the current stage. Zeros if it is not known.
  Numbers read(const ContactId& id) const {
    Numbers numbers{};
    if (const std::optional<std::size_t> first = offset_of(id)) {
      for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = v[stage_][*first + i];
    } else if (const Lasting<T>* known = before_ != nullptr ? find_in(*before_, id) : nullptr) {
      numbers = known->state;
    }
    return numbers;
  }
  /// Adds a contact that is not known.
  void add(const ContactId& id, const Numbers& numbers) {
    next_ids_ = ids_;
    next_ids_.insert(std::ranges::lower_bound(next_ids_, id), id);
    lay_out();
    const std::size_t first = *offset_of(id);
    for (std::size_t i = 0; i < numbers.size(); ++i) v[0].set(first + i, numbers[i]);
  }
  /// Forgets all but these, which are sorted.
  void keep(std::span<const ContactId> ids) {
    next_ids_.assign(ids.begin(), ids.end());
    lay_out();
    before_ = nullptr;
  }

  /// Between these two, note() sets the rates in `out`.
  void enter_stage(std::size_t moving, std::size_t out) {
    stage_ = moving;
    rates_ = out;
    v[out].reset(v[0].size());
  }
  void leave_stage() { stage_ = rates_ = 0; }
  void note(const ContactId& id, const Numbers& advanced, double step) {
    const std::optional<std::size_t> first = offset_of(id);
    for (std::size_t i = 0; first && rates_ != 0 && i < advanced.size(); ++i)
      v[rates_].set(*first + i, (advanced[i] - v[stage_][*first + i]) / step);
  }

  struct Saved {
    std::vector<ContactId> ids;
    Vector<T> numbers;
    const std::vector<Lasting<T>>* before = nullptr;
  };
  void save(Saved& saved) const {
    saved.ids = ids_;
    saved.numbers = v[0];
    saved.before = before_;
  }
  void restore(const Saved& saved) {
    ids_ = saved.ids;
    v[0] = saved.numbers;
    before_ = saved.before;
  }

 private:
  std::optional<std::size_t> offset_of(const ContactId& id) const {
    const auto found = std::ranges::lower_bound(ids_, id);
    if (found == ids_.end() || *found != id) return std::nullopt;
    return static_cast<std::size_t>(found - ids_.begin()) * contact_state_size;
  }
  void lay_out() {
    next_.resize(next_ids_.size() * contact_state_size);
    for (std::size_t filled = 0; const ContactId& id : next_ids_) {
      for (const T& number : read(id)) next_.set(filled++, number);
    }
    ids_.swap(next_ids_);
    std::swap(v[0], next_);
  }

  std::vector<ContactId> ids_, next_ids_;
  Vector<T> next_;
  const std::vector<Lasting<T>>* before_ = nullptr;
  std::size_t stage_ = 0, rates_ = 0;
};

}  // namespace saltus::inline engine
