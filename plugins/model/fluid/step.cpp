#include "step.hpp"

#include <cmath>
#include <numeric>
#include <vector>

#include "planes.hpp"
#include "projection.hpp"

namespace saltus::fluid {
namespace {

enum Place : std::size_t { velocity_at, density_at, viscosity_at };

template <class Real>
class Stepper final : public StepKernel {
 public:
  explicit Stepper(const Scheme& scheme)
      : grid_(scheme.grid),
        velocity_{kernels_, grid_, 2, true},
        density_{kernels_, grid_, scheme.channels, false},
        carry_velocity_(kernels_.vector[static_cast<int>(scheme.for_velocity)]),
        carry_density_(kernels_.scalar[static_cast<int>(scheme.for_density)]),
        projection_(Projection<Real>::make(grid_)) {}

  const void* forward(Inputs inputs, Outputs outputs, Arena* arena) const override {
    const Record step = begin(inputs[viscosity_at][0], arena);
    pack(inputs, step.velocity, step.density);
    projection_->apply(
        step.decay(),
        [&](Index y, Channels<Real> rows) { carry_velocity_.forward(before(step, y), step.velocity, rows); },
        [&](Index y, Channels<Real> rows) {
          kernels_.merge(rows, grid_.width, 2, outputs[velocity_at].data() + velocity_.start(y));
          const Channels<Real> smoke = lone_rows();
          for (Index c = 0; c < density_.channels; ++c) {
            carry_density_.forward(flow(step, y, rows), {step.density[c]}, {smoke[c]});
          }
          kernels_.merge(smoke, grid_.width, density_.channels, outputs[density_at].data() + density_.start(y));
          if (arena != nullptr) remember(step, y, rows);
        });
    return arena != nullptr ? arena->store(step) : nullptr;
  }

  void transpose(const void* saved, Inputs output_adjoints, Outputs input_adjoints) const override {
    const auto& step = *static_cast<const Record*>(saved);
    const Channels<Real> velocity_sums = velocity_.planes(sums_.at_least(velocity_.size() + density_.size()));
    const Channels<Real> density_sums = velocity_sums.shifted(velocity_.size());
    const Channels<Real> adjoint{adjoint_.at_least(2 * grid_.height * grid_.row_size()), grid_.row_size()};
    const auto adjoint_rows = [&](Index y) { return adjoint.shifted(2 * y * grid_.row_size()); };

    each_row_spreading(step, step.fastest_after, [&](Index y) {
      const Channels<Real> smoke = lone_rows();
      kernels_.split(output_adjoints[velocity_at].data() + velocity_.start(y), grid_.width, 2, adjoint_rows(y));
      kernels_.split(output_adjoints[density_at].data() + density_.start(y), grid_.width, density_.channels, smoke);
      for (Index c = 0; c < density_.channels; ++c) {
        carry_density_.transpose(after(step, y), {step.density[c]}, {smoke[c]}, {density_sums[c]}, adjoint_rows(y));
      }
    });
    if (!input_adjoints[viscosity_at].empty()) input_adjoints[viscosity_at][0] += viscosity_adjoint(step, adjoint);

    projection_->apply(
        step.decay(), [&](Index y, Channels<Real> rows) { copy(adjoint_rows(y), rows); },
        [&](Index y, Channels<Real> rows) { copy(rows, adjoint_rows(y)); });

    // The velocity is both what is carried and what carries it. Its adjoint as the carrier waits in `carrier`.
    each_row_spreading(step, step.fastest_before, [&](Index y) {
      const Channels<Real> carrier = lone_rows();
      std::fill_n(carrier.first, 2 * carrier.spacing, Real{0});
      carry_velocity_.transpose(before(step, y), step.velocity, adjoint_rows(y), velocity_sums, carrier);
      if (input_adjoints[velocity_at].empty()) return;
      kernels_.merge_adding(carrier, grid_.width, 2, input_adjoints[velocity_at].data() + velocity_.start(y));
    });

    const auto wanted = [&](Place place) {
      return input_adjoints[place].empty() ? nullptr : input_adjoints[place].data();
    };
    each_row([&](Index y) {
      velocity_.unpack_adjoint_row(velocity_sums, y, wanted(velocity_at));
      density_.unpack_adjoint_row(density_sums, y, wanted(density_at));
    });
  }

  void tangent(const void* saved, Inputs input_tangents, Outputs output_tangents) const override {
    const auto& step = *static_cast<const Record*>(saved);
    const Channels<Real> velocity = velocity_.planes(working_.at_least(velocity_.size() + density_.size()));
    const Channels<Real> density = velocity.shifted(velocity_.size());
    double* const new_velocity = output_tangents[velocity_at].data();
    pack(input_tangents, velocity, density);

    projection_->apply(
        step.decay(),
        [&](Index y, Channels<Real> rows) {
          carry_velocity_.forward(before(step, y), velocity, rows);
          carry_velocity_.tangent(before(step, y), step.velocity, velocity.shifted(y * grid_.stride()), rows);
        },
        [&](Index y, Channels<Real> rows) { kernels_.merge(rows, grid_.width, 2, new_velocity + velocity_.start(y)); });
    if (const double more_viscous = input_tangents[viscosity_at][0]; more_viscous != 0.0) {
      by_viscosity(step, more_viscous, [&](Index y, Channels<Real> rows) {
        kernels_.merge_adding(rows, grid_.width, 2, new_velocity + velocity_.start(y));
      });
    }

    each_row([&](Index y) {
      const Channels<Real> carrier = lone_rows();
      const Channels<Real> smoke = carrier.shifted(2 * carrier.spacing);
      kernels_.split(new_velocity + velocity_.start(y), grid_.width, 2, carrier);
      for (Index c = 0; c < density_.channels; ++c) {
        carry_density_.forward(after(step, y), {density[c]}, {smoke[c]});
        carry_density_.tangent(after(step, y), {step.density[c]}, carrier, {smoke[c]});
      }
      kernels_.merge(smoke, grid_.width, density_.channels, output_tangents[density_at].data() + density_.start(y));
    });
  }

 private:
  /// A step's inputs. The rest is there only if a derivative will follow.
  struct Record {
    double length = 0, viscosity = 0;
    Channels<Real> velocity, density, new_velocity;
    Real* fastest_before = nullptr;  ///< The largest |v| in each row.
    Real* fastest_after = nullptr;

    Gain decay() const { return {Gain::Kind::decay, viscosity * length}; }
  };

  Record begin(double viscosity, Arena* arena) const {
    const Index inputs = velocity_.size() + density_.size();
    const Index all = inputs + velocity_.size() + 2 * grid_.height;
    Real* memory =
        arena != nullptr ? arena->allocate<Real>(static_cast<std::size_t>(all)).data() : working_.at_least(inputs);
    Record step{length, viscosity, velocity_.planes(memory), density_.planes(memory + velocity_.size())};
    if (arena != nullptr) {
      step.new_velocity = velocity_.planes(memory + inputs);
      step.fastest_before = memory + inputs + velocity_.size();
      step.fastest_after = step.fastest_before + grid_.height;
    }
    return step;
  }

  void pack(Inputs state, Channels<Real> velocity, Channels<Real> density) const {
    each_row([&](Index y) {
      velocity_.pack_row(state[velocity_at].data(), y, velocity);
      density_.pack_row(state[density_at].data(), y, density);
    });
  }

  void remember(const Record& step, Index y, Channels<const Real> new_velocity) const {
    copy(new_velocity, step.new_velocity.shifted(y * grid_.stride()));
    step.fastest_before[y] = kernels_.largest_magnitude(before(step, y).velocity[1], grid_.width);
    step.fastest_after[y] = kernels_.largest_magnitude(new_velocity[1], grid_.width);
  }

  Flow<Real> flow(const Record& step, Index y, Channels<const Real> velocity) const {
    return {grid_, y, velocity, static_cast<Real>(step.length * static_cast<double>(grid_.width)),
            static_cast<Real>(step.length * static_cast<double>(grid_.height))};
  }
  Flow<Real> before(const Record& step, Index y) const {
    return flow(step, y, step.velocity.shifted(y * grid_.stride()));
  }
  Flow<Real> after(const Record& step, Index y) const {
    return flow(step, y, step.new_velocity.shifted(y * grid_.stride()));
  }

  /// Gives `drain` the rows of amount * d velocity' / d viscosity, which is amount * length * laplacian(velocity').
  void by_viscosity(const Record& step, double amount, const typename Projection<Real>::Rows& drain) const {
    projection_->apply(
        {Gain::Kind::laplacian, amount * step.length},
        [&](Index y, Channels<Real> rows) { copy(after(step, y).velocity, rows); }, drain);
  }

  double viscosity_adjoint(const Record& step, Channels<const Real> adjoint) const {
    std::vector<double> by_row(static_cast<std::size_t>(grid_.height));
    by_viscosity(step, 1.0, [&](Index y, Channels<Real> rows) {
      double& sum = by_row[static_cast<std::size_t>(y)];
      for (Index c = 0; c < 2; ++c) sum = std::inner_product(rows[c], rows[c] + grid_.width, adjoint[2 * y + c], sum);
    });
    return std::accumulate(by_row.begin(), by_row.end(), 0.0);
  }

  void copy(Channels<const Real> from, Channels<Real> to) const {
    for (Index c = 0; c < 2; ++c) std::copy_n(from[c], grid_.width, to[c]);
  }

  /// This thread's scratch: rows for a velocity and a density.
  Channels<Real> lone_rows() const {
    thread_local Buffer<Real> buffer;
    return {buffer.at_least((2 + density_.channels) * grid_.row_size()), grid_.row_size()};
  }

  template <class Work>
  void each_row(const Work& work) const {
    share(grid_.height, grid_.tasks(), work);
  }

  /// For work that adds to the rows which a row traces back to. Bands of rows twice as high as that distance take
  /// turns, even then odd, so no two threads meet, and the order of each sum depends on the flow alone.
  template <class Work>
  void each_row_spreading(const Record& step, const Real* fastest, const Work& work) const {
    constexpr double stencil_rows = 4;  // Two of the cubic, one for rounding, and one that idle lanes may touch.
    const auto height = static_cast<double>(grid_.height);
    const double reach = *std::max_element(fastest, fastest + grid_.height) * step.length * height + stencil_rows;
    const Index pairs =
        reach < height ? std::min(static_cast<Index>(height / (4 * std::ceil(reach))), grid_.tasks()) : 0;
    const Index bands = pairs < 2 ? 1 : 2 * (pairs - pairs % 2);
    for (Index turn = 0; turn < std::min<Index>(bands, 2); ++turn) {
      parallel_for(static_cast<std::size_t>((bands + 1) / 2), [&](std::size_t pair) {
        const Index band = 2 * static_cast<Index>(pair) + turn;
        for (Index y = grid_.height * band / bands; y < grid_.height * (band + 1) / bands; ++y) work(y);
      });
    }
  }

  const RowKernels<Real>& kernels_ = row_kernels<Real>();
  Grid grid_;
  FieldLayout<Real> velocity_, density_;
  Advection<Real> carry_velocity_, carry_density_;
  std::unique_ptr<Projection<Real>> projection_;
  mutable Buffer<Real> working_, adjoint_;
  mutable Buffer<Real> sums_;  ///< The adjoints of the input planes; all zeros between calls.
};

}  // namespace

std::unique_ptr<StepKernel> StepKernel::make(const Scheme& scheme) {
  if (scheme.single_precision) return std::make_unique<Stepper<float>>(scheme);
  return std::make_unique<Stepper<double>>(scheme);
}

}  // namespace saltus::fluid
