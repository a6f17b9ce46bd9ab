// Four doubles in as many vectors as the target needs: a particle's row, or one number for each of four springs.
// Highway compiles this file once for each target, so its guard toggles.
#if defined(SALTUS_SPRING_QUAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SALTUS_SPRING_QUAD_INL
#undef SALTUS_SPRING_QUAD_INL
#else
#define SALTUS_SPRING_QUAD_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace saltus::spring::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, 4>;
constexpr std::size_t width = hn::MaxLanes(Tag());
constexpr std::size_t parts = 4 / width;

struct Quad {
  hn::Vec<Tag> part[parts];
};

// Returns the Quad whose part k is the expression.
#define SALTUS_EACH_PART(expression)                                  \
  Quad out;                                                           \
  HWY_UNROLL(4)                                                       \
  for (std::size_t k = 0; k < parts; ++k) out.part[k] = (expression); \
  return out

HWY_INLINE Quad load(const double* from) { SALTUS_EACH_PART(hn::LoadU(Tag(), from + k * width)); }
HWY_INLINE Quad all(double x) { SALTUS_EACH_PART(hn::Set(Tag(), x)); }
HWY_INLINE Quad operator+(const Quad& a, const Quad& b) { SALTUS_EACH_PART(hn::Add(a.part[k], b.part[k])); }
HWY_INLINE Quad operator-(const Quad& a, const Quad& b) { SALTUS_EACH_PART(hn::Sub(a.part[k], b.part[k])); }
HWY_INLINE Quad operator*(const Quad& a, const Quad& b) { SALTUS_EACH_PART(hn::Mul(a.part[k], b.part[k])); }
HWY_INLINE Quad operator/(const Quad& a, const Quad& b) { SALTUS_EACH_PART(hn::Div(a.part[k], b.part[k])); }
HWY_INLINE Quad root(const Quad& a) { SALTUS_EACH_PART(hn::Sqrt(a.part[k])); }
/// Zero where a < b, and `otherwise` elsewhere.
HWY_INLINE Quad zero_below(const Quad& a, const Quad& b, const Quad& otherwise) {
  SALTUS_EACH_PART(hn::IfThenZeroElse(hn::Lt(a.part[k], b.part[k]), otherwise.part[k]));
}
#undef SALTUS_EACH_PART

HWY_INLINE void store(const Quad& a, double* to) {
  HWY_UNROLL(4)
  for (std::size_t k = 0; k < parts; ++k) hn::StoreU(a.part[k], Tag(), to + k * width);
}

/// x + y + z of each of four rows.
HWY_INLINE Quad sums(const Quad& a, const Quad& b, const Quad& c, const Quad& d) {
#if HWY_TARGET == HWY_SCALAR
  const auto sum = [](const Quad& row) { return hn::Add(hn::Add(row.part[0], row.part[1]), row.part[2]); };
  return {{sum(a), sum(b), sum(c), sum(d)}};
#else
  const Tag tag;
  // Each row's fourth number is zero, so this gives x + y beside z, in each 128-bit half.
  const auto paired = [&](const Quad& first, const Quad& second, std::size_t k) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(tag, first.part[k], second.part[k]),
                   hn::InterleaveUpper(tag, first.part[k], second.part[k]));
  };
#if HWY_MAX_BYTES == 16
  return {{hn::Add(paired(a, b, 0), paired(a, b, 1)), hn::Add(paired(c, d, 0), paired(c, d, 1))}};
#else
  const auto low = paired(a, b, 0), high = paired(c, d, 0);
  return {{hn::Add(hn::ConcatLowerUpper(tag, high, low), hn::ConcatUpperLower(tag, high, low))}};
#endif
#endif
}

}  // namespace saltus::spring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
