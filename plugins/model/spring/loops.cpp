// Let d and w be a tip's position and velocity less its hub's, i = 1 / |d| and p = w.d. The force on the tip is
//   f = s d                         s = i (k L - c i p) - k
// and the hub gets the opposite. Given the adjoint f' of that force, and s' = f'.d:
//   w' = -s' c i^2 d                d' = s f' - s' c i^2 w - s' i^3 (k L - 2 c i p) d
//   k' = s' (L i - 1)               c' = -s' i^2 p                L' = s' k i
//
// Rows are loaded whole, which is faster than gathering their numbers one by one. The loops are split into stages,
// since the chain from a load through a root and a division to a store is too long for the processor to overlap.
#include "loops.hpp"

#include <algorithm>
#include <cstring>

#include "law.hpp"

// Four lanes are all that the rows can use, and a vector of unknown length cannot be a member of Quad.
#define HWY_DISABLED_TARGETS \
  (HWY_AVX3 | HWY_AVX3_DL | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops.cpp"
#include <hwy/foreach_target.h>
// Only after foreach_target.h.
#include "quad-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saltus::spring::HWY_NAMESPACE {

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
    for (std::size_t i = 0; i + 1 < count; ++i)
      put(i, first + i, zero_below(used, half, load(array + (first + i) * axes)));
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

/// The rows of a patch's positions and velocities.
struct Motion {
  const double *position, *velocity;
};

HWY_INLINE Motion motion_in(double* scratch, const PatchState& state) {
  const Rows rows(state);
  double* velocity = scratch + 4 * state.patch->rows();
  rows.copy(state.position, scratch);
  rows.copy(state.velocity, velocity);
  return {scratch, velocity};
}

/// Sets `out` to the row of each tip less that of the hub, and returns the same by coordinate.
HWY_INLINE Columns spokes(const double* rows, const Fan& fan, Quad* out) {
  const Quad hub = load(rows + fan.hub);
  Quad spoke[4];
  HWY_UNROLL(4)
  for (std::size_t j = 0; j < 4; ++j) out[j] = spoke[j] = load(rows + fan.tips[j]) - hub;
  return columns(spoke);
}

/// Adds amount(j) to the row of tip j, and takes all four from that of the hub.
template <class Amount>
HWY_INLINE void spread(double* rows, const Fan& fan, Amount amount) {
  Quad moved[4];
  HWY_UNROLL(4)
  for (std::size_t j = 0; j < 4; ++j) {
    moved[j] = amount(j);
    store(load(rows + fan.tips[j]) + moved[j], rows + fan.tips[j]);
  }
  store(load(rows + fan.hub) - ((moved[0] + moved[1]) + (moved[2] + moved[3])), rows + fan.hub);
}

HWY_INLINE Quad inverse(const Quad& square, const Quad& length) {
  return zero_below(square, all(coincident_square), all(1.0) / length);
}

/// Takes a block of fans through one stage after another, as stage(fan's index, its Work).
template <class Work, class... Stage>
HWY_INLINE void in_stages(std::size_t fans, Stage... stages) {
  constexpr std::size_t block = 16;
  Work work[block];
  for (std::size_t first = 0; first < fans; first += block) {
    const auto run = [&, count = std::min(block, fans - first)](auto stage) HWY_ATTR {
      for (std::size_t i = 0; i < count; ++i) stage(first + i, work[i]);
    };
    (run(stages), ...);
  }
}

HWY_NOINLINE HWY_FLATTEN void add_forces(const PatchState state, const Motion motion, double* force) {
  struct Work {
    Quad d[4], square, length, p;
    double of_d[4];
  };
  const Fan* fans = state.patch->fans.data();
  in_stages<Work>(
      state.patch->fans.size(),
      [&](std::size_t index, Work& work) HWY_ATTR {
        const Fan fan = fans[index];
        Quad unused[4];
        const Columns d = spokes(motion.position, fan, work.d), w = spokes(motion.velocity, fan, unused);
        work.square = dots(d, d);
        work.length = root(work.square);
        work.p = dots(d, w);
      },
      [&](std::size_t index, Work& work) HWY_ATTR {
        const Quad k = load(state.stiffness.of(index)), c = load(state.damping.of(index));
        const Quad rest = load(state.rest_length.of(index)), i = inverse(work.square, work.length);
        store(i * (k * rest - c * work.p * i) - k, work.of_d);
      },
      [&](std::size_t index, const Work& work) HWY_ATTR {
        const Fan fan = fans[index];
        spread(force, fan, [&](std::size_t j) HWY_ATTR { return all(work.of_d[j]) * work.d[j]; });
      });
}

HWY_NOINLINE HWY_FLATTEN void add_adjoints(const PatchState state, const Motion motion, const double* force,
                                           double* position, double* velocity, double* parameters) {
  struct Work {
    Quad d[4], w[4], f[4], square, length, p, by_scale;
    double of_d[4], of_w[4], of_f[4];
  };
  const Fan* fans = state.patch->fans.data();
  const std::size_t springs = state.patch->spring.size();
  in_stages<Work>(
      springs / 4,
      [&](std::size_t index, Work& work) HWY_ATTR {
        const Fan fan = fans[index];
        const Columns d = spokes(motion.position, fan, work.d);
        work.square = dots(d, d);
        work.length = root(work.square);
        work.p = dots(d, spokes(motion.velocity, fan, work.w));
        work.by_scale = dots(d, spokes(force, fan, work.f));
      },
      [&](std::size_t index, Work& work) HWY_ATTR {
        const Quad k = load(state.stiffness.of(index)), c = load(state.damping.of(index));
        const Quad rest = load(state.rest_length.of(index)), i = inverse(work.square, work.length);
        const Quad viscous = c * work.p * i, net = k * rest - viscous, weight = (all(0.0) - work.by_scale) * i * i;
        store(i * net - k, work.of_f);
        store(weight * c, work.of_w);
        store(weight * (i * (net - viscous)), work.of_d);
        if (parameters == nullptr) return;
        store(work.by_scale * (rest * i - all(1.0)), parameters + 4 * index);
        store(weight * work.p, parameters + springs + 4 * index);
        store(work.by_scale * k * i, parameters + 2 * springs + 4 * index);
      },
      [&](std::size_t index, const Work& work) HWY_ATTR {
        const Fan fan = fans[index];
        spread(position, fan, [&](std::size_t j) HWY_ATTR {
          return all(work.of_f[j]) * work.f[j] + all(work.of_w[j]) * work.w[j] + all(work.of_d[j]) * work.d[j];
        });
        spread(velocity, fan, [&](std::size_t j) HWY_ATTR { return all(work.of_w[j]) * work.d[j]; });
      });
}

void accelerate(const PatchState& state, const ForwardArrays& arrays, double* scratch) {
  const Rows rows(state);
  const Motion motion = motion_in(scratch, state);
  double* force = scratch + 8 * state.patch->rows();
  if (arrays.load != nullptr) {
    rows.copy(arrays.load, force);
  } else {
    std::memset(force, 0, 4 * state.patch->rows() * sizeof(double));
  }
  add_forces(state, motion, force);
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
  const Motion motion = motion_in(scratch, state);
  double *force = scratch + 2 * size, *position = scratch + 3 * size, *velocity = scratch + 4 * size;
  const double* inverse_mass = state.inverse_mass;
  rows.gather(adjoints.acceleration, [=](std::size_t i, std::size_t particle, const Quad& row)
                                         HWY_ATTR { store(all(inverse_mass[particle]) * row, force + 4 * i); });
  std::memset(position, 0, 2 * size * sizeof(double));
  add_adjoints(state, motion, force, position, velocity, adjoints.parameters);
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
