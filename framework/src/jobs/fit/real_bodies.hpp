// Keeps a fit among bodies that can exist.
//
// A body's second moments about its centre of mass are S = trace(I) / 2 - I, and it is real if its mass is positive
// and S has no negative eigenvalue. So the search moves the Cholesky factor of S in place of I. Together with the mass
// and the centre, that is the Cholesky factor of the pseudo-inertia.
#pragma once

#include <saltus/scene.hpp>
#include <string>
#include <vector>

#include "jobs/solve/minimize.hpp"

namespace saltus::inline jobs {

class RealBodies {
 public:
  RealBodies() = default;
  /// Finds the inertial numbers among the variables, and gives them sizes and bounds that suit their body. An
  /// impossible inertia is replaced in `scene` by the nearest real one, with a warning.
  RealBodies(Scene& scene, const std::vector<std::string>& variables, Space& space, std::vector<std::string>& warnings);

  /// x with each inertia replaced by the nearest real one, as far as its numbers are variables.
  Point nearest(Point x) const;
  bool are_real(const Point& x) const;

  // The search's own numbers: those of x, with a factor in place of each inertia that is free to move as a whole.
  Space search_space(Space space) const;
  Point to_search(Point x) const;
  Point from_search(Point factors) const;
  /// It rejects a point where one of the other inertias is impossible. It refers to this object.
  SumOfSquares in_search_numbers(SumOfSquares function) const;

 private:
  struct Inertia {
    std::vector<double> numbers;                              ///< xx, yy, zz, and xy, xz, yz if it has them.
    std::vector<std::pair<std::size_t, std::size_t>> varied;  ///< Each as its index in `numbers` and in x.
    double size = 0;                                          ///< kg m^2
    bool factored = false;

    std::vector<double> at(const Point& x) const;
    void put(const std::vector<double>& values, Point& x) const;
  };

  std::vector<Inertia> inertias_;
};

}  // namespace saltus::inline jobs
