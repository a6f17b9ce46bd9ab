// Batches of one-dimensional Fourier, cosine and sine transforms, by FFTW.
#pragma once

#include <compare>

#include "grid.hpp"

namespace saltus::fluid {

/// The cosine and sine transforms are those of values at cell centres. None is normalised.
enum class Basis { fourier, cosine, sine };

/// Where a batch lies, counted in elements: complex numbers for Basis::fourier, else real ones.
struct Spacing {
  Index step = 1;   ///< From one element of a line to the next.
  Index line = 0;   ///< From one line to the next.
  Index first = 0;  ///< Of the first element, from an aligned address.

  auto operator<=>(const Spacing&) const = default;
};

struct Batch {
  Basis basis = Basis::fourier;
  bool inverse = false;
  Index length = 0, lines = 0;
  Spacing in, out;

  auto operator<=>(const Batch&) const = default;
};

/// Any thread may make one, and any number may run one at once. Its plan depends on the batch alone, never on a
/// timing, so results repeat bit for bit.
template <class Real>
class Transform {
 public:
  explicit Transform(const Batch& batch);
  /// Both addresses are multiples of 64 bytes, and the two batches do not overlap. It may spoil the input.
  void operator()(Real* in, Real* out) const;

 private:
  bool complex_;
  Index in_offset_, out_offset_;
  void* plan_;
};

}  // namespace saltus::fluid
