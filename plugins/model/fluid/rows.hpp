// The hot loops, each over one row, in the widest vector instructions that this machine has.
#pragma once

#include "grid.hpp"

namespace saltus::fluid {

enum class Interpolation { linear, cubic };

/// One or two rows or planes, `spacing` numbers apart.
template <class Real>
struct Channels {
  Real* first = nullptr;
  Index spacing = 0;

  Real* operator[](Index channel) const { return first + channel * spacing; }
  Channels shifted(Index by) const { return {first + by, spacing}; }
  operator Channels<const Real>() const { return {first, spacing}; }
};

/// The flow through row `y`. Each cell takes its new value from the point (x - reach_x u, y - reach_y v).
template <class Real>
struct Flow {
  Grid grid;
  Index y = 0;
  Channels<const Real> velocity;  ///< The rows of u and v.
  Real reach_x = 0, reach_y = 0;  ///< Cells for each m/s.
};

/// Semi-Lagrangian advection of a fixed number of planes. Rows are read and written in whole vectors.
template <class Real>
struct Advection {
  /// Sets the rows `out`.
  void (*forward)(const Flow<Real>& flow, Channels<const Real> planes, Channels<Real> out);
  /// Adds (d out / d velocity) velocity_tangent to the rows `out`.
  void (*tangent)(const Flow<Real>& flow, Channels<const Real> planes, Channels<const Real> velocity_tangent,
                  Channels<Real> out);
  /// Given the adjoint rows of `out`, adds to the adjoint planes and to the adjoint rows of the velocity.
  void (*transpose)(const Flow<Real>& flow, Channels<const Real> planes, Channels<const Real> out_adjoint,
                    Channels<Real> plane_adjoints, Channels<Real> velocity_adjoint);
};

/// What the projection multiplies a column of Fourier modes by, besides: gain = scale along_y[row] + offset.
template <class Real>
struct ColumnGain {
  const Real* along_y;
  Real scale, offset;
};

template <class Real>
struct RowKernels {
  Advection<Real> scalar[2], vector[2];  ///< Of one plane and of two, by Interpolation.

  // Between a state, which is doubles with `count` channels side by side, and one row for each channel.
  void (*split)(const double* state, Index width, Index count, Channels<Real> rows);
  void (*merge)(Channels<const Real> rows, Index width, Index count, double* state);
  void (*merge_adding)(Channels<const Real> rows, Index width, Index count, double* state);
  // Between the rows of u and v, and the complex numbers u + i v.
  void (*to_complex)(Channels<const Real> rows, Index width, Real* complex);
  void (*from_complex)(const Real* complex, Index width, Channels<Real> rows);

  Real (*largest_magnitude)(const Real* row, Index width);

  /// Takes the part along k out of the spectrum Z of u + i v, for one kx and each ky: `plus` holds Z(k) and `minus`
  /// holds Z(-k). All arrays are padded to whole vectors.
  void (*project_modes)(Real kx, const Real* ky, ColumnGain<Real> gain, Index count, Real* plus, Real* minus);
};

template <class Real>
const RowKernels<Real>& row_kernels();
template <>
const RowKernels<float>& row_kernels();
template <>
const RowKernels<double>& row_kernels();

}  // namespace saltus::fluid
