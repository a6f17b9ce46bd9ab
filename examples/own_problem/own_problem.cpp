// Rollouts inside a Ceres problem of one's own: one throw that must do well on two floors, without being too fast.
#include <ceres/autodiff_cost_function.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <array>
#include <cstdio>
#include <saltus/ceres.hpp>
#include <saltus/simulate.hpp>

namespace {

constexpr const char* throw_scene = R"(
  world = { gravity = [0, -9.8], duration = 0.6, steps = 60 }
  body.ball = { shape = "sphere", radius = 0.1, position = [0, 1], velocity = [3, -3] }
  plane.ground.normal = [0, 1]
  loss.miss = { type = "target", of = "ball.position", value = [2, 1.2] }
)";

/// A residual that saltus knows nothing about.
struct Gentleness {
  template <class T>
  bool operator()(const T* velocity, T* residual) const {
    residual[0] = 1e-3 * (velocity[0] * velocity[0] + velocity[1] * velocity[1]);
    return true;
  }
};

}  // namespace

int main() try {
  std::array velocity{3.0, -3.0};
  std::vector<saltus::Scene> floors;
  ceres::Problem problem;
  for (const double restitution : {0.7, 0.8}) {
    floors.push_back(saltus::Scene::parse(throw_scene).set("contact.restitution", restitution));
    problem.AddResidualBlock(saltus::cost_function(floors.back(), {"ball.velocity"}).release(), nullptr,
                             velocity.data());
  }
  problem.AddResidualBlock(new ceres::AutoDiffCostFunction<Gentleness, 1, 2>(new Gentleness), nullptr, velocity.data());

  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_QR;
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);

  std::printf("%s\nthrow at [%.4f, %.4f] m/s\n", summary.BriefReport().c_str(), velocity[0], velocity[1]);
  for (saltus::Scene& floor : floors) {
    const saltus::Array end =
        saltus::simulate(floor.set("ball.velocity", {velocity[0], velocity[1]})).final.at("ball.position");
    std::printf("restitution %.1f: ends at [%.4f, %.4f]\n", floor.get("contact.restitution")[0], end[0], end[1]);
  }
  return summary.termination_type == ceres::CONVERGENCE ? 0 : 1;
} catch (const saltus::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
