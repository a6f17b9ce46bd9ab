// The Coulomb problem in doubles: y = velocity + W p, where W is the Delassus operator, and each contact's y and p
// must meet its conditions. p is an impulse and y a velocity, or p a force and y an acceleration.
#pragma once

#include <saltus/plugin/coulomb.hpp>

namespace saltus::inline constraint {

/// What a contact does. With the modes fixed, the problem is linear but for the directions of sliding in space.
struct ContactMode {
  enum Kind : char { open, stuck, sliding };
  /// How the equation of one unknown stands to the others.
  enum Role : char {
    independent,
    redundant,  ///< It follows from the others, and gives way to the condition of least norm.
    turning,    ///< It turns the direction of sliding.
    idle,       ///< It would, but others hold the contact still, so the direction stays.
  };

  Kind kind = open;
  bool turns = false;  ///< The angle of `direction` is an unknown, the last.
  std::array<Role, 3> roles{};
  Vec3<double> direction;  ///< Of sliding friction; zero where a contact without friction does not slip.
  double radius = 0;       ///< If it turns: the length of the friction.
  double slip = 0;         ///< If it turns: the length of y against `direction`.
};

/// What a replay needs of one contact.
struct SolvedContact {
  ContactMode mode;
  Vec3<double> impulse;
};

/// One contact's conditions. Friction acts on y and z of a contact with a normal, and on all rows of a bounded one.
struct Term {
  int rows = 3;
  bool bounded = false;
  int carrier_offset = 0;  ///< See Contact.
  double friction = 0;
  double limit = 0;  ///< Of a bounded one without a carrier; infinite for an equality.
  Vec3<double> velocity;
  /// It slips already, so its friction has the direction `direction` and it cannot stick.
  bool directed = false;
  Vec3<double> direction;

  // Set by pose().
  double mobility = 0;                               ///< The mean of its diagonal in W.
  double normal_mobility = 0, surface_mobility = 0;  ///< The latter in its most mobile direction.
  double weight = 0;                                 ///< Of its impulse in the norm that redundant contacts minimise.

  int friction_rows() const { return bounded ? rows : rows - 1; }
  Vec3<double> along_surface(const Vec3<double>& v) const { return bounded ? v : Vec3<double>{0.0, v.y, v.z}; }
  Vec3<double> across(const Vec3<double>& d) const {
    return bounded ? Vec3<double>{-d.y, d.x, 0.0} : Vec3<double>{0.0, -d.z, d.y};
  }
  int unknowns(const ContactMode& mode) const {
    if (mode.kind != ContactMode::sliding) return mode.kind == ContactMode::stuck ? rows : 0;
    return (bounded ? 0 : 1) + (mode.turns ? 1 : 0);
  }
};

inline double largest(const Vec3<double>& v) { return std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)}); }

class CoulombProblem {
 public:
  /// A block of W.
  struct Coupling {
    std::uint32_t other = 0;
    std::uint32_t column = 0;  ///< Its first, within a row.
    bool operator==(const Coupling&) const = default;
  };

  Cone cone = Cone::exact;
  /// Fill these, then call pose().
  std::vector<Term> terms;
  std::vector<SolvedContact> state;

  /// A search regularises the problem. It adds softness * weight * p + damping * mobility * (p - anchor) to y.
  double softness = 0, damping = 0;
  std::vector<SolvedContact> anchor;

  void pose(const SparseRows& matrix);
  /// One contact's rows of W, with rising `other`.
  std::span<const Coupling> couplings(std::size_t contact) const {
    return {couplings_.data() + starts_[contact], couplings_.data() + starts_[contact + 1]};
  }
  /// Contacts that follow each other with the same couplings share this number.
  std::size_t pattern_of(std::size_t contact) const { return rows_[contact].pattern; }
  /// A combination of those rows, valid until the next call.
  const double* row_along(std::size_t contact, const Vec3<double>& direction);
  Mat3<double> own_block(std::size_t contact) const;

  /// Takes the impulses of `state` for velocity_of(): all, or one contact's.
  void gather_impulses();
  void gather_impulse(std::size_t contact);
  /// y
  Vec3<double> velocity_of(std::size_t contact) const;
  /// That of the terms of y, and so of its rounding.
  double scale() const;
  /// The most that its friction may be, at the impulses of `state`.
  double friction_limit(std::size_t contact) const;

  /// Of the sets of contacts that W ties together.
  struct Connectivity {
    std::vector<std::size_t> order;  ///< Breadth first, which keeps a factor's rows short.
    std::size_t largest = 0;         ///< The most contacts in one.
    double envelope = 0;             ///< The most that one costs to factor: the sum of its rows' squared lengths.
  };
  const Connectivity& connectivity();
  /// Sets `order` to the contacts, set by set and rising within each, and `ends` to where each set ends in it.
  /// With `closed_only`, open contacts tie nothing together.
  void list_components(bool closed_only, std::vector<std::size_t>& order, std::vector<std::size_t>& ends);
  /// Becomes the posed problem of one such set of `whole`.
  void pose_part(const CoulombProblem& whole, std::span<const std::size_t> contacts);

 private:
  /// Where one contact's rows are in `values_`.
  struct Rows {
    std::size_t first_row = 0, first_value = 0, width = 0, own_column = 0;
    std::size_t first_run = 0, end_run = 0, pattern = 0;
  };
  /// Columns that are rows of the problem side by side.
  struct Run {
    std::size_t column = 0, row = 0, length = 0;
  };

  bool has_pattern(const SparseRows& matrix) const;
  void read_pattern(const SparseRows& matrix);
  void read_values(const SparseRows& matrix);
  bool is_dense() const { return couplings_.size() == terms.size() * terms.size(); }
  void choose_weights();
  /// Calls visit(start, envelope) as each set has been appended to `order`.
  template <class Ties, class Visit>
  void search_breadth_first(std::vector<std::size_t>& order, Ties ties, Visit visit);

  std::vector<Coupling> couplings_;
  std::vector<Rows> rows_;
  std::vector<Run> runs_;
  SparseRows pattern_, part_;
  std::vector<int> heights_;
  std::vector<double> values_, impulses_, combined_;
  std::vector<std::size_t> starts_, contact_of_row_;
  std::vector<char> reached_;
  Connectivity connectivity_;
};

}  // namespace saltus::inline constraint
