// A driven chain of 7 and of 70 joints over 1000 steps: the cost should grow in step with the joints.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <saltus/simulate.hpp>

namespace {

saltus::Scene driven_chain(long joints) {
  const auto file =
      std::filesystem::temp_directory_path() / fmt::format("saltus_chain_{}.urdf", std::random_device()());
  std::string urdf = R"(<robot name="chain"><link name="link0"/>)";
  for (long i = 1; i <= joints; ++i) {
    urdf += fmt::format(R"(<link name="link{0}"><inertial><origin xyz="0.01 0.02 -0.1"/><mass value="1"/>
        <inertia ixx="0.02" iyy="0.02" izz="0.01"/></inertial></link>
      <joint name="joint{0}" type="continuous"><parent link="link{1}"/><child link="link{0}"/>
        <origin xyz="0 0 -0.2"/><axis xyz="{2}"/></joint>)",
                        i, i - 1, i % 2 == 0 ? "1 0 0" : "0 1 0");
  }
  std::ofstream(file) << urdf << "</robot>";
  const std::vector<double> each(static_cast<std::size_t>(joints), 0.02);
  saltus::Scene scene = saltus::Scene::parse(fmt::format(R"(
    world = {{ gravity = [0, 0, -9.81], duration = 1, steps = 1000 }}
    integrator.type = "symplectic_euler"
    model.arm = {{ type = "arm", urdf = '{0}', position = [{1}], torque = {{ value = [{1}], pieces = 1000 }} }}
    loss.pose = {{ type = "target", of = "arm.position", value = [{1}] }})",
                                                         file.string(), fmt::join(each, ", ")));
  std::filesystem::remove(file);
  return scene;
}

void arm_simulation(benchmark::State& state) {
  const saltus::Scene scene = driven_chain(state.range(0));
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(saltus::simulate(scene).loss);
}

void arm_gradient(benchmark::State& state) {
  const saltus::Scene scene = driven_chain(state.range(0));
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(saltus::gradient(scene, {"arm.torque"}).loss);
}

}  // namespace

BENCHMARK(arm_simulation)->Arg(7)->Arg(70)->Unit(benchmark::kMillisecond);
BENCHMARK(arm_gradient)->Arg(7)->Arg(70)->Unit(benchmark::kMillisecond);
