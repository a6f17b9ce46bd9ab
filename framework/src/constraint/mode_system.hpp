// The linear problem of fixed modes. A contact's unknowns x give its impulse B x, and its equations are E^T y = 0.
//
// Redundant equations are dropped. In their place the impulses must be those of an elastic foundation,
// weight * x = E^T W E z for some z on the independent rows, which makes their norm the least.
#pragma once

#include <saltus/plugin/implicit.hpp>

#include "constraint/coulomb_problem.hpp"
#include "constraint/independent_rows.hpp"

namespace saltus::inline constraint {

class ModeSystem {
 public:
  /// One contact's columns of B and E. Its x start at `first`, and its z follow them.
  struct Basis {
    int first = 0, unknowns = 0, multipliers = 0;
    Mat3<double> impulse, equation;
  };

  explicit ModeSystem(CoulombProblem& problem) : problem_(problem) {}

  /// Sets the roles of the modes in the problem's state.
  void find_roles();
  /// False if the system is singular. While the problem is regularised, no equation is redundant.
  bool factor();
  /// Sets the state's impulses, for the problem's velocities now and the latest factors.
  void solve();
  enum class Outcome { settled, unsettled, singular };
  /// Both, until the directions of sliding have converged.
  Outcome settle();

  const Basis& basis(std::size_t contact) const { return bases_[contact]; }
  ContactMode::Role role(std::size_t contact, int unknown) const;
  bool has_redundancy() const { return has_redundancy_; }
  /// x and z of the latest solve().
  std::vector<double>& solution() { return solution_; }
  const LinearSystem& factors() const { return factors_; }

 private:
  /// B; E over the roots of the mobilities; and -E of the independent rows, for z.
  enum class Columns { impulses, equations, multipliers };
  /// An entry of those, for the rows of W of one contact.
  struct Tap {
    std::uint32_t column;  ///< Within a row of W.
    int unknown;
    double weight;
  };
  struct Taps {
    std::size_t pattern = 0;  ///< That they are for.
    std::span<const Tap> list;
    std::vector<Tap> room;
  };

  void lay_out(bool with_multipliers);
  std::span<const Tap> taps(std::size_t contact, Columns columns);
  /// Adds one row of E^T W times those columns.
  void add_row_of(std::size_t contact, int unknown, Columns columns, double* out);
  void write_velocity_equation(std::size_t contact, int unknown, double* out);
  void write_least_norm_equation(std::size_t contact, int unknown, double* out);
  /// Moves `row_`, which is one of this contact's, to the sparse matrix.
  void end_sparse_row(std::size_t contact, double scale, bool keeps_zeros);
  /// Solves for the velocities that the state's impulses leave, if it has any, and adds to those. Returns the largest.
  double add_solution(bool has_impulses, std::vector<double>& x);
  /// Turns the directions by the latest solve(), and returns the largest angle.
  double turn_directions();

  CoulombProblem& problem_;
  std::vector<Basis> bases_;
  std::vector<std::size_t> order_, ends_;  ///< The contacts in the order of their unknowns.
  std::array<Taps, 3> taps_;               ///< By Columns.
  std::vector<double> row_;                ///< All zeros between rows.
  SparseRows matrix_;
  LinearSystem factors_;
  IndependentRows independent_;
  std::vector<int> rigid_rows_, turning_rows_;
  std::vector<double> solution_, correction_;
  double least_slip_ = 0;
  bool has_redundancy_ = false;
};

}  // namespace saltus::inline constraint
