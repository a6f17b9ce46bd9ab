// Incompressible flow on the unit square, carrying a density that does not act on it:
//   du/dt + (u . grad) u = -grad p + viscosity laplacian(u)      div u = 0      dd/dt + u . grad d = 0
// This file reads the settings; step.hpp has the scheme.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <saltus/sdk.hpp>

#include "body/scene_share.hpp"
#include "picture/picture.hpp"
#include "picture/tensor.hpp"
#include "step.hpp"

namespace saltus {
namespace {

// Within these, a cell's place in its plane is a whole number that float32 holds exactly.
constexpr long longest_side = 8192;
constexpr long most_cells = 2048L * 2048L;
constexpr std::size_t most_channels = 4;

template <class T>
class Fluid final : public Model<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(resolution_, "resolution", "cells along x and y; default [128, 128]");
    p.add(density_, "density", {.initial = 0, .layout = Layout::grid, .help = "a grid or an image, resampled"});
    p.add(velocity_, "velocity",
          {.initial = 0, .unit = "m/s", .layout = Layout::grid, .help = "a grid of vectors, or one vector"});
    p.add(viscosity_, "viscosity", {.initial = 0, .unit = "m^2/s", .range = non_negative, .help = "kinematic"});
    p.option(boundary_, "boundary", "periodic, or walls (free slip)");
    p.option(advection_, "advection", "linear, or cubic: less diffusive, and may overshoot");
    p.option(density_advection_, "density_advection", "linear or cubic, for the density alone; default: as advection");
    p.option(precision_, "precision", "float64, or float32: faster");
  }

  double share_of_limit() const override {
    return share_of_scene(resolution_ ? count_in(resolution_) : 128 * 128, most_cells);
  }

  void build(ModelSetup<T>& setup) override {
    read_resolution(setup);
    scheme_.grid.walls = chooses(setup, "boundary", "periodic", "walls");
    scheme_.single_precision = chooses(setup, "precision", "float64", "float32");
    scheme_.for_velocity = interpolation(setup, "advection");
    scheme_.for_density =
        setup.node("density_advection") ? interpolation(setup, "density_advection") : scheme_.for_velocity;
    fit_density(setup);
    fit_velocity(setup);
    density_id_ = setup.field(density_, true);
    velocity_id_ = setup.field(velocity_);
    setup.steps_itself(true);
  }

  void step(Step<T>& step) override {
    if (!kernel_) kernel_ = fluid::StepKernel::make(scheme_);  // Most scalars of most jobs never take a step.
    kernel_->length = step.length();
    viscosity_input_.resize(1);
    viscosity_input_.set(0, viscosity_);
    new_velocity_.resize(step.now(velocity_id_).size());
    new_density_.resize(step.now(density_id_).size());
    apply<T>(*kernel_, {&step.now(velocity_id_), &step.now(density_id_), &viscosity_input_},
             {&new_velocity_, &new_density_});
    step.replace(velocity_id_, new_velocity_);
    step.replace(density_id_, new_density_);
  }

 private:
  /// Whether the key holds `other` and not its default.
  static bool chooses(const Section& section, std::string_view key, std::string_view usual, std::string_view other) {
    const Node& node = section.node(key);
    return node && node.as_choice({usual, other}) == other;
  }

  static fluid::Interpolation interpolation(const Section& section, std::string_view key) {
    return chooses(section, key, "linear", "cubic") ? fluid::Interpolation::cubic : fluid::Interpolation::linear;
  }

  std::size_t width() const { return static_cast<std::size_t>(scheme_.grid.width); }
  std::size_t height() const { return static_cast<std::size_t>(scheme_.grid.height); }

  void read_resolution(const Section& section) {
    scheme_.grid.width = scheme_.grid.height = 128;
    if (!resolution_) return;
    if (resolution_.kind != Node::Kind::list || resolution_.items.size() != 2) {
      section.fail("resolution", "give the cells along x and along y, as in [128, 128]");
    }
    scheme_.grid.width = resolution_.items[0].as_integer(2, longest_side);
    scheme_.grid.height = resolution_.items[1].as_integer(2, longest_side);
    if (scheme_.grid.cells() > most_cells) {
      section.fail("resolution", fmt::format("{} cells are too many; the limit is {}, as in [2048, 2048]",
                                             scheme_.grid.cells(), most_cells));
    }
  }

  void fit_density(Setup<T>& setup) {
    const Extents shape = density_.shape;
    if (!density_.given || shape.empty()) {
      setup.assign(density_, Array::filled({height(), width()}, density_.given ? value(density_[0]) : 0.0));
      return;
    }
    if (density_.empty() || (shape.size() != 2 && (shape.size() != 3 || shape[2] > most_channels))) {
      setup.fail("density", fmt::format("expected an image, a grid [y][x], or a grid [y][x][channel] of up to {} "
                                        "channels, not the shape [{}]",
                                        most_channels, fmt::join(shape, ", ")));
    }
    scheme_.channels = shape.size() == 3 ? static_cast<fluid::Index>(shape[2]) : 1;
    fit_to_grid(setup, density_);
  }

  void fit_velocity(Setup<T>& setup) {
    const Extents shape = velocity_.shape;
    if (!velocity_.given || shape == Extents{2}) {
      Array uniform = Array::filled({height(), width(), 2}, 0.0);
      for (std::size_t i = 0; velocity_.given && i < uniform.size(); ++i) uniform[i] = value(velocity_[i % 2]);
      if (scheme_.grid.walls && (uniform[0] != 0.0 || uniform[1] != 0.0)) {
        setup.warn("a uniform velocity cannot flow inside walls, so the first step all but stops it");
      }
      setup.assign(velocity_, uniform);
      return;
    }
    if (velocity_.empty() || shape.size() != 3 || shape[2] != 2) {
      setup.fail("velocity", fmt::format("expected one vector [u, v] or a grid [y][x][2], not the shape [{}]",
                                         fmt::join(shape, ", ")));
    }
    fit_to_grid(setup, velocity_);
  }

  void fit_to_grid(Setup<T>& setup, Tensor<T>& field) const {
    if (field.shape[0] == height() && field.shape[1] == width()) return;
    replace_numbers(setup, field, resample(numbers_of(field), height(), width()));
  }

  Node resolution_;
  Tensor<T> density_, velocity_;
  T viscosity_{};
  std::string boundary_ = "periodic", advection_ = "linear", density_advection_, precision_ = "float64";

  fluid::Scheme scheme_;
  StateId density_id_, velocity_id_;
  std::unique_ptr<fluid::StepKernel> kernel_;
  Vector<T> viscosity_input_, new_velocity_, new_density_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Fluid, "fluid", "incompressible 2D flow that carries smoke");
