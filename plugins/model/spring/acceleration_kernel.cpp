#include "acceleration_kernel.hpp"

#include <saltus/threads.hpp>

namespace saltus::spring {
namespace {

/// With fewer patches, handing the state from core to core costs more than a second thread saves.
constexpr std::size_t fewest_threaded_patches = 4;

/// This thread's memory for one patch, aligned to a cache line.
double* scratch(std::size_t count) {
  thread_local std::vector<double> memory;
  if (memory.size() < count + 8) memory.resize(count + 8);
  void* start = memory.data();
  std::size_t room = memory.size() * sizeof(double);
  return static_cast<double*>(std::align(64, count * sizeof(double), start, room));
}

FanNumbers by_fan(const std::vector<double>& sorted) { return {sorted.data(), sorted.size() > 4 ? 4U : 0U}; }

template <class X>
X* data_or_null(std::span<X> buffer) {
  return buffer.empty() ? nullptr : buffer.data();
}

const double* copy_into(Arena& arena, std::span<const double> numbers) {
  return numbers.empty() ? nullptr : arena.copy(numbers).data();
}

}  // namespace

struct AccelerationKernel::Saved {
  const double *position = nullptr, *velocity = nullptr, *actuation = nullptr;
  const double* acceleration = nullptr;  ///< Only for the masses' derivatives.
  std::array<double, 4> gravity{};
};

AccelerationKernel::AccelerationKernel(std::shared_ptr<const std::vector<Patch>> patches, std::size_t axes)
    : patches_(std::move(patches)), axes_(axes), sorted_(patches_->size()) {}

void AccelerationKernel::prepare(std::span<const double> stiffnesses, std::span<const double> dampings,
                                 std::span<const double> rest_lengths, std::span<const double> inverse_masses) {
  inverse_mass_.assign(inverse_masses.begin(), inverse_masses.end());
  for (std::size_t p = 0; p < sorted_.size(); ++p) {
    const std::vector<std::uint32_t>& order = (*patches_)[p].spring;
    const auto sort = [&](std::span<const double> from, std::vector<double>& to) {
      if (from.size() == 1) return to.assign(4, from[0]);
      to.resize(order.size());
      for (std::size_t s = 0; s < order.size(); ++s) to[s] = order[s] == Patch::filler ? 0.0 : from[order[s]];
    };
    sort(stiffnesses, sorted_[p].stiffness);
    sort(dampings, sorted_[p].damping);
    sort(rest_lengths, sorted_[p].rest_length);
  }
}

template <class Task>
void AccelerationKernel::for_each_patch(Task&& task) const {
  if (sorted_.size() >= fewest_threaded_patches) return parallel_for(sorted_.size(), std::ref(task));
  for (std::size_t p = 0; p < sorted_.size(); ++p) task(p);
}

PatchState AccelerationKernel::state_of(std::size_t index, const Saved& inputs, double* actuated) const {
  const Patch& patch = (*patches_)[index];
  const Sorted& sorted = sorted_[index];
  const FanNumbers lengths = by_fan(sorted.rest_length);
  for (std::size_t s = 0; inputs.actuation != nullptr && s < patch.spring.size(); ++s) {
    const double stretch = patch.spring[s] == Patch::filler ? 0.0 : inputs.actuation[patch.spring[s]];
    actuated[s] = lengths.of(s / 4)[s % 4] * (1.0 + stretch);
  }
  return {.patch = &patch,
          .axes = axes_,
          .stiffness = by_fan(sorted.stiffness),
          .damping = by_fan(sorted.damping),
          .rest_length = inputs.actuation != nullptr ? FanNumbers{actuated} : lengths,
          .inverse_mass = inverse_mass_.data(),
          .position = inputs.position,
          .velocity = inputs.velocity};
}

const void* AccelerationKernel::forward(Inputs inputs, Outputs outputs, Arena* arena) const {
  Saved saved{inputs[position].data(), inputs[velocity].data(), data_or_null(inputs[actuation])};
  std::copy(inputs[gravity].begin(), inputs[gravity].end(), saved.gravity.begin());
  const std::size_t size = inputs[position].size();
  double* const kept = arena != nullptr ? arena->allocate<double>(2 * size).data() : nullptr;
  const ForwardArrays arrays{data_or_null(inputs[load]), saved.gravity.data(), outputs[0].data()};
  for_each_patch([&](std::size_t p) {
    const Patch& patch = (*patches_)[p];
    if (kept != nullptr) {
      const std::size_t first = patch.first * axes_, count = patch.count * axes_;
      std::copy_n(saved.position + first, count, kept + first);
      std::copy_n(saved.velocity + first, count, kept + size + first);
    }
    double* memory = scratch(forward_scratch * patch.rows() + patch.spring.size());
    accelerate_patch(state_of(p, saved, memory + forward_scratch * patch.rows()), arrays, memory);
  });
  if (arena == nullptr) return nullptr;
  saved.position = kept;
  saved.velocity = kept + size;
  saved.actuation = copy_into(*arena, inputs[actuation]);
  if (!inputs[inverse_mass].empty()) saved.acceleration = copy_into(*arena, outputs[0]);
  return arena->store(saved);
}

void AccelerationKernel::transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const {
  const Saved& record = *static_cast<const Saved*>(saved);
  const auto wanted = [&](Input input) { return !input_adjoints[input].empty(); };
  const bool of_springs = wanted(stiffness) || wanted(damping) || wanted(rest_length) || wanted(actuation);
  for_each_patch([&](std::size_t p) {
    const Patch& patch = (*patches_)[p];
    double* memory = scratch(transposed_scratch * patch.rows() + 4 * patch.spring.size());
    double* actuated = memory + transposed_scratch * patch.rows();
    const AdjointArrays adjoints{output_adjoints[0].data(), data_or_null(input_adjoints[position]),
                                 data_or_null(input_adjoints[velocity]), data_or_null(input_adjoints[load]),
                                 of_springs ? actuated + patch.spring.size() : nullptr};
    transpose_patch(state_of(p, record, actuated), adjoints, memory);
    if (of_springs) add_spring_adjoints(p, record, adjoints.parameters, input_adjoints);
  });
  for (const Input input : {stiffness, damping, rest_length}) {
    if (input_adjoints[input].size() != 1) continue;
    for (const Sorted& sorted : sorted_) input_adjoints[input][0] += sorted.common_adjoints[input - stiffness];
  }
  if (wanted(gravity) || wanted(inverse_mass)) add_particle_adjoints(record, output_adjoints[0], input_adjoints);
}

void AccelerationKernel::add_spring_adjoints(std::size_t index, const Saved& saved, const double* sorted,
                                             Outputs adjoints) const {
  const Patch& patch = (*patches_)[index];
  const std::size_t count = patch.spring.size();
  std::array<double, 3> common{};
  for (std::size_t s = 0; s < count; ++s) {
    if (!patch.owns[s]) continue;
    const std::uint32_t spring = patch.spring[s];
    const auto add = [&](Input input, double amount) {
      if (adjoints[input].size() == 1) common[input - stiffness] += amount;
      if (adjoints[input].size() > 1) adjoints[input][spring] += amount;
    };
    const double by_length = sorted[2 * count + s];
    add(stiffness, sorted[s]);
    add(damping, sorted[count + s]);
    add(rest_length, saved.actuation != nullptr ? by_length * (1.0 + saved.actuation[spring]) : by_length);
    if (!adjoints[actuation].empty())
      adjoints[actuation][spring] += by_length * by_fan(sorted_[index].rest_length).of(s / 4)[s % 4];
  }
  sorted_[index].common_adjoints = common;
}

void AccelerationKernel::add_particle_adjoints(const Saved& saved, std::span<const double> from,
                                               Outputs adjoints) const {
  for (std::size_t i = 0; i < inverse_mass_.size(); ++i) {
    if (inverse_mass_[i] == 0.0) continue;
    for (std::size_t k = 0; k < axes_; ++k) {
      const double adjoint = from[i * axes_ + k];
      if (!adjoints[gravity].empty()) adjoints[gravity][k] += adjoint;
      if (adjoints[inverse_mass].empty()) continue;
      const double force = (saved.acceleration[i * axes_ + k] - saved.gravity[k]) / inverse_mass_[i];
      adjoints[inverse_mass][i] += adjoint * force;
    }
  }
}

}  // namespace saltus::spring
