// Products of small vectors in reverse mode. Each number of a result takes one slot, and half as many nodes as it has
// factors that move.
#include <array>
#include <saltus/plugin/geometry.hpp>

namespace saltus {
namespace {

class Sum {
 public:
  /// Adds sign x y.
  [[gnu::always_inline]] void add(const Var& x, const Var& y, double sign = 1.0) {
    add_factor(x, y, sign);
    add_factor(y, x, sign);
  }

  [[gnu::always_inline]] Var with_value(double number) {
    if (count_ == 0) return Var(number);
    if (count_ == 1 && terms_[0].weight == 1.0) return {number, terms_[0].slot};
    terms_[count_] = {0, 0.0};
    return {number, detail::active_tape->record(terms_.data(), (count_ + 1) / 2)};
  }

 private:
  /// A constant zero hides the other factor.
  [[gnu::always_inline]] void add_factor(const Var& x, const Var& other, double sign) {
    terms_[count_] = {x.slot, sign * other.value};
    count_ += static_cast<std::size_t>(x.slot != 0 && !is_nothing(other));
  }

  std::array<detail::Tape::Term, 7> terms_;
  std::size_t count_ = 0;
};

/// a b - c d
[[gnu::always_inline]] inline Var determinant(const Var& a, const Var& b, const Var& c, const Var& d) {
  Sum sum;
  sum.add(a, b);
  sum.add(c, d, -1.0);
  return sum.with_value(a.value * b.value - c.value * d.value);
}

}  // namespace

Var dot(const Vec3<Var>& a, const Vec3<Var>& b) {
  Sum sum;
  sum.add(a.x, b.x);
  sum.add(a.y, b.y);
  sum.add(a.z, b.z);
  return sum.with_value(a.x.value * b.x.value + a.y.value * b.y.value + a.z.value * b.z.value);
}

Vec3<Var> cross(const Vec3<Var>& a, const Vec3<Var>& b) {
  return {determinant(a.y, b.z, a.z, b.y), determinant(a.z, b.x, a.x, b.z), determinant(a.x, b.y, a.y, b.x)};
}

}  // namespace saltus
