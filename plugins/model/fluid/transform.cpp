#include "transform.hpp"

#include <fftw3.h>

#include <map>
#include <mutex>
#include <type_traits>

namespace saltus::fluid {
namespace {

/// FFTW's planner is not thread-safe.
std::mutex planner_mutex;

template <class Real>
struct Fftw;
template <>
struct Fftw<double> {
  using Plan = fftw_plan;
  using Complex = fftw_complex;
  static constexpr auto plan_complex = fftw_plan_many_dft;
  static constexpr auto plan_real = fftw_plan_many_r2r;
  static constexpr auto run_complex = fftw_execute_dft;
  static constexpr auto run_real = fftw_execute_r2r;
};
template <>
struct Fftw<float> {
  using Plan = fftwf_plan;
  using Complex = fftwf_complex;
  static constexpr auto plan_complex = fftwf_plan_many_dft;
  static constexpr auto plan_real = fftwf_plan_many_r2r;
  static constexpr auto run_complex = fftwf_execute_dft;
  static constexpr auto run_real = fftwf_execute_r2r;
};

template <class Real>
auto* as_complex(Real* numbers) {
  return reinterpret_cast<typename Fftw<Real>::Complex*>(numbers);
}

fftw_r2r_kind real_kind(const Batch& batch) {
  if (batch.basis == Basis::cosine) return batch.inverse ? FFTW_REDFT01 : FFTW_REDFT10;
  return batch.inverse ? FFTW_RODFT01 : FFTW_RODFT10;
}

template <class Real>
typename Fftw<Real>::Plan make_plan(const Batch& batch) {
  // An estimated plan looks at the arrays' alignment, and never at their contents.
  Buffer<Real> buffers[2];
  const Index parts = batch.basis == Basis::fourier ? 2 : 1;
  Real* in = buffers[0].at_least(4 * Grid::most_lanes) + parts * batch.in.first;
  Real* out = buffers[1].at_least(4 * Grid::most_lanes) + parts * batch.out.first;
  constexpr unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
  const auto narrow = [](Index count) { return static_cast<int>(count); };
  const int length = narrow(batch.length);
  if (batch.basis == Basis::fourier) {
    return Fftw<Real>::plan_complex(1, &length, narrow(batch.lines), as_complex(in), nullptr, narrow(batch.in.step),
                                    narrow(batch.in.line), as_complex(out), nullptr, narrow(batch.out.step),
                                    narrow(batch.out.line), batch.inverse ? FFTW_BACKWARD : FFTW_FORWARD, flags);
  }
  const fftw_r2r_kind kind = real_kind(batch);
  return Fftw<Real>::plan_real(1, &length, narrow(batch.lines), in, nullptr, narrow(batch.in.step),
                               narrow(batch.in.line), out, nullptr, narrow(batch.out.step), narrow(batch.out.line),
                               &kind, flags);
}

/// Plans are few and small, so they are shared and kept for the life of the process.
template <class Real>
void* shared_plan(Batch batch) {
  batch.in.first %= Grid::most_lanes;
  batch.out.first %= Grid::most_lanes;
  const std::lock_guard lock(planner_mutex);
  static auto& plans = *new std::map<Batch, typename Fftw<Real>::Plan>();
  auto& plan = plans[batch];
  if (plan == nullptr) plan = make_plan<Real>(batch);
  if (plan == nullptr) throw JobError("FFTW has no plan for this fluid's resolution; try another");
  return plan;
}

}  // namespace

template <class Real>
Transform<Real>::Transform(const Batch& batch)
    : complex_(batch.basis == Basis::fourier),
      in_offset_((complex_ ? 2 : 1) * batch.in.first),
      out_offset_((complex_ ? 2 : 1) * batch.out.first),
      plan_(shared_plan<Real>(batch)) {}

template <class Real>
void Transform<Real>::operator()(Real* in, Real* out) const {
  const auto plan = static_cast<typename Fftw<Real>::Plan>(plan_);
  if (complex_) {
    Fftw<Real>::run_complex(plan, as_complex(in + in_offset_), as_complex(out + out_offset_));
  } else {
    Fftw<Real>::run_real(plan, in + in_offset_, out + out_offset_);
  }
}

template class Transform<float>;
template class Transform<double>;

}  // namespace saltus::fluid
