// Three passes: transform the rows; transform the columns, project each mode and transform back; transform the rows
// back. Rows and columns go in fixed batches, so the arithmetic is the same for any number of threads.
#include "projection.hpp"

#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "transform.hpp"

namespace saltus::fluid {
namespace {

constexpr Index batch_lines = 8;

/// Room for one batch of rows or columns, which stays in its thread's cache.
template <class Real>
Real* batch_scratch(Index count) {
  thread_local Buffer<Real> buffer;
  return buffer.at_least(count);
}

/// A Gain, as tables along each axis.
template <class Real>
class GainTable {
 public:
  /// The wavenumbers are in rad/m. `normalization` undoes the factor that a transform and its inverse leave.
  GainTable(std::vector<double> kx, std::vector<double> ky, double normalization)
      : kx_(std::move(kx)), ky_(std::move(ky)), normalization_(normalization), along_x_(kx_.size()) {
    along_y_.resize(ky_.size() + Grid::most_lanes);
  }

  void set(const Gain& gain) {
    if (gain_ == gain) return;
    gain_ = gain;
    const auto term = [&](double k) {
      const double exponent = -gain.amount * k * k;
      return static_cast<Real>(gain.kind == Gain::Kind::decay ? std::exp(exponent) : exponent);
    };
    std::transform(kx_.begin(), kx_.end(), along_x_.begin(), term);
    std::transform(ky_.begin(), ky_.end(), along_y_.begin(), term);
  }

  ColumnGain<Real> column(Index x) const {
    const auto scale = static_cast<Real>(normalization_);
    const Real own = scale * along_x_[static_cast<std::size_t>(x)];
    if (gain_->kind == Gain::Kind::decay) return {along_y_.data(), own, 0};
    return {along_y_.data(), scale, own};
  }

 private:
  std::vector<double> kx_, ky_;
  double normalization_;
  std::vector<Real> along_x_, along_y_;
  std::optional<Gain> gain_;
};

/// Periodic: one complex transform of u + i v. The highest mode of an even axis has no sign, so it counts as
/// wavenumber zero in the divergence.
template <class Real>
class PeriodicProjection final : public Projection<Real> {
 public:
  using Rows = typename Projection<Real>::Rows;

  explicit PeriodicProjection(const Grid& grid)
      : grid_(grid),
        row_step_(grid.row_size() + batch_lines),  // Off a power of two, where a column would share one cache set.
        column_step_(round_up(grid.height, Grid::most_lanes) + batch_lines),
        rows_forward_({Basis::fourier, false, grid.width, batch_lines, {1, row_step_}, {1, row_step_}}),
        rows_inverse_({Basis::fourier, true, grid.width, batch_lines, {1, row_step_}, {1, row_step_}}),
        gains_(wavenumbers(grid.width), wavenumbers(grid.height), 1.0 / static_cast<double>(grid.cells())),
        ky_(static_cast<std::size_t>(column_step_)) {
    for (Index y = 0; y < grid.height; ++y) ky_[static_cast<std::size_t>(y)] = signed_mode(y, grid.height);
    add_columns(0, 1);
    for (Index x = 1; x <= grid.width / 2; x += batch_lines)
      add_columns(x, std::min(batch_lines, grid.width / 2 + 1 - x));
  }

  void apply(const Gain& gain, const Rows& fill, const Rows& drain) override {
    gains_.set(gain);
    const Index strips = round_up(grid_.height, batch_lines) / batch_lines;
    const Index strip_size = 2 * batch_lines * row_step_;
    Real* spectrum = spectrum_.at_least(strips * strip_size);
    const auto scratch = [&] { return batch_scratch<Real>(strip_size + 2 * row_step_); };

    share(strips, grid_.tasks(), [&](Index strip) {
      Real* lines = scratch();
      const Channels<Real> rows{lines + strip_size, row_step_};
      for (Index line = 0, y = strip * batch_lines; line < batch_lines && y < grid_.height; ++line, ++y) {
        fill(y, rows);
        kernels_.to_complex(rows, grid_.width, lines + 2 * line * row_step_);
      }
      rows_forward_(lines, spectrum + strip * strip_size);
    });
    share(std::ssize(columns_), grid_.tasks(),
          [&](Index batch) { project(columns_[static_cast<std::size_t>(batch)], spectrum); });
    share(strips, grid_.tasks(), [&](Index strip) {
      Real* lines = scratch();
      const Channels<Real> rows{lines + strip_size, row_step_};
      rows_inverse_(spectrum + strip * strip_size, lines);
      for (Index line = 0, y = strip * batch_lines; line < batch_lines && y < grid_.height; ++line, ++y) {
        kernels_.from_complex(lines + 2 * line * row_step_, grid_.width, rows);
        drain(y, rows);
      }
    });
  }

 private:
  /// Columns of positive kx with their partners of negative kx. The partners are transformed with the opposite sign,
  /// which puts Z(-k) level with Z(k).
  struct Columns {
    Index first, count;
    Transform<Real> plus_in, minus_in, plus_out, minus_out;
  };

  static Real signed_mode(Index index, Index count) {
    return static_cast<Real>(2 * index < count ? index : 2 * index == count ? 0 : index - count);
  }

  static std::vector<double> wavenumbers(Index count) {
    std::vector<double> k;
    for (Index i = 0; i < count; ++i) k.push_back(2 * std::numbers::pi * static_cast<double>(std::min(i, count - i)));
    return k;
  }

  void add_columns(Index first, Index count) {
    const Spacing plus{row_step_, 1, first};
    const Spacing minus{row_step_, 1, (grid_.width - (first + count - 1)) % grid_.width};
    const Spacing lines{1, column_step_};
    const auto transform = [&](bool inverse, Spacing in, Spacing out) {
      return Transform<Real>({Basis::fourier, inverse, grid_.height, count, in, out});
    };
    columns_.push_back({first, count, transform(false, plus, lines), transform(true, minus, lines),
                        transform(true, lines, plus), transform(false, lines, minus)});
  }

  void project(const Columns& columns, Real* spectrum) const {
    const Index line_size = 2 * column_step_;
    Real* plus = batch_scratch<Real>(2 * batch_lines * line_size);
    Real* minus = plus + batch_lines * line_size;
    columns.plus_in(spectrum, plus);
    columns.minus_in(spectrum, minus);
    for (Index line = 0; line < columns.count; ++line) {
      const Index x = columns.first + line;
      kernels_.project_modes(signed_mode(x, grid_.width), ky_.data(), gains_.column(x), grid_.height,
                             plus + line * line_size, minus + (columns.count - 1 - line) * line_size);
    }
    columns.plus_out(plus, spectrum);
    columns.minus_out(minus, spectrum);
  }

  const RowKernels<Real>& kernels_ = row_kernels<Real>();
  Grid grid_;
  Index row_step_, column_step_;
  Transform<Real> rows_forward_, rows_inverse_;
  std::vector<Columns> columns_;
  GainTable<Real> gains_;
  std::vector<Real> ky_;
  Buffer<Real> spectrum_;
};

/// Free-slip walls: u is a sum of sin(m pi x) cos(n pi y), and v of cos(m pi x) sin(n pi y). Only the modes with
/// 0 < m < width and 0 < n < height have a part without divergence; it points along (n, -m).
template <class Real>
class WallProjection final : public Projection<Real> {
 public:
  using Rows = typename Projection<Real>::Rows;

  explicit WallProjection(const Grid& grid)
      : grid_(grid),
        row_step_(grid.row_size() + Grid::most_lanes),
        column_step_(round_up(grid.height + 1, Grid::most_lanes)),
        u_rows_(both_ways(Basis::sine, grid.width, {1, row_step_}, {1, row_step_, 1})),
        v_rows_(both_ways(Basis::cosine, grid.width, {1, row_step_}, {1, row_step_})),
        u_columns_(both_ways(Basis::cosine, grid.height, {row_step_, 1}, {1, column_step_})),
        v_columns_(both_ways(Basis::sine, grid.height, {row_step_, 1}, {1, column_step_, 1})),
        gains_(wavenumbers(grid.width), wavenumbers(grid.height), 0.25 / static_cast<double>(grid.cells())) {}

  void apply(const Gain& gain, const Rows& fill, const Rows& drain) override {
    gains_.set(gain);
    const Index strips = round_up(grid_.height, lines) / lines;
    const Index strip_size = lines * row_step_;
    const Channels<Real> spectrum{spectrum_.at_least(2 * strips * strip_size), strips * strip_size};
    const auto each_row = [&](Index strip, Channels<Real> rows, const Rows& visit) {
      for (Index line = 0, y = strip * lines; line < lines && y < grid_.height; ++line, ++y) {
        visit(y, rows.shifted(line * row_step_));
      }
    };

    share(strips, grid_.tasks(), [&](Index strip) {
      const Channels<Real> rows{batch_scratch<Real>(2 * strip_size), strip_size};
      each_row(strip, rows, fill);
      u_rows_.forward(rows[0], spectrum[0] + strip * strip_size);
      v_rows_.forward(rows[1], spectrum[1] + strip * strip_size);
    });
    share(round_up(grid_.width + 1, lines) / lines, grid_.tasks(),
          [&](Index batch) { project(batch * lines, spectrum.shifted(batch * lines)); });
    share(strips, grid_.tasks(), [&](Index strip) {
      const Channels<Real> rows{batch_scratch<Real>(2 * strip_size), strip_size};
      u_rows_.inverse(spectrum[0] + strip * strip_size, rows[0]);
      v_rows_.inverse(spectrum[1] + strip * strip_size, rows[1]);
      each_row(strip, rows, drain);
    });
  }

 private:
  /// A batch of columns starts at an aligned address even in float32.
  static constexpr Index lines = Grid::most_lanes;

  /// A sine transform has no mode 0, so its modes are put one place on: an index is then the mode's number.
  struct BothWays {
    Transform<Real> forward, inverse;
  };
  static BothWays both_ways(Basis basis, Index length, Spacing values, Spacing modes) {
    return {Transform<Real>({basis, false, length, lines, values, modes}),
            Transform<Real>({basis, true, length, lines, modes, values})};
  }

  static std::vector<double> wavenumbers(Index count) {
    std::vector<double> k;
    for (Index i = 0; i < count; ++i) k.push_back(std::numbers::pi * static_cast<double>(i));
    return k;
  }

  void project(Index first, Channels<Real> spectrum) const {
    const Channels<Real> modes{batch_scratch<Real>(2 * lines * column_step_), lines * column_step_};
    u_columns_.forward(spectrum[0], modes[0]);
    v_columns_.forward(spectrum[1], modes[1]);
    for (Index line = 0; line < lines; ++line) {
      project_column(first + line, modes[0] + line * column_step_, modes[1] + line * column_step_);
    }
    u_columns_.inverse(modes[0], spectrum[0]);
    v_columns_.inverse(modes[1], spectrum[1]);
  }

  void project_column(Index column, Real* u, Real* v) const {
    if (column == 0 || column >= grid_.width) {
      std::fill_n(u, column_step_, Real{0});
      std::fill_n(v, column_step_, Real{0});
      return;
    }
    const ColumnGain<Real> gain = gains_.column(column);
    const auto m = static_cast<Real>(column);
    u[0] = v[grid_.height] = 0;
    for (Index row = 1; row < grid_.height; ++row) {
      const auto n = static_cast<Real>(row);
      const Real swirl = (gain.scale * gain.along_y[row] + gain.offset) * (n * u[row] - m * v[row]) / (m * m + n * n);
      u[row] = n * swirl;
      v[row] = -m * swirl;
    }
  }

  Grid grid_;
  Index row_step_, column_step_;
  BothWays u_rows_, v_rows_, u_columns_, v_columns_;
  GainTable<Real> gains_;
  Buffer<Real> spectrum_;
};

}  // namespace

template <class Real>
std::unique_ptr<Projection<Real>> Projection<Real>::make(const Grid& grid) {
  if (grid.walls) return std::make_unique<WallProjection<Real>>(grid);
  return std::make_unique<PeriodicProjection<Real>>(grid);
}

template class Projection<float>;
template class Projection<double>;

}  // namespace saltus::fluid
