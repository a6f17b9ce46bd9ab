// Highway compiles this file once for each instruction set, and picks one at run time.
//
// Advection uses no gathers or scatters. Neighbouring cells mostly trace back by the same whole number of cells, so
// their stencils lie side by side: each vector is handled as a few such groups, with plain loads and stores.
#include "rows.hpp"

#include <cmath>

// Arrays of vectors need a size known when compiling, which SVE and RVV lack. SSSE3 has no rounding instruction.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace saltus::fluid::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using Tag = hn::CappedTag<Real, Grid::most_lanes>;
template <class Real>
using Vec = hn::Vec<Tag<Real>>;
template <class Real>
using Mask = hn::Mask<Tag<Real>>;
template <class Real>
constexpr auto lanes = static_cast<Index>(hn::MaxLanes(Tag<Real>()));

template <class Real, class Number>
HWY_INLINE Vec<Real> all(Number number) {
  return hn::Set(Tag<Real>(), static_cast<Real>(number));
}
template <class Real>
HWY_INLINE Vec<Real> load(const Real* from) {
  return hn::LoadU(Tag<Real>(), from);
}
template <class Real>
HWY_INLINE void store(Vec<Real> numbers, Real* to) {
  hn::StoreU(numbers, Tag<Real>(), to);
}

template <class Real>
HWY_INLINE Vec<Real> lane_numbers() {
  static constexpr Real numbers[Grid::most_lanes] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(numbers);
}

/// Where a run of cells traces back to. Finding that in a loop of its own keeps its long latency away from the
/// loads and branches that depend on it.
template <class Real>
struct Departures {
  static constexpr Index capacity = 128;

  struct Axis {
    alignas(64) Real fraction[capacity];  ///< Of the way from one cell's centre to the next.
    alignas(64) Real rate[capacity];      ///< d point / d velocity, in cells for each m/s.
  };
  Axis along_x, along_y;
  /// The place of the centre before each point, less the lane's number: a whole number, exact even in float32.
  alignas(64) Real keys[capacity];
  Index count = 0, stride = 0;

  void find(const Flow<Real>& flow, Index first) {
    count = std::min(capacity, flow.grid.width - first);
    stride = flow.grid.stride();
    flow.grid.walls ? find<true>(flow, first) : find<false>(flow, first);
  }

  template <bool walls>
  HWY_INLINE void find(const Flow<Real> flow, Index first) {
    const Vec<Real> width = all<Real>(flow.grid.width), per_width = all<Real>(1) / width;
    const Vec<Real> height = all<Real>(flow.grid.height), per_height = all<Real>(1) / height;
    const Vec<Real> y = all<Real>(flow.y), row_length = all<Real>(stride);
    Vec<Real> x = lane_numbers<Real>() + all<Real>(first);
    for (Index i = 0, end = count; i < end; i += lanes<Real>, x = x + all<Real>(lanes<Real>)) {
      const Vec<Real> u = load(flow.velocity[0] + first + i), v = load(flow.velocity[1] + first + i);
      const Vec<Real> column = follow<walls>(x, u, flow.reach_x, width, per_width, along_x, i);
      const Vec<Real> row = follow<walls>(y, v, flow.reach_y, height, per_height, along_y, i);
      store<Real>(hn::MulAdd(row, row_length, column - lane_numbers<Real>()), keys + i);
    }
  }

  /// Returns the last centre at or before the point. A point stops at a wall, or wraps around.
  template <bool walls>
  static HWY_INLINE Vec<Real> follow(Vec<Real> here, Vec<Real> velocity, Real reach, Vec<Real> size, Vec<Real> per_size,
                                     Axis& axis, Index i) {
    const Vec<Real> half = all<Real>(0.5);
    Vec<Real> rate = all<Real>(-reach);
    Vec<Real> back = rate * velocity;
    if constexpr (walls) {
      const Vec<Real> inside = hn::Min(hn::Max(back, hn::Neg(half) - here), size - half - here);
      rate = hn::IfThenElseZero(hn::Eq(inside, back), rate);
      back = inside;
    }
    const Vec<Real> whole = hn::Floor(back);
    store<Real>(back - whole, axis.fraction + i);
    store<Real>(rate, axis.rate + i);
    Vec<Real> cell = here + whole;
    if constexpr (!walls) cell = hn::NegMulAdd(size, hn::Floor((cell + half) * per_size), cell);
    // A velocity that is huge or not a number must still read inside the plane.
    return hn::IfThenElseZero(hn::And(hn::Gt(cell, all<Real>(-2)), hn::Lt(cell, size)), cell);
  }
};

/// Interpolation along one axis: linear with 2 taps, Catmull-Rom with 4.
template <class Real, int taps>
struct Stencil {
  Vec<Real> rate;
  Vec<Real> weight[taps], derivative[taps];

  HWY_INLINE Stencil(const typename Departures<Real>::Axis& axis, Index i) : rate(load(axis.rate + i)) {
    const Vec<Real> t = load(axis.fraction + i);
    if constexpr (taps == 2) {
      weight[0] = all<Real>(1) - t;
      weight[1] = t;
      derivative[0] = all<Real>(-1);
      derivative[1] = all<Real>(1);
    } else {
      // The coefficients of 1, t, t^2 and t^3.
      constexpr double spline[4][4] = {{0, -0.5, 1, -0.5}, {1, 0, -2.5, 1.5}, {0, 0.5, 2, -1.5}, {0, 0, -0.5, 0.5}};
      for (int k = 0; k < 4; ++k) {
        const double* c = spline[k];
        const Vec<Real> upper = hn::MulAdd(all<Real>(c[3]), t, all<Real>(c[2]));
        weight[k] = hn::MulAdd(hn::MulAdd(upper, t, all<Real>(c[1])), t, all<Real>(c[0]));
        derivative[k] = hn::MulAdd(hn::MulAdd(all<Real>(3 * c[3]), t, all<Real>(2 * c[2])), t, all<Real>(c[1]));
      }
    }
  }
};

/// Both stencils of one vector of cells, and its groups: lanes whose stencils lie side by side.
template <class Real, int taps>
struct Trace {
  Stencil<Real, taps> along_x, along_y;
  Index stride;
  const Real* keys;
  Mask<Real> pending, group;
  Index offset = 0;

  HWY_INLINE Trace(const Departures<Real>& from, Index i)
      : along_x(from.along_x, i),
        along_y(from.along_y, i),
        stride(from.stride),
        keys(from.keys + i),
        pending(hn::Lt(lane_numbers<Real>(), all<Real>(from.count - i))) {
    choose(0);
  }

  HWY_INLINE void choose(Index lane) {
    group = hn::And(pending, hn::Eq(load(keys), all<Real>(keys[lane])));
    pending = hn::AndNot(group, pending);
    constexpr Index before = taps / 2 - 1;
    offset = static_cast<Index>(keys[lane]) - before * (stride + 1);
  }

  HWY_INLINE bool next_group() {
    const Index lane = hn::FindFirstTrue(Tag<Real>(), pending);
    if (lane >= 0) choose(lane);
    return lane >= 0;
  }

  /// The sum over the group's stencil of by_x[i] by_y[j] plane(i, j). Other lanes hold rubbish.
  HWY_INLINE Vec<Real> sum(const Real* plane, const Vec<Real>* by_x, const Vec<Real>* by_y) const {
    Vec<Real> total = all<Real>(0);
    for (int j = 0; j < taps; ++j) {
      const Real* row = plane + offset + j * stride;
      Vec<Real> across = by_x[0] * load(row);
      for (int i = 1; i < taps; ++i) across = hn::MulAdd(by_x[i], load(row + i), across);
      total = hn::MulAdd(by_y[j], across, total);
    }
    return total;
  }
  HWY_INLINE Vec<Real> value(const Real* plane) const { return sum(plane, along_x.weight, along_y.weight); }
  HWY_INLINE Vec<Real> by_u(const Real* plane) const {
    return along_x.rate * sum(plane, along_x.derivative, along_y.weight);
  }
  HWY_INLINE Vec<Real> by_v(const Real* plane) const {
    return along_y.rate * sum(plane, along_x.weight, along_y.derivative);
  }

  /// The transpose of value(), for column i of the stencil. Lanes outside the group add zero.
  HWY_INLINE void spread(int i, Vec<Real> amount, Real* plane) const {
    const Vec<Real> share = amount * along_x.weight[i];
    for (int j = 0; j < taps; ++j) {
      Real* place = plane + offset + j * stride + i;
      store<Real>(load(place) + hn::IfThenElseZero(group, share * along_y.weight[j]), place);
    }
  }
};

/// Calls visit(trace, x, pass) for the vector of cells that starts at each x, in so many passes over each run of cells.
template <class Real, int taps, int passes = 1, class Visit>
HWY_INLINE void each_trace(const Flow<Real>& flow, const Visit& visit) {
  Departures<Real> departures;
  for (Index first = 0; first < flow.grid.width; first += Departures<Real>::capacity) {
    departures.find(flow, first);
    HWY_UNROLL(4)
    for (int pass = 0; pass < passes; ++pass) {
      for (Index i = 0; i < departures.count; i += lanes<Real>)
        visit(Trace<Real, taps>(departures, i), first + i, pass);
    }
  }
}

template <class Real, int taps, int count>
HWY_FLATTEN void advect(const Flow<Real>& flow, Channels<const Real> planes, Channels<Real> out) {
  each_trace<Real, taps>(flow, [=](Trace<Real, taps> trace, Index x, int /*pass*/) HWY_ATTR {
    Vec<Real> values[count];
    for (int c = 0; c < count; ++c) values[c] = trace.value(planes[c]);
    while (trace.next_group()) {
      for (int c = 0; c < count; ++c) values[c] = hn::IfThenElse(trace.group, trace.value(planes[c]), values[c]);
    }
    for (int c = 0; c < count; ++c) store<Real>(values[c], out[c] + x);
  });
}

template <class Real, int taps, int count>
void advect_tangent(const Flow<Real>& flow, Channels<const Real> planes, Channels<const Real> velocity_tangent,
                    Channels<Real> out) {
  each_trace<Real, taps>(flow, [=](Trace<Real, taps> trace, Index x, int /*pass*/) HWY_ATTR {
    do {
      for (int c = 0; c < count; ++c) {
        const Vec<Real> change = trace.by_u(planes[c]) * load(velocity_tangent[0] + x) +
                                 trace.by_v(planes[c]) * load(velocity_tangent[1] + x);
        store<Real>(load(out[c] + x) + hn::IfThenElseZero(trace.group, change), out[c] + x);
      }
    } while (trace.next_group());
  });
}

template <class Real, int taps, int count>
HWY_FLATTEN void advect_transpose(const Flow<Real>& flow, Channels<const Real> planes, Channels<const Real> out_adjoint,
                                  Channels<Real> plane_adjoints, Channels<Real> velocity_adjoint) {
  // A load waits for a recent store that it overlaps in part, so each column of the stencil has a pass of its own.
  each_trace<Real, taps, taps>(flow, [=](Trace<Real, taps> trace, Index x, int column) HWY_ATTR {
    Vec<Real> u = load(velocity_adjoint[0] + x);
    Vec<Real> v = load(velocity_adjoint[1] + x);
    do {
      for (int c = 0; c < count; ++c) {
        const Vec<Real> amount = load(out_adjoint[c] + x);
        if (column == 0) {
          u = hn::IfThenElse(trace.group, hn::MulAdd(amount, trace.by_u(planes[c]), u), u);
          v = hn::IfThenElse(trace.group, hn::MulAdd(amount, trace.by_v(planes[c]), v), v);
        }
        trace.spread(column, amount, plane_adjoints[c]);
      }
    } while (trace.next_group());
    if (column != 0) return;
    store<Real>(u, velocity_adjoint[0] + x);
    store<Real>(v, velocity_adjoint[1] + x);
  });
}

// The compiler vectorises these copies where it knows the number of channels.

template <class From, class To>
HWY_INLINE void split_by(const From* HWY_RESTRICT state, Index width, Index count, To* HWY_RESTRICT rows,
                         Index spacing) {
  for (Index x = 0; x < width; ++x) {
    for (Index c = 0; c < count; ++c) rows[c * spacing + x] = static_cast<To>(state[x * count + c]);
  }
}

template <bool adding, class From, class To>
HWY_INLINE void merge_by(const From* HWY_RESTRICT rows, Index spacing, Index width, Index count,
                         To* HWY_RESTRICT state) {
  for (Index x = 0; x < width; ++x) {
    for (Index c = 0; c < count; ++c) {
      const auto number = static_cast<To>(rows[c * spacing + x]);
      state[x * count + c] = adding ? state[x * count + c] + number : number;
    }
  }
}

template <class Real>
void split(const double* state, Index width, Index count, Channels<Real> rows) {
  if (count == 1) return split_by(state, width, 1, rows.first, rows.spacing);
  if (count == 2) return split_by(state, width, 2, rows.first, rows.spacing);
  split_by(state, width, count, rows.first, rows.spacing);
}

template <class Real, bool adding>
void merge(Channels<const Real> rows, Index width, Index count, double* state) {
  if (count == 1) return merge_by<adding>(rows.first, rows.spacing, width, 1, state);
  if (count == 2) return merge_by<adding>(rows.first, rows.spacing, width, 2, state);
  merge_by<adding>(rows.first, rows.spacing, width, count, state);
}

template <class Real>
void to_complex(Channels<const Real> rows, Index width, Real* complex) {
  merge_by<false>(rows.first, rows.spacing, width, 2, complex);
}

template <class Real>
void from_complex(const Real* complex, Index width, Channels<Real> rows) {
  split_by(complex, width, 2, rows.first, rows.spacing);
}

template <class Real>
Real largest_magnitude(const Real* row, Index width) {
  Vec<Real> largest = all<Real>(0);
  for (Index x = 0; x < width; x += lanes<Real>) {
    const Mask<Real> inside = hn::FirstN(Tag<Real>(), static_cast<std::size_t>(std::min(width - x, lanes<Real>)));
    const Vec<Real> size = hn::IfThenElseZero(inside, hn::Abs(load(row + x)));
    largest = hn::Max(largest, hn::IfThenElse(hn::Eq(size, size), size, all<Real>(INFINITY)));
  }
  return hn::GetLane(hn::MaxOfLanes(Tag<Real>(), largest));
}

/// With K = kx + i ky:  Z'(k) = (Z(k) - K^2 conj(Z(-k)) / |K|^2) / 2,  and Z'(0) = Z(0).
template <class Real>
void project_modes(Real column_kx, const Real* row_ky, ColumnGain<Real> gain, Index count, Real* plus, Real* minus) {
  const Tag<Real> tag;
  const Vec<Real> kx = all<Real>(column_kx);
  for (Index row = 0; row < count; row += lanes<Real>) {
    const Vec<Real> ky = load(row_ky + row);
    const Vec<Real> square = kx * kx + ky * ky;
    const Vec<Real> whole = hn::MulAdd(all<Real>(gain.scale), load(gain.along_y + row), all<Real>(gain.offset));
    const Vec<Real> half = whole * all<Real>(0.5);
    const Vec<Real> own = hn::IfThenElse(hn::Eq(square, all<Real>(0)), whole, half);
    const Vec<Real> scale = half / hn::Max(square, all<Real>(1));
    const Vec<Real> cosine = (kx * kx - ky * ky) * scale;
    const Vec<Real> sine = (kx + kx) * ky * scale;
    Vec<Real> a_real, a_imag, b_real, b_imag;
    hn::LoadInterleaved2(tag, plus + 2 * row, a_real, a_imag);
    hn::LoadInterleaved2(tag, minus + 2 * row, b_real, b_imag);
    hn::StoreInterleaved2(own * a_real - (cosine * b_real + sine * b_imag),
                          own * a_imag - (sine * b_real - cosine * b_imag), tag, plus + 2 * row);
    hn::StoreInterleaved2(own * b_real - (cosine * a_real + sine * a_imag),
                          own * b_imag - (sine * a_real - cosine * a_imag), tag, minus + 2 * row);
  }
}

template <class Real, int taps, int count>
constexpr Advection<Real> advection{advect<Real, taps, count>, advect_tangent<Real, taps, count>,
                                    advect_transpose<Real, taps, count>};

template <class Real>
constexpr RowKernels<Real> kernels{.scalar = {advection<Real, 2, 1>, advection<Real, 4, 1>},
                                   .vector = {advection<Real, 2, 2>, advection<Real, 4, 2>},
                                   .split = split<Real>,
                                   .merge = merge<Real, false>,
                                   .merge_adding = merge<Real, true>,
                                   .to_complex = to_complex<Real>,
                                   .from_complex = from_complex<Real>,
                                   .largest_magnitude = largest_magnitude<Real>,
                                   .project_modes = project_modes<Real>};

const RowKernels<float>* float_kernels() { return &kernels<float>; }
const RowKernels<double>* double_kernels() { return &kernels<double>; }

}  // namespace
}  // namespace saltus::fluid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saltus::fluid {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
const RowKernels<float>& row_kernels() {
  return *HWY_DYNAMIC_DISPATCH(float_kernels)();
}
template <>
const RowKernels<double>& row_kernels() {
  return *HWY_DYNAMIC_DISPATCH(double_kernels)();
}

}  // namespace saltus::fluid
#endif
