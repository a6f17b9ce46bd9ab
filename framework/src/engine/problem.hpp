// The contact-space problem of an island, kept as its factors J and M^-1, block by block.
#pragma once

#include "constraint/delassus_factors.hpp"
#include "engine/delassus.hpp"
#include "engine/notes.hpp"
#include "geometry/contact_geometry.hpp"

namespace saltus::inline engine {

struct ProblemOptions {
  bool with_rates = false;            ///< accelerations() will be asked.
  bool follows_acceleration = false;  ///< The models have just accelerated at this state, so their articulations serve.
  /// The parts' saved state whose mass matrix to use, in place of the current one.
  std::optional<std::size_t> mass_slot;
};

template <class T>
class Problem final : public ContactProblem<T>, public FactoredProblem {
 public:
  Problem(Assembly<T>& assembly, ContactGeometry<T>& geometry, EventLog<T>& log, Notes& notes);

  bool* approximate = nullptr;  ///< Set by warn_approximate().
  /// Gives point() a contact's memory.
  std::function<std::span<T>(const ContactId&)> state_of;

  /// Measures `contacts`, whose ids are set, and builds their Jacobians.
  void build(const ProblemOptions& options);

  /// In doubles: the contacts as the latest build() measured them, if that followed an acceleration. Else empty.
  const std::vector<Contact<T>>& measured() const { return measured_; }
  /// After another acceleration at the same state: as a build() of those.
  void build_again();

  void respond(std::span<const T> impulses, std::span<T> out) override;
  T coupling(std::size_t row, std::size_t column) override;
  const SparseRows& matrix() override;
  std::size_t block_count() const override { return movers_.size(); }
  void write_factors(DelassusFactors& out) override;
  ContactPoint<T> point(std::size_t contact) override;
  /// Without `step` and `state`.
  ForcePoint<T> force_point(std::size_t contact);
  EventLog<T>& log() override { return log_; }
  void warn(std::string_view message) override { notes_.warn_now(message); }
  void warn_approximate(std::string_view message) override {
    warn(message);
    *approximate = is_approximate = true;
  }

  /// One block of velocities that the contacts move. Its numbers start at `offset` in generalised vectors.
  struct Mover {
    Part<T>* part;
    Block block;
    std::size_t offset;
    bool solves;                    ///< Its model has solve_mass(), and no dense inverse.
    std::size_t mass;               ///< Where that inverse starts, or else which of the kept poses is its own.
    Articulation<T>* articulation;  ///< Null unless it serves.
  };
  const std::vector<Mover>& movers() const { return movers_; }
  /// Calls visit(mover) for each that a contact moves.
  template <class Visit>
  void for_movers(std::size_t contact, Visit visit) const {
    for (std::size_t s = first_side_[contact]; s < first_side_[contact + 1]; ++s) visit(movers_[sides_[s].mover]);
  }
  const ContactFrame<T>& frame(std::size_t contact) const { return frames_[contact]; }
  /// J^T x, and M^-1 J^T x, for all movers. Valid until the next call.
  const std::vector<T>& generalized(std::span<const T> amounts);
  const std::vector<T>& response(std::span<const T> amounts);
  /// After matrix(), these spare response() most of its derivative. The first says that it will get amounts with the
  /// values of the next respond()'s, and the second that they will be so small that J and M count as constants.
  /// Where the problem follows an acceleration, the first must come before any product.
  void anchor_at_next_response() { anchor_ = Anchor::awaited; }
  void anchor_at_zero();
  /// Adds to the latest generalized() a torque in world axes on a contact's second end, and the opposite on its first.
  void add_torque(std::size_t contact, const Vec3<T>& torque);
  /// Adds the latest generalized() to target(part), for each mover.
  template <class Target>
  void add_generalized(Target target) const {
    for (const Mover& mover : movers_) {
      Vector<T>& sum = target(*mover.part);
      for (std::size_t i = 0; i < mover.block.count; ++i)
        sum.add(mover.block.first + i, generalized_[mover.offset + i]);
    }
  }
  /// The rate of each contact's velocity under the parts' `acceleration`: J a + dJ/dt v. The state is still build()'s.
  /// An articulated mover's share has no derivative here: that comes with the anchored respond().
  void accelerations(std::vector<Vec3<T>>& out);
  /// After matrix(): adds J x to `out`, with J as a constant. x_of(part) is null where x is zero.
  void add_plain_rates(const std::function<const Vector<T>*(const Part<T>&)>& x_of, std::span<T> out);
  /// A contact's share of `amounts` as a force in world axes on its second end. Zero for a torque or a model's row.
  Vec3<T> in_world(std::size_t contact, std::span<const T> amounts) const;

 private:
  /// A contact's rows of J within one mover.
  struct Side {
    enum class Form : char {
      rows,     ///< From `first` in `jacobians_`.
      entries,  ///< Those of a model's own row.
      columns,  ///< Those of its frame's Jacobian, from `first` in `columns_`.
      load,     ///< The mover's articulation knows them; `first` is its load, among its part's.
    };
    std::size_t contact, mover;
    Form form = Form::rows;
    std::uint8_t end = 0;
    std::size_t first = 0, columns = 0;
    std::span<const RowEntry> entries;
    Vec3<T> lever;  ///< With columns or a load: from the frame's origin.
  };
  using Form = typename Side::Form;
  /// What solve_mass() needs later, when the state may have moved.
  struct MassPose {
    Vector<T> q, added_inertia;
  };
  struct Biases {
    std::uint64_t stamp = 0;
    bool any = false;
    std::vector<FrameAcceleration<T>> of_frames;
  };

  void add_mover(Part<T>& part, Block block);
  Side& add_side(std::size_t contact, Part<T>& part, Block block);
  std::span<T> add_rows(Side& side);
  void add_end(std::size_t contact, std::size_t end);
  bool add_columns(Side& side);
  /// Gives each side that is a load its columns instead, for a product in T.
  void list_columns();
  /// The force or torque of a side's amounts on its frame, and the rates of its rows under a motion of that.
  Vec3<T> push_of(const Side& side, std::span<const T> amounts) const;
  template <class Visit>
  void for_rows_along(const Side& side, const Vec3<T>& rate, Visit visit) const {
    for (std::size_t row = 0; row < this->contacts[side.contact].rows; ++row) {
      const T along = dot(frames_[side.contact].axes.column(row), rate);
      visit(side.contact, row, side.end == 0 ? -along : along);
    }
  }
  /// x = M^-1 x, for one vector.
  void solve_mass(const Mover& mover, std::span<T> x);
  Vec3<T> bias_of(const ContactFrame<T>& frame, std::size_t end);

  T carried_mass(std::size_t contact);

  /// J^T amounts, added to a mover's numbers; and J x, by row. Both for a range of sides.
  void add_transposed(std::span<const Side> sides, std::span<const T> amounts, T* sum) const;
  template <class Numbers, class Visit>
  void for_rates(std::span<const Side> sides, Numbers numbers_of, Visit visit) const;
  std::span<const Side> sides_of(std::size_t contact) const {
    return std::span(sides_).subspan(first_side_[contact], first_side_[contact + 1] - first_side_[contact]);
  }
  /// The same for all sides but loads: to `generalized_`, and from all movers' numbers.
  void generalize(std::span<const T> amounts);
  void add_rates(const std::vector<T>& x, std::span<T> out) const;
  void find_response(std::span<const T> amounts);
  void lay_out_delassus();
  void write_plain_jacobian();
  void write_plain_responses();
  void write_plain_rows(std::size_t index);
  void solve_plainly(const Mover& mover, const LaneMatrix& jacobian, const LaneMatrix& out);
  /// The values of what the articulated movers add to accelerations().
  void add_articulated_values(std::vector<Vec3<T>>& out);
  /// As respond(), but with all of the articulated movers' acceleration, whose derivative it replaces.
  void respond_under_loads(std::span<const T> amounts, std::span<T> out);
  void accelerate_under_loads(Part<T>& part);
  /// Adds M^-1 J^T amounts to `response_`, with the operator as a constant.
  void add_plain_response(std::span<const T> amounts);

  Assembly<T>& assembly_;
  ContactGeometry<T>& geometry_;
  EventLog<T>& log_;
  Notes& notes_;

  ProblemOptions options_;
  std::vector<Mover> movers_;
  std::vector<std::vector<int>> mover_at_;  ///< By part and first velocity; -1 if none.
  std::vector<Side> sides_;
  std::vector<std::size_t> first_side_;  ///< Of each contact, and one past the last.
  std::vector<ContactFrame<T>> frames_;
  std::vector<T> jacobians_, inverse_masses_, generalized_, response_, scratch_, column_, unit_, pushed_,
      pushed_by_loads_;
  std::vector<JacobianColumn<T>> columns_;
  std::vector<MassPose> poses_;
  std::vector<Frame<T>> saved_frames_;
  std::vector<Biases> biases_;  ///< By part.
  /// For each end: the frame whose columns were found last, and its side.
  std::array<std::tuple<const Part<T>*, std::size_t, std::size_t>, 2> latest_columns_;
  std::vector<Contact<T>> measured_;
  std::vector<Part<T>*> articulated_;
  std::vector<std::vector<FrameLoad<T>>> loads_;  ///< By part.
  std::vector<JacobianColumn<double>> plain_columns_;
  std::pair<const Part<T>*, std::size_t> plain_frame_;  ///< That they are of.
  std::vector<double> values_;
  Vector<T> force_, acceleration_;
  std::size_t velocity_count_ = 0, pose_count_ = 0;
  std::optional<std::pair<ContactId, T>> weighed_;  ///< The pair whose carried mass was found last.

  bool matrix_built_ = false, is_laid_out_ = false, has_plain_jacobian_ = false, has_plain_responses_ = false;
  Delassus delassus_;
  std::vector<Delassus::Side> layout_;
  std::vector<std::size_t> row_counts_;

  enum class Anchor : char { none, awaited, set } anchor_ = Anchor::none;
  std::vector<T> anchor_amounts_, anchor_response_, difference_;
};

}  // namespace saltus::inline engine
