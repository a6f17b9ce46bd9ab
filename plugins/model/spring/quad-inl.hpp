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

/// The same coordinate of four rows in each.
struct Columns {
  Quad x, y, z;
};

HWY_INLINE Columns columns(const Quad* rows) {
#if HWY_TARGET == HWY_SCALAR
  const auto column = [&](std::size_t k) {
    return Quad{{rows[0].part[k], rows[1].part[k], rows[2].part[k], rows[3].part[k]}};
  };
  return {column(0), column(1), column(2)};
#else
  const Tag tag;
  const auto even = [&](std::size_t j, std::size_t k)
                        HWY_ATTR { return hn::InterleaveLower(tag, rows[j].part[k], rows[j + 1].part[k]); };
  const auto odd = [&](std::size_t j)
                       HWY_ATTR { return hn::InterleaveUpper(tag, rows[j].part[0], rows[j + 1].part[0]); };
#if HWY_MAX_BYTES == 16
  return {{{even(0, 0), even(2, 0)}}, {{odd(0), odd(2)}}, {{even(0, 1), even(2, 1)}}};
#else
  return {{{hn::ConcatLowerLower(tag, even(2, 0), even(0, 0))}},
          {{hn::ConcatLowerLower(tag, odd(2), odd(0))}},
          {{hn::ConcatUpperUpper(tag, even(2, 0), even(0, 0))}}};
#endif
#endif
}

HWY_INLINE Quad dots(const Columns& a, const Columns& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

}  // namespace saltus::spring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
