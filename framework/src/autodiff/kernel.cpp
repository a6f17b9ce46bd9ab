// Lifts a kernel on plain buffers to the three scalars.
#include <algorithm>
#include <saltus/plugin/kernel.hpp>

#include "autodiff/vector_access.hpp"

namespace saltus::detail {
namespace {

template <class X>
using PerBuffer = std::array<X, Kernel::most_buffers>;

void check_counts(std::size_t inputs, std::size_t outputs) {
  if (std::max(inputs, outputs) > Kernel::most_buffers) throw JobError("a kernel has too many inputs or outputs");
}

/// Where the adjoints of one buffer are: in a row from `first`, or at `slots`, by way of `staging`.
struct Place {
  std::size_t size = 0;
  Slot first = 0;
  const Slot* slots = nullptr;
  double* staging = nullptr;
};

struct Application {
  const Kernel* kernel;
  const void* saved;
  std::span<Place> inputs, outputs;
};

Place place_of(const Vector<Var>& vector, Arena& arena) {
  if (VectorAccess::first_slot(vector) == 0) return {};
  if (VectorAccess::first_slot(vector) != VectorAccess::scattered)
    return {vector.size(), VectorAccess::first_slot(vector)};
  const std::span<const Slot> slots = VectorAccess::slots(vector);
  if (std::all_of(slots.begin(), slots.end(), [](Slot slot) { return slot == 0; })) return {};
  return {slots.size(), 0, arena.copy(slots).data(), arena.allocate<double>(slots.size()).data()};
}

void transpose_application(const void* saved, double* adjoints) {
  const auto& application = *static_cast<const Application*>(saved);
  PerBuffer<std::span<const double>> outputs;
  PerBuffer<std::span<double>> inputs;
  for (std::size_t k = 0; k < application.outputs.size(); ++k) {
    outputs[k] = {adjoints + application.outputs[k].first, application.outputs[k].size};
  }
  for (std::size_t k = 0; k < application.inputs.size(); ++k) {
    const Place& place = application.inputs[k];
    inputs[k] = {place.slots != nullptr ? place.staging : adjoints + place.first, place.size};
    if (place.slots != nullptr) std::fill(inputs[k].begin(), inputs[k].end(), 0.0);
  }
  application.kernel->transpose(application.saved, {outputs.data(), application.outputs.size()},
                                {inputs.data(), application.inputs.size()});
  for (const Place& place : application.inputs) {
    if (place.slots == nullptr) continue;
    for (std::size_t i = 0; i < place.size; ++i) adjoints[place.slots[i]] += place.staging[i];
  }
}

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
  active_tape->record_block(transpose_application, application);
}

}  // namespace saltus::detail
