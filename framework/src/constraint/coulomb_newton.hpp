// The Coulomb problem in doubles, and Newton's method on it.
//
// The impulses p solve p = project(p - y / mobility), where y = u + (W + softness) p and `project` is onto each
// contact's cone (Alart and Curnier). The projection sorts contacts into modes, and with the modes fixed the problem
// is linear in the few numbers that they leave free. A Newton step solves that linear problem.
#pragma once

#include <saltus/plugin/coulomb.hpp>
#include <saltus/plugin/implicit.hpp>

namespace saltus::inline constraint {

/// The linear problem's view of one contact.
struct ContactMode {
  enum Kind : int {
    open,       ///< No impulse.
    stuck,      ///< Every row is an unknown.
    sliding,    ///< p = p_n (1, friction * direction)
    veering,    ///< The same plus an unknown across the direction, which turns it: sliding in space.
    saturated,  ///< A bounded row at its bound: p = limit * direction
  };
  Kind kind = open;
  int unknowns = 0;
  Vec3<double> direction;  ///< Of the friction; zero where a contact without friction does not slip.
  double give = 0;         ///< 1/kg: when veering, the slip across the direction for each unit of impulse across it.

  Vec3<double> across() const { return {0.0, -direction.z, direction.y}; }
};

/// What a replay needs of one contact.
struct SolvedContact {
  ContactMode mode;
  Vec3<double> impulse;
};

class CoulombNewton {
 public:
  struct Term {
    int rows = 3;
    bool bounded = false;
    double friction = 0;
    double limit = 0;       ///< N s, of a bounded row.
    Vec3<double> velocity;  ///< With the restitution's share.

    // Set by pose().
    double mobility = 0;                               ///< 1/kg: the mean of its diagonal in W.
    double normal_mobility = 0, surface_mobility = 0;  ///< 1/kg: the latter in its most mobile direction.
    double softness = 0;                               ///< 1/kg: Tikhonov's term, which picks the least norm.
  };

  explicit CoulombNewton(Cone cone) : cone_(cone) {}

  /// Fill both, with the impulses to start from, then call pose().
  std::vector<Term> terms;
  std::vector<SolvedContact> state;

  void pose(const SparseRows& matrix);
  enum class Accuracy : char {
    exact,
    swept,  ///< A large problem, whose velocities are right to 1e-6 but whose impulses may not be the least.
    failed,
  };
  /// Leaves the best impulses and their modes in `state`.
  Accuracy solve(int most_steps);
  /// Factors the linear problem of the modes in `state`. Null if it is singular.
  const LinearSystem* linearize(Accuracy accuracy);
  Cone cone() const { return cone_; }

 private:
  struct Coupling {
    std::size_t other = 0;
    Mat3<double> block;
  };
  /// A contact's unknowns x give the impulse `impulse * x`; its equations are `equation^T y = 0`.
  struct Basis {
    int first = 0;
    Mat3<double> impulse, equation;
  };

  void read_blocks(const SparseRows& matrix);
  void choose_softness();
  Vec3<double> velocity_of(std::size_t contact) const;
  Vec3<double> project(std::size_t contact, const Vec3<double>& velocity, double normal_mass, double surface_mass,
                       ContactMode& mode) const;
  double classify();
  bool factor();
  bool step();
  bool converge(int most_steps, double tolerance);
  void sweep(int count);
  void remember_if_best();
  bool relax(bool follow, int most_steps);
  bool search();
  bool sweep_to_tolerance(int most_sweeps);

  Cone cone_;
  std::vector<Coupling> couplings_;  ///< Contact by contact, with rising `other`.
  std::vector<std::size_t> starts_, contact_of_row_, first_rows_;
  std::vector<Basis> bases_;
  SparseRows reduced_;
  LinearSystem system_;
  std::vector<double> unknowns_;

  // An easier problem adds damping * mobility * (p - anchor) to y.
  double damping_ = 0;
  std::vector<SolvedContact> anchor_, reached_, best_;
  double best_error_ = 0;
  double speed_ = 0;  ///< m/s: the scale of y's terms, and so of its rounding.
  bool modes_changed_ = false;
  int steps_left_ = 0;
};

}  // namespace saltus::inline constraint
