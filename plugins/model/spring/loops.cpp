// With i = 1 / |d| and p = w.d, the force on a spring's first end is f = s d, where s = k + i (c i p - k L).
// Given the adjoint f' of that force, and s' = f'.d:
//   w' = s' c i^2 d                 d' = s f' + s' c i^2 w + s' i^3 (k L - 2 c i p) d
//   k' = s' (1 - L i)               c' = s' i^2 p                L' = -s' k i
//
// A batch of springs is gathered, worked out and scattered in three short loops, so that the processor can overlap the
// square roots of many. Rows are loaded whole, which is faster than gathering their numbers one by one.
#include "loops.hpp"

#include <algorithm>
#include <cstring>

#include "law.hpp"

// Four lanes are all that the rows can use, and a vector of unknown length cannot be a member of Quad.
#define HWY_DISABLED_TARGETS (HWY_AVX3 | HWY_AVX3_DL | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops.cpp"
#include <hwy/foreach_target.h>
// Only after foreach_target.h.
#include "quad-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saltus::spring::HWY_NAMESPACE {

constexpr std::size_t batch = 32;

/// Moves between a patch's rows and the model's arrays, which have no padding.
class Rows {
 public:
  explicit Rows(const PatchState& state) : patch_(*state.patch), axes_(state.axes) {}

  /// Calls put(row, particle, its numbers) for the patch's own particles, then for its halo.
  template <class Put>
  HWY_INLINE void gather(const double* array, Put put) const {
    const std::size_t axes = axes_, first = patch_.first, count = patch_.count;
    const double keep[4] = {1.0, 1.0, axes == 3 ? 1.0 : 0.0, 0.0};
    const Quad used = load(keep), half = all(0.5);
    // Loading four numbers from the last particle could leave the array.
    for (std::size_t i = 0; i + 1 < count; ++i) put(i, first + i, zero_below(used, half, load(array + (first + i) * axes)));
    for (std::size_t i = count - 1; i < patch_.rows(); ++i) {
      const std::size_t particle = i < count ? first + i : patch_.halo[i - count];
      const double* from = array + particle * axes;
      const double row[4] = {from[0], from[1], axes == 3 ? from[2] : 0.0, 0.0};
      put(i, particle, load(row));
    }
  }

  HWY_INLINE void copy(const double* array, double* rows) const {
    gather(array, [rows](std::size_t i, std::size_t, const Quad& row) HWY_ATTR { store(row, rows + 4 * i); });
  }

  /// Sets the own particles' numbers to row(i). Each store spills into the next particle, whose own store follows.
  template <class Row>
  HWY_INLINE void scatter(double* array, Row row) const {
    const std::size_t axes = axes_, last = patch_.count - 1;
    double* to = array + patch_.first * axes;
    for (std::size_t i = 0; i < last; ++i) store(row(i), to + i * axes);
    double numbers[4];
    store(row(last), numbers);
    std::copy_n(numbers, axes, to + last * axes);
  }

  /// Adds the own particles' rows to an array, if there is one. The rows are packed in place on the way.
  HWY_INLINE void add(double* rows, double* array) const {
    if (array == nullptr) return;
    const std::size_t axes = axes_, count = patch_.count, size = count * axes;
    for (std::size_t i = 1; i < count; ++i) store(load(rows + 4 * i), rows + i * axes);
    double* to = array + patch_.first * axes;
    std::size_t i = 0;
    for (; i + 4 <= size; i += 4) store(load(to + i) + load(rows + i), to + i);
    for (; i < size; ++i) to[i] += rows[i];
  }

 private:
  const Patch& patch_;
  std::size_t axes_;
};

HWY_INLINE Quad across(const double* rows, const Ends& ends) { return load(rows + ends[1]) - load(rows + ends[0]); }

HWY_INLINE void exchange(double* gains, double* loses, const Quad& amount) {
  store(load(gains) + amount, gains);
  store(load(loses) - amount, loses);
}

HWY_INLINE Quad dots(const Quad* a, const Quad* b) { return sums(a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]); }

HWY_INLINE Quad inverse_length(const Quad& square) {
  return zero_below(square, all(coincident_square), all(1.0) / root(square));
}

HWY_NOINLINE void add_forces(const PatchState state, double* force) {
  const std::size_t total = state.patch->offsets.size();
  for (std::size_t start = 0; start < total; start += batch) {
    const std::size_t count = std::min(batch, total - start);
    const Ends* ends = state.patch->offsets.data() + start;
    Quad d[batch], square[batch / 4], p[batch / 4];
    alignas(32) double scale[batch];
    for (std::size_t s = 0; s < count; s += 4) {
      Quad line[4], w[4];
      HWY_UNROLL(4)
      for (std::size_t j = 0; j < 4; ++j) {
        line[j] = across(state.position, ends[s + j]);
        w[j] = across(state.velocity, ends[s + j]);
        d[s + j] = line[j];
      }
      square[s / 4] = dots(line, line);
      p[s / 4] = dots(line, w);
    }
    for (std::size_t s = 0; s < count; s += 4) {
      const Quad k = load(state.stiffness + start + s), i = inverse_length(square[s / 4]);
      store(k + i * (load(state.damping + start + s) * i * p[s / 4] - k * load(state.rest_length + start + s)), scale + s);
    }
    HWY_UNROLL(4)
    for (std::size_t s = 0; s < count; ++s) {
      const auto [a, b] = ends[s];
      exchange(force + a, force + b, all(scale[s]) * d[s]);
    }
  }
}

HWY_NOINLINE void add_adjoints(const PatchState state, const double* force, double* position, double* velocity,
                               double* parameters) {
  const std::size_t total = state.patch->offsets.size();
  for (std::size_t start = 0; start < total; start += batch) {
    const std::size_t count = std::min(batch, total - start);
    const Ends* ends = state.patch->offsets.data() + start;
    Quad d[batch], w[batch], f[batch], square[batch / 4], p[batch / 4], by_scale[batch / 4];
    alignas(32) double of_f[batch], of_w[batch], of_d[batch];
    for (std::size_t s = 0; s < count; s += 4) {
      HWY_UNROLL(4)
      for (std::size_t j = s; j < s + 4; ++j) {
        const auto [a, b] = ends[j];
        d[j] = across(state.position, {a, b});
        w[j] = across(state.velocity, {a, b});
        f[j] = across(force, {b, a});
      }
      square[s / 4] = dots(d + s, d + s);
      p[s / 4] = dots(d + s, w + s);
      by_scale[s / 4] = dots(d + s, f + s);
    }
    for (std::size_t s = 0; s < count; s += 4) {
      const Quad k = load(state.stiffness + start + s), c = load(state.damping + start + s);
      const Quad rest = load(state.rest_length + start + s), i = inverse_length(square[s / 4]);
      const Quad viscous = c * i * p[s / 4], elastic = k * rest, weight = by_scale[s / 4] * i * i;
      store(k + i * (viscous - elastic), of_f + s);
      store(weight * c, of_w + s);
      store(weight * i * (elastic - viscous - viscous), of_d + s);
      if (parameters == nullptr) continue;
      store(by_scale[s / 4] * (all(1.0) - rest * i), parameters + start + s);
      store(weight * p[s / 4], parameters + total + start + s);
      store(all(-1.0) * by_scale[s / 4] * k * i, parameters + 2 * total + start + s);
    }
    HWY_UNROLL(2)
    for (std::size_t s = 0; s < count; ++s) {
      const auto [a, b] = ends[s];
      exchange(position + b, position + a, all(of_f[s]) * f[s] + all(of_w[s]) * w[s] + all(of_d[s]) * d[s]);
      exchange(velocity + b, velocity + a, all(of_w[s]) * d[s]);
    }
  }
}

void accelerate(const PatchState& state, const ForwardArrays& arrays, double* force) {
  const Rows rows(state);
  rows.copy(arrays.position, state.position);
  rows.copy(arrays.velocity, state.velocity);
  if (arrays.load != nullptr) {
    rows.copy(arrays.load, force);
  } else {
    std::memset(force, 0, 4 * state.patch->rows() * sizeof(double));
  }
  add_forces(state, force);
  const Quad gravity = load(arrays.gravity), least = all(std::numeric_limits<double>::min());
  const double* inverse_mass = state.inverse_mass + state.patch->first;
  rows.scatter(arrays.acceleration, [=](std::size_t i) HWY_ATTR {
    const Quad weight = all(inverse_mass[i]);
    return zero_below(weight, least, weight * load(force + 4 * i) + gravity);
  });
}

void transpose(const PatchState& state, const AdjointArrays& adjoints, double* scratch) {
  const Rows rows(state);
  const std::size_t size = 4 * state.patch->rows();
  double *force = scratch, *position = scratch + size, *velocity = scratch + 2 * size;
  const double* inverse_mass = state.inverse_mass;
  rows.gather(adjoints.acceleration, [=](std::size_t i, std::size_t particle, const Quad& row) HWY_ATTR {
    store(all(inverse_mass[particle]) * row, force + 4 * i);
  });
  std::memset(position, 0, 2 * size * sizeof(double));
  add_adjoints(state, force, position, velocity, adjoints.parameters);
  rows.add(position, adjoints.position);
  rows.add(velocity, adjoints.velocity);
  rows.add(force, adjoints.load);
}

}  // namespace saltus::spring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::spring {

HWY_EXPORT(accelerate);
HWY_EXPORT(transpose);

void accelerate_patch(const PatchState& state, const ForwardArrays& arrays, double* scratch) {
  HWY_DYNAMIC_DISPATCH(accelerate)(state, arrays, scratch);
}

void transpose_patch(const PatchState& state, const AdjointArrays& adjoints, double* scratch) {
  HWY_DYNAMIC_DISPATCH(transpose)(state, adjoints, scratch);
}

}  // namespace saltus::spring
#endif
