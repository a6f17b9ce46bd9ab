// The numbers of one contact at the current state: between two shapes, of a join, or a model's own row.
#pragma once

#include "geometry/shapes.hpp"

namespace saltus::inline geometry {

/// Where and along what a contact acts. A model's own row has no ends.
template <class T>
struct ContactFrame {
  struct End {
    Part<T>* part = nullptr;  ///< Null where it never moves.
    std::size_t frame = 0;
    Vec3<T> point;
    Vec3<T> point_rate;  ///< Only with rates.
  };
  std::array<End, 2> ends;  ///< Its force acts on the second, and the opposite on the first.
  Mat3<T> axes;             ///< One column for each row.
  bool is_torque = false;
  Vec3<T> axes_bias;  ///< Only with rates: what the turning of the axes adds to the rate of the contact's velocity.
};

/// The values of a row that is no contact between shapes. Only a one-sided one has a gap. Of the others, only dry
/// friction with constant entries has a rate.
struct Limit {
  bool is_one_sided = false;
  double gap = 1, rate = 0, size = 1;
};

template <class T>
class ContactGeometry {
 public:
  ContactGeometry(Assembly<T>& assembly, Shapes<T>& shapes) : assembly_(assembly), shapes_(shapes) {}

  /// At the start of a rollout: gives each weld that has none the rotation that it starts with.
  void start();

  /// Sets the numbers of a contact whose id is set. If `nearby` is given, the tangents are those, turned without twist.
  /// One with a carrier must be measured right after that.
  void measure(Contact<T>& contact, ContactFrame<T>& frame, bool with_rates = false, const Mat3<T>* nearby = nullptr);
  /// All that a law may ask about a contact but its `step` and its `state`. Its rows are not stretched.
  void describe(const ContactId& id, ContactPoint<T>& out);
  /// The row that an id names, if it is a model's own; else null.
  const RowInfo* own_row(const ContactId& id) const;
  /// At the current state, and much cheaper than measure().
  const Limit& limit(std::uint32_t row) {
    KnownLimit& known = limits_[row];
    if (known.stamp != known.part->stamp) measure_limit(known);
    return known;
  }
  /// Of the own row that was measured last: its entries, or if it has none, a number for each velocity of its block.
  std::span<const RowEntry> row_entries() const { return entries_; }
  const std::vector<T>& row_jacobian() const { return jacobian_; }

 private:
  struct KnownLimit : Limit {
    Part<T>* part;
    const RowInfo* row;
    std::uint64_t stamp = 0;
  };

  void measure_limit(KnownLimit& known);
  void find_closest(const ContactId& id, bool with_rates, const Mat3<T>* nearby);
  void measure_shapes(Contact<T>& contact, ContactFrame<T>& frame, bool with_rates);
  void add_place(ContactPoint<T>& out);
  void stretch(ImpulseLaw<T>& law, Contact<T>& contact, Mat3<T>& axes);
  void measure_turning(Contact<T>& contact, ContactFrame<T>& frame);
  void measure_own_row(Contact<T>& contact, Part<T>& part, const RowInfo& row);
  void measure_join(Contact<T>& contact, ContactFrame<T>& frame, Part<T>& owner, const RowInfo& row);
  Frame<T> frame_of(const std::optional<Anchor>& anchor);
  Mat3<T> carried_axes(const ContactId& id, const Vec3<T>& normal);
  Mat3<T> axes_of(const Vec3<T>& normal, const Mat3<T>* nearby) const;

  Assembly<T>& assembly_;
  Shapes<T>& shapes_;
  std::vector<T> jacobian_;
  std::span<const RowEntry> entries_;
  std::vector<KnownLimit> limits_;  ///< By row.
  // Of the latest find_closest().
  MovingProximity<T> near_;
  Mat3<T> axes_;
  Material<T> material_;
};

}  // namespace saltus::inline geometry
