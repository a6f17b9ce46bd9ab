// The orthogonal projection of a velocity onto flows without divergence, exact in a spectral basis. Viscosity is
// diagonal in the same basis, so it costs nothing more. Both are self-adjoint: each is its own transpose.
#pragma once

#include <functional>
#include <memory>

#include "rows.hpp"

namespace saltus::fluid {

/// What multiplies the mode of wave vector k, after the projection.
struct Gain {
  enum class Kind {
    decay,      ///< exp(-amount |k|^2), where amount = viscosity * time.
    laplacian,  ///< -amount |k|^2
  };
  Kind kind = Kind::decay;
  double amount = 0;

  bool operator==(const Gain&) const = default;
};

template <class Real>
class Projection {
 public:
  /// Is given y, and the rows of u and v there. It is called once for each row, on any thread.
  using Rows = std::function<void(Index y, Channels<Real> rows)>;

  static std::unique_ptr<Projection> make(const Grid& grid);
  virtual ~Projection() = default;

  /// `fill` writes the velocity and `drain` reads the result, so that both work on rows that are in the cache.
  /// No row is drained before all are filled.
  virtual void apply(const Gain& gain, const Rows& fill, const Rows& drain) = 0;
};

}  // namespace saltus::fluid
