// The Delassus operator W = J M^-1 J^T in doubles, never multiplied out. A product with it costs as much as there are
// contacts, however many of them share a body.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <saltus/plugin/geometry.hpp>
#include <span>
#include <vector>

namespace saltus::inline constraint {

struct DelassusFactors {
  /// A contact's rows within one block of velocities.
  struct Side {
    std::uint32_t block = 0, first_velocity = 0, velocities = 0, rows = 0;
    std::size_t first = 0;  ///< In `numbers`: its rows of J, and then those of J M^-1.
  };

  std::vector<Side> sides;
  std::vector<std::size_t> first_side;  ///< Of each contact, and one past the last.
  std::vector<double> numbers;
  std::size_t blocks = 0, velocities = 0;

  std::span<const Side> sides_of(std::size_t contact) const {
    return {sides.data() + first_side[contact], sides.data() + first_side[contact + 1]};
  }
  const double* jacobian(const Side& side) const { return numbers.data() + side.first; }
  const double* response(const Side& side) const { return jacobian(side) + std::size_t{side.rows} * side.velocities; }

  /// A contact's rows of J v.
  [[gnu::always_inline]] Vec3<double> rate(std::size_t contact, const double* v) const {
    Vec3<double> sum;
    for (const Side& side : sides_of(contact)) {
      const double *rows = jacobian(side), *own = v + side.first_velocity;
      if (is_on_body(side)) {
        const Body body(own);
        sum += {Body(rows).dot(body), Body(rows + 6).dot(body), Body(rows + 12).dot(body)};
        continue;
      }
      const auto product = [&](std::size_t row) {
        double total = 0;
        for (std::size_t i = 0; row < side.rows && i < side.velocities; ++i)
          total += rows[row * side.velocities + i] * own[i];
        return total;
      };
      sum += {product(0), product(1), product(2)};
    }
    return sum;
  }

  /// v += M^-1 J^T impulse, for one contact.
  [[gnu::always_inline]] void push(std::size_t contact, const Vec3<double>& impulse, double* v) const {
    for (const Side& side : sides_of(contact)) {
      const double* rows = response(side);
      double* own = v + side.first_velocity;
      if (is_on_body(side)) {
        Eigen::Map<Six>{own} += impulse.x * Body(rows) + impulse.y * Body(rows + 6) + impulse.z * Body(rows + 12);
        continue;
      }
      const auto add = [&](std::size_t row, double amount) {
        for (std::size_t i = 0; row < side.rows && i < side.velocities; ++i)
          own[i] += amount * rows[row * side.velocities + i];
      };
      add(0, impulse.x);
      add(1, impulse.y);
      add(2, impulse.z);
    }
  }

 private:
  using Six = Eigen::Matrix<double, 6, 1>;
  using Body = Eigen::Map<const Six>;

  /// The commonest size, for which the loops are unrolled.
  static bool is_on_body(const Side& side) { return side.velocities == 6 && side.rows == 3; }
};

/// A ContactProblem that has its Delassus operator in this form.
class FactoredProblem {
 public:
  /// Its island's step is approximate already, so an exact solve is not worth much work.
  bool is_approximate = false;

  virtual ~FactoredProblem() = default;
  virtual std::size_t block_count() const = 0;
  virtual void write_factors(DelassusFactors& out) = 0;
};

}  // namespace saltus::inline constraint
