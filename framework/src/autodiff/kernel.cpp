// Lifts a kernel on plain buffers to the three scalars.
#include <algorithm>
#include <saltus/plugin/kernel.hpp>
#include <saltus/plugin/vectorised.hpp>
#include <utility>

#include "autodiff/vector_access.hpp"

namespace saltus::detail {
namespace {

template <class X>
using PerBuffer = std::array<X, Kernel::most_buffers>;

/// A longer output is taken to be used, without looking at its adjoints.
constexpr std::size_t most_inspected = 128;

void check_counts(std::size_t inputs, std::size_t outputs) {
  if (std::max(inputs, outputs) > Kernel::most_buffers) throw JobError("a kernel has too many inputs or outputs");
}

/// Where the adjoints of one buffer are: in a row from `first`, or at `slots`.
struct Place {
  std::size_t size = 0;
  Slot first = 0;
  const Slot* slots = nullptr;

  Slot slot(std::size_t i) const { return slots != nullptr ? slots[i] : first + static_cast<Slot>(i); }
};

Place place_of(const Vector<Var>& vector, Arena& arena) {
  if (VectorAccess::first_slot(vector) == 0) return {};
  if (VectorAccess::first_slot(vector) != VectorAccess::scattered)
    return {vector.size(), VectorAccess::first_slot(vector)};
  const std::span<const Slot> slots = VectorAccess::slots(vector);
  if (std::all_of(slots.begin(), slots.end(), [](Slot slot) { return slot == 0; })) return {};
  return {slots.size(), 0, arena.copy(slots).data()};
}

/// So many zeros, until the next call.
template <class X>
X* staging(std::size_t count) {
  thread_local std::vector<X> numbers;
  if (numbers.size() < count) numbers.resize(count);
  std::fill_n(numbers.data(), count, X{});
  return numbers.data();
}

struct Application {
  const Kernel* kernel;
  const void* saved;
  std::span<Place> inputs, outputs;

  void transpose(double* adjoints) const { transpose_as(adjoints); }
  void transpose(Lanes* adjoints) const;

  template <class X>
  void transpose_as(X* adjoints) const {
    PerBuffer<std::span<const X>> by_outputs;
    PerBuffer<std::span<X>> by_inputs;
    bool is_used = false;
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      by_outputs[k] = {adjoints + outputs[k].first, outputs[k].size};
      is_used = is_used || outputs[k].size > most_inspected ||
                !std::ranges::all_of(by_outputs[k], [](const X& x) { return is_zero(x); });
    }
    if (!is_used) return;
    std::size_t scattered = 0;
    for (const Place& place : inputs) scattered += place.slots != nullptr ? place.size : 0;
    X* staged = staging<X>(scattered);
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const auto& [size, first, slots] = inputs[k];
      by_inputs[k] = {slots != nullptr ? std::exchange(staged, staged + size) : adjoints + first, size};
    }
    if constexpr (std::is_same_v<X, Lanes>) {
      if (!kernel->transpose_lanes(saved, {by_outputs.data(), outputs.size()}, {by_inputs.data(), inputs.size()}))
        return transpose_each_lane(adjoints);
    } else {
      kernel->transpose(saved, {by_outputs.data(), outputs.size()}, {by_inputs.data(), inputs.size()});
    }
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const auto [size, first, slots] = inputs[k];
      for (std::size_t i = 0; slots != nullptr && i < size; ++i) adjoints[slots[i]] += by_inputs[k][i];
    }
  }

  [[gnu::noinline]] void transpose_each_lane(Lanes* adjoints) const {
    std::size_t size = 0;
    for (const std::span<Place> places : {inputs, outputs}) {
      for (const Place& place : places) size += place.size;
    }
    for (std::size_t lane = 0; lane < Lanes::count; ++lane) {
      PerBuffer<std::span<const double>> by_outputs;
      PerBuffer<std::span<double>> by_inputs;
      double* staged = staging<double>(size);
      for (std::size_t k = 0; k < outputs.size(); ++k) {
        by_outputs[k] = {staged, outputs[k].size};
        for (std::size_t i = 0; i < outputs[k].size; ++i) *staged++ = adjoints[outputs[k].slot(i)][lane];
      }
      for (std::size_t k = 0; k < inputs.size(); ++k)
        by_inputs[k] = {std::exchange(staged, staged + inputs[k].size), inputs[k].size};
      kernel->transpose(saved, {by_outputs.data(), outputs.size()}, {by_inputs.data(), inputs.size()});
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        for (std::size_t i = 0; i < inputs[k].size; ++i) adjoints[inputs[k].slot(i)][lane] += by_inputs[k][i];
      }
    }
  }
};

[[gnu::flatten]] SALTUS_VECTORISED void transpose_lanes(const Application& application, Lanes* adjoints) {
  application.transpose_as(adjoints);
}
void Application::transpose(Lanes* adjoints) const { transpose_lanes(*this, adjoints); }

}  // namespace

void apply(const Kernel& kernel, std::span<const Vector<double>* const> inputs,
           std::span<Vector<double>* const> outputs) {
  check_counts(inputs.size(), outputs.size());
  PerBuffer<std::span<const double>> in;
  PerBuffer<std::span<double>> out;
  for (std::size_t k = 0; k < inputs.size(); ++k) in[k] = inputs[k]->values();
  for (std::size_t k = 0; k < outputs.size(); ++k) out[k] = VectorAccess::overwrite(*outputs[k], outputs[k]->size());
  kernel.forward({in.data(), inputs.size()}, {out.data(), outputs.size()}, nullptr);
}

void apply(const Kernel& kernel, std::span<const Vector<Jet>* const> inputs, std::span<Vector<Jet>* const> outputs) {
  check_counts(inputs.size(), outputs.size());
  thread_local RewindableArena arena;
  arena.rewind({});
  PerBuffer<std::span<double>> staged;
  PerBuffer<std::span<const double>> in;
  PerBuffer<std::span<double>> out;
  const auto allocate = [&] {
    for (std::size_t k = 0; k < inputs.size(); ++k) in[k] = staged[k] = arena.allocate<double>(inputs[k]->size());
    for (std::size_t k = 0; k < outputs.size(); ++k) out[k] = arena.allocate<double>(outputs[k]->size());
  };

  allocate();
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    for (std::size_t i = 0; i < staged[k].size(); ++i) staged[k][i] = (*inputs[k])[i].a;
  }
  const void* saved = kernel.forward({in.data(), inputs.size()}, {out.data(), outputs.size()}, &arena);
  for (std::size_t k = 0; k < outputs.size(); ++k) outputs[k]->assign(out[k]);

  allocate();
  for (int lane = 0; lane < Jet::DIMENSION; ++lane) {
    bool seeded = false;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      for (std::size_t i = 0; i < staged[k].size(); ++i) {
        staged[k][i] = (*inputs[k])[i].v[lane];
        seeded = seeded || staged[k][i] != 0.0;
      }
    }
    if (!seeded) continue;
    kernel.tangent(saved, {in.data(), inputs.size()}, {out.data(), outputs.size()});
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      for (std::size_t i = 0; i < out[k].size(); ++i) {
        Jet number = (*outputs[k])[i];
        number.v[lane] = out[k][i];
        outputs[k]->set(i, number);
      }
    }
  }
}

void apply(const Kernel& kernel, std::span<const Vector<Var>* const> inputs, std::span<Vector<Var>* const> outputs) {
  check_counts(inputs.size(), outputs.size());
  PerBuffer<std::span<const double>> in;
  PerBuffer<std::span<double>> out;
  PerBuffer<Place> places;
  bool active = false;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    in[k] = inputs[k]->values();
    if (active_tape != nullptr) places[k] = place_of(*inputs[k], active_tape->arena());
    active = active || places[k].size != 0;
  }
  if (!active) {
    for (std::size_t k = 0; k < outputs.size(); ++k)
      out[k] = VectorAccess::overwrite(*outputs[k], outputs[k]->size(), 0);
    kernel.forward({in.data(), inputs.size()}, {out.data(), outputs.size()}, nullptr);
    return;
  }

  Arena& arena = active_tape->arena();
  Application* application = arena.store(
      Application{&kernel, nullptr, arena.allocate<Place>(inputs.size()), arena.allocate<Place>(outputs.size())});
  std::copy_n(places.begin(), inputs.size(), application->inputs.begin());
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const std::size_t size = outputs[k]->size();
    application->outputs[k] = {size, active_tape->reserve(size)};
    out[k] = VectorAccess::overwrite(*outputs[k], size, application->outputs[k].first);
  }
  application->saved = kernel.forward({in.data(), inputs.size()}, {out.data(), outputs.size()}, &arena);
  active_tape->record_block(application);
}

}  // namespace saltus::detail
