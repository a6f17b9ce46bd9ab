// What must hold of every scene if the state is all that a step depends on.
#include <saltus/simulator.hpp>

#include "random_scene.hpp"

namespace saltus::test {
namespace {

std::vector<Recipe> recipes() {
  std::vector<Recipe> all;
  unsigned seed = 0;
  for (const char* contact : {"", "toi", "lcp", "convex", "impulse", "pbd", "compliant", "mixed"}) {
    for (const char* integrator : {"verlet", "verlet", "rk4", "symplectic_euler"})
      all.push_back({++seed, contact, integrator});
  }
  return all;
}

std::string name_of(const Recipe& recipe) {
  return fmt::format("seed {}, contact '{}', {}", recipe.seed, recipe.contact, recipe.integrator);
}

Array part(const std::vector<double>& flat, const Slice& slice) {
  return std::vector(flat.data() + slice.offset, flat.data() + slice.offset + slice.count);
}

/// The states that a simulator passes, from its initial one to the last.
std::vector<std::vector<double>> states_of(const Simulator& simulator, long count) {
  std::vector<std::vector<double>> states{simulator.initial_state()};
  for (long k = 0; k < count; ++k) states.push_back(simulator.step(states.back(), {}).next);
  return states;
}

/// As relative_error(), but absolute for what is smaller than `unit`.
double error_in(const Array& got, const Array& expected, double unit = 1) {
  Array a = got.data;
  Array b = expected.data;
  a.data.push_back(unit);
  b.data.push_back(unit);
  return relative_error(a, b);
}

TEST_CASE("a restart from any step ends where the run does") {
  for (const Recipe& recipe : recipes()) {
    INFO(name_of(recipe));
    const RandomScene random(recipe);
    const Result run = simulate(random.scene);
    CHECK(run.impacts.empty() == (recipe.contact.empty() || recipe.contact == "compliant"));
    const Simulator simulator(random.scene);
    const auto states = states_of(simulator, RandomScene::steps);

    for (long from = recipe.seed % 3; from < RandomScene::steps; from += 3) {
      CAPTURE(from);
      const Transition rest = Simulator(random.scene, {.substeps = RandomScene::steps - from}).step(states[from], {});
      double error = 0;
      for (const Slice& slice : simulator.layout().states)
        error = std::max(error, error_in(part(rest.next, slice), run.final.at(slice.path)));
      REQUIRE(error < 1e-9);
    }
  }
}

TEST_CASE("a scene that is set to a state of a run ends where the run does") {
  for (const Recipe& recipe : recipes()) {
    if (recipe.contact == "mixed") continue;  // A scene has no place for a law's memory.
    INFO(name_of(recipe));
    const RandomScene random(recipe);
    Scene scene = random.scene;
    scene.configure("arm.torque", "[0.3, -0.5]");
    const Result run = simulate(scene, {.rows = RandomScene::steps + 1});
    for (long from = 1 + recipe.seed % 4; from < RandomScene::steps; from += 4) {
      CAPTURE(from);
      Scene rest = scene;
      rest.configure("world.steps", std::to_string(RandomScene::steps - from));
      rest.configure("world.duration", fmt::format("{}", RandomScene::step * (RandomScene::steps - from)));
      for (const auto& [path, last] : run.final) {
        const double* row = run.trajectory.values.at(path).data.data() + from * last.size();
        if (path != "world.energy") rest.set(path, std::vector(row, row + last.size()));
      }
      double error = 0;
      for (const auto& [path, last] : simulate(rest).final) error = std::max(error, error_in(last, run.final.at(path)));
      REQUIRE(error < 1e-9);
    }
  }
}

/// row . matrix
std::vector<double> times(const std::vector<double>& row, const Array& matrix) {
  std::vector<double> product(matrix.shape[1]);
  for (std::size_t i = 0; i < matrix.size(); ++i) product[i % product.size()] += row[i / product.size()] * matrix[i];
  return product;
}

void add(double* sum, const std::vector<double>& terms) {
  for (const double term : terms) *sum++ += term;
}

TEST_CASE("the chains of linearize and of the transposed step are the rollout's gradient") {
  const std::vector<std::string> parameters{"a.mass", "net.stiffness", "contact.friction", "contact.restitution"};
  const std::vector<std::string> starts{"a.position", "a.angular_velocity", "net.velocity", "arm.position"};
  constexpr long substeps = 2, count = RandomScene::steps / substeps, per_piece = count / RandomScene::pieces;
  for (const Recipe& recipe : recipes()) {
    INFO(name_of(recipe));
    const RandomScene random(recipe);
    std::vector<std::string> wrt{"arm.torque"};
    for (const auto& paths : {parameters, starts}) wrt.insert(wrt.end(), paths.begin(), paths.end());
    const Values expected = gradient(random.scene, wrt).gradient;

    const Simulator simulator(random.scene, {.controls = {"arm.torque"},
                                             .parameters = parameters,
                                             .outputs = {"a.position", "a.angular_velocity", "b.velocity",
                                                         "net.position.1", "arm.l2.position"},
                                             .substeps = substeps});
    const SimulatorLayout& layout = simulator.layout();
    const Array torque = random.scene.get("arm.torque");
    const auto control = [&](long k) { return std::span(torque.data).subspan(2 * (k / per_piece), 2); };
    std::vector<std::vector<double>> states{simulator.initial_state()};
    for (long k = 0; k < count; ++k) states.push_back(simulator.step(states.back(), control(k)).next);
    std::vector<double> weights;
    for (int loss = 1; loss <= 5; ++loss) {
      const Array value = random.scene.get(fmt::format("l{}.value", loss));
      weights.insert(weights.end(), value.data.begin(), value.data.end());
    }

    for (const bool transposed : {false, true}) {
      CAPTURE(transposed);
      std::vector<double> by_torque(torque.size());
      std::vector<double> by_parameter(layout.parameter_size);
      std::vector<double> by_state =
          transposed ? simulator.step_transposed(states.back(), control(0), {}, {}, weights).gradient.state
                     : times(weights, simulator.linearize(states.back(), control(0)).outputs_by_state);
      for (long k = count - 1; k >= 0; --k) {
        InputVectors back;
        if (transposed) {
          back = simulator.step_transposed(states[k], control(k), {}, by_state).gradient;
        } else {
          const LinearizedStep step = simulator.linearize(states[k], control(k));
          back = {times(by_state, step.by_state), times(by_state, step.by_control), times(by_state, step.by_parameter)};
        }
        by_state = back.state;
        add(&by_torque[2 * (k / per_piece)], back.control);
        add(by_parameter.data(), back.parameter);
      }
      CHECK(error_in(by_torque, expected.at("arm.torque"), 1e-3) < 1e-8);
      for (const Slice& slice : layout.parameters)
        CHECK_MESSAGE(error_in(part(by_parameter, slice), expected.at(slice.path), 1e-3) < 1e-8, slice.path);
      std::size_t quaternions = 0;  // Each has one number fewer on the tangent space.
      for (Slice slice : layout.states) {
        slice.offset -= transposed ? 0 : quaternions;
        quaternions += slice.path.ends_with(".orientation") ? 1 : 0;
        if (!expected.contains(slice.path)) continue;
        CHECK_MESSAGE(error_in(part(by_state, slice), expected.at(slice.path), 1e-3) < 1e-8, slice.path);
      }
    }
  }
}

/// What a change of units multiplies a path by.
double unit_of(const std::string& path, const Recipe& recipe) {
  if (path == "world.energy" || path == "arm.torque") return recipe.mass * recipe.length * recipe.length;
  if (path == "a.mass") return recipe.mass;
  const bool linear = path.ends_with(".position") || path.ends_with(".velocity");
  return linear && !path.starts_with("arm.") ? recipe.length : 1.0;
}

Array scaled(Array array, double factor) {
  for (double& number : array.data) number *= factor;
  return array;
}

TEST_CASE("the units of length and mass scale the result, and change nothing else") {
  const std::vector<std::string> wrt{"a.velocity", "a.mass", "contact.friction", "arm.torque"};
  for (const Recipe& plain : recipes()) {
    const Result expected = gradient(RandomScene(plain).scene, wrt);
    for (const auto& [length, mass] : {std::pair{1e-3, 1.0}, {1e3, 1.0}, {1.0, 1e-6}, {1.0, 1e6}}) {
      const Recipe recipe{plain.seed, plain.contact, plain.integrator, length, mass};
      INFO(name_of(plain), ", lengths times ", recipe.length, ", masses times ", recipe.mass);
      const Result result = gradient(RandomScene(recipe).scene, wrt);
      CHECK(result.impacts.size() == expected.impacts.size());
      CHECK(result.approximate_steps == expected.approximate_steps);
      CHECK(result.warnings.size() == expected.warnings.size());
      double state_error = 0;
      double gradient_error = 0;
      for (const auto& [path, last] : result.final)
        state_error = std::max(state_error, error_in(scaled(last, 1 / unit_of(path, recipe)), expected.final.at(path)));
      for (const auto& [path, by] : result.gradient)
        gradient_error =
            std::max(gradient_error, error_in(scaled(by, unit_of(path, recipe)), expected.gradient.at(path)));
      CHECK(state_error < 1e-8);
      CHECK(gradient_error < 1e-6);
    }
  }
}

}  // namespace
}  // namespace saltus::test
