// Runs the models that change state themselves, after each whole step.
#pragma once

#include "engine/observer.hpp"

namespace saltus::inline engine {

template <class T>
class SelfStepping final : public Step<T> {
 public:
  SelfStepping(Assembly<T>& assembly, Observer<T>& observer, Blame& blame)
      : assembly_(assembly), observer_(observer), blame_(blame) {
    for (const std::size_t id : assembly.stepping) {
      const Part<T>& part = assembly.parts[id];
      for (const std::size_t state : part.state_entries) states_[state];
      for (const std::size_t other : part.coupled) {
        for (const std::size_t state : assembly.parts[other].state_entries) states_[state];
      }
    }
  }

  /// Before the integrator changes the coordinates. A field keeps its old numbers when it is replaced.
  void remember() {
    for (auto& [id, state] : states_) {
      state.remembered = source(id).kind != Source::Kind::field;
      if (state.remembered) state.before = now({id});
    }
  }

  void step(double h) {
    length_ = h;
    for (const std::size_t id : assembly_.stepping) {
      blame_.enter(&assembly_.parts[id].label);
      assembly_.parts[id].model->step(*this);
    }
  }

  double length() const override { return length_; }
  const Vector<T>& before(StateId id) override {
    return states_.at(id.id).remembered ? states_.at(id.id).before : now(id);
  }
  const Vector<T>& now(StateId id) override { return slice(home(id), first(id), size(id), states_.at(id.id).buffer); }
  const Vector<T>& read(const Probe& probe) override { return observer_.read(probe); }

  void replace(StateId id, Vector<T>& numbers) override {
    if (numbers.size() != size(id)) throw JobError("it replaced a state by a vector of another size");
    Kept& state = states_.at(id.id);
    Vector<T>& target = home(id);
    ++assembly_.parts[source(id.id).part].stamp;
    if (target.size() != numbers.size()) {
      for (std::size_t i = 0; i < numbers.size(); ++i) target.set(first(id) + i, numbers[i]);
      return;
    }
    if (!state.remembered) std::swap(state.before, target);
    state.remembered = true;
    std::swap(target, numbers);
  }

 private:
  struct Kept {
    Vector<T> before, buffer;
    bool remembered = false;
  };

  const Source& source(std::size_t id) const { return assembly_.schema().entries[id].source; }
  std::size_t size(StateId id) const { return element_count(assembly_.schema().entries[id.id].quantity.shape); }
  std::size_t first(StateId id) const { return source(id.id).kind == Source::Kind::field ? 0 : source(id.id).index; }
  Vector<T>& home(StateId id) const {
    const Source& from = source(id.id);
    if (from.kind == Source::Kind::field) return assembly_.fields[from.index].now;
    return from.kind == Source::Kind::position ? assembly_.parts[from.part].q[0] : assembly_.parts[from.part].v[0];
  }

  Assembly<T>& assembly_;
  Observer<T>& observer_;
  Blame& blame_;
  std::map<std::size_t, Kept> states_;
  double length_ = 0;
};

}  // namespace saltus::inline engine
