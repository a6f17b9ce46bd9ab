// The contact-space problem of an island, kept as its factors J and M^-1, block by block.
#pragma once

#include "engine/notes.hpp"
#include "geometry/shapes.hpp"

namespace saltus::inline engine {

template <class T>
class Problem final : public ContactProblem<T> {
 public:
  Problem(Assembly<T>& assembly, Shapes<T>& shapes, EventLog<T>& log, Notes& notes);

  /// Measures `contacts`, whose ids are set, and builds their Jacobians.
  void build();

  void respond(std::span<const T> impulses, std::span<T> out) override;
  T coupling(std::size_t row, std::size_t column) override;
  const SparseRows& matrix() override;
  EventLog<T>& log() override { return log_; }
  void warn(std::string_view message) override { notes_.warn_now(message); }

  /// One block of velocities that the contacts move. Its numbers start at `offset` in generalised vectors.
  struct Mover {
    Part<T>* part;
    Block block;
    std::size_t offset, inverse_mass;
  };
  const std::vector<Mover>& movers() const { return movers_; }
  const Mat3<T>& axes(std::size_t contact) const { return axes_[contact]; }
  /// J^T x, and M^-1 J^T x, for all movers. Valid until the next call.
  const std::vector<T>& generalized(std::span<const T> amounts);
  const std::vector<T>& response(std::span<const T> amounts);
  /// A contact's share of `amounts` in world axes, as it acts on its second shape. Zero for a model's row.
  Vec3<T> in_world(std::size_t contact, std::span<const T> amounts) const;

 private:
  /// A contact's rows of J within one mover.
  struct Side {
    std::size_t contact, mover, jacobian;
  };

  std::span<T> add_side(std::size_t contact, Part<T>& part, Block block);
  void add_shape_side(std::size_t contact, std::size_t shape, const ContactFrame<T>& frame, bool pushed_along_normal);
  void list_neighbours(std::size_t contact);
  void sort_sides_by_mover();
  void lay_out_rows(std::size_t contact);
  void add_couplings(const Side& side, std::size_t row);

  Assembly<T>& assembly_;
  Shapes<T>& shapes_;
  EventLog<T>& log_;
  Notes& notes_;

  std::vector<Mover> movers_;
  std::vector<std::vector<int>> mover_at_;  ///< By part and first velocity; -1 if none.
  std::vector<Side> sides_;
  std::vector<std::size_t> first_side_;  ///< Of each contact, and one past the last.
  std::vector<Mat3<T>> axes_;
  std::vector<T> jacobians_, inverse_masses_, generalized_, response_, row_;
  std::size_t velocity_count_ = 0;

  bool matrix_built_ = false;
  SparseRows matrix_;
  std::vector<std::size_t> first_touching_, touching_, neighbours_, column_of_;
  std::vector<double> plain_jacobians_, pushed_;
};

}  // namespace saltus::inline engine
