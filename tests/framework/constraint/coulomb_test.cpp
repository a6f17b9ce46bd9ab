// The Coulomb solver alone, against the conditions that define its solution.
#include <map>
#include <saltus/plugin/coulomb.hpp>
#include <saltus/plugin/implicit.hpp>

#include "dense_problem.hpp"
#include "support/support.hpp"

namespace saltus::test {
namespace {

template <class T>
std::vector<T> solved(DenseProblem<T>& problem, Cone cone = Cone::exact, int iterations = 500) {
  CoulombSolver<T> solver(cone);
  solver.iterations = iterations;
  std::vector<T> impulses(problem.rows);
  solver.solve(problem, impulses);
  return impulses;
}

Vec3<double> rows_of(const Contact<double>& contact, const std::vector<double>& numbers) {
  Vec3<double> part;
  for (std::size_t k = 0; k < contact.rows; ++k) part[k] = numbers[contact.first_row + k];
  return part;
}

/// How far the impulses are from the law, for problems whose numbers are near 1.
double violation(DenseProblem<double>& problem, const std::vector<double>& impulses, Cone cone) {
  std::vector<double> response(problem.rows);
  problem.respond(impulses, response);
  double worst = 0;
  for (const Contact<double>& c : problem.contacts) {
    const Vec3<double> p = rows_of(c, impulses);
    const Vec3<double> after = c.velocity + rows_of(c, response);
    const double size = 1.0 + norm(p);
    if (c.bounded) {
      worst = std::max({worst, std::abs(p.x) - c.bound, p.x * after.x + c.bound * std::abs(after.x)});
      continue;
    }
    const double slip = std::hypot(after.y, after.z);
    const double opening =
        after.x + c.restitution * std::min(c.velocity.x, 0.0) - (cone == Cone::relaxed ? c.friction * slip : 0.0);
    const double missed_dissipation = p.y * after.y + p.z * after.z + c.friction * p.x * slip;
    worst = std::max({worst, -p.x, -opening / size, std::abs(p.x * opening) / (size * size),
                      (std::hypot(p.y, p.z) - c.friction * p.x) / size, missed_dissipation / (size * size)});
  }
  return worst;
}

template <class T>
T measure(const DenseProblem<T>& problem, const std::vector<T>& impulses) {
  T sum{};
  double weight = 0;
  for (const T& velocity : problem.velocities_after(impulses)) sum += std::cos(weight += 2.0) * velocity;
  return sum;
}

double measure_at(const Arrangement& bodies, double change, Cone cone) {
  DenseProblem<double> problem(bodies, change);
  return measure(problem, solved(problem, cone));
}

struct Derivatives {
  double forward = 0, reverse = 0;
};

Derivatives derivatives_of(const Arrangement& bodies, Cone cone) {
  std::vector<char> log;
  DenseProblem<double> plain(bodies);
  plain.events.attach(&log, 0);
  solved(plain, cone);

  DenseProblem<Jet> forward(bodies, Jet(0.0, 0));
  forward.events.attach(&log, 0);
  const double derivative = measure(forward, solved(forward, cone)).v[0];

  detail::Tape tape;
  detail::active_tape = &tape;
  const detail::Tape::Mark start = tape.mark();
  const Var change(0.0, tape.reserve(1));
  DenseProblem<Var> reverse(bodies, change);
  reverse.events.attach(&log, 0);
  const Var result = measure(reverse, solved(reverse, cone));
  std::vector<double> adjoints(tape.mark().slots);
  adjoints[result.slot] = 1;
  tape.transpose(start, tape.mark(), adjoints.data());
  detail::active_tape = nullptr;
  return {derivative, adjoints[change.slot]};
}

/// The difference is one-sided, to second order. No contact may change its mode within two steps.
void check_derivatives(const Arrangement& bodies, Cone cone, double step = 1e-4) {
  const double difference =
      (4 * measure_at(bodies, step, cone) - measure_at(bodies, 2 * step, cone) - 3 * measure_at(bodies, 0, cone)) /
      (2 * step);
  const Derivatives derivatives = derivatives_of(bodies, cone);
  CHECK(derivatives.forward == doctest::Approx(derivatives.reverse).epsilon(1e-6));
  CHECK(derivatives.forward == doctest::Approx(difference).epsilon(2e-3));
}

static Arrangement stack_or_heap(std::mt19937& random, int trial, int heap_contacts) {
  Arrangement bodies = trial % 2 == 0 ? Arrangement::shaken_stack(random) : Arrangement::heap(random, 3, heap_contacts);
  bodies.restitution = trial % 3 == 0 ? 0.5 : 0.0;
  return bodies;
}

TEST_CASE("random problems are solved, on either cone") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    const Arrangement bodies = stack_or_heap(random, trial, 7);
    for (const Cone cone : {Cone::exact, Cone::relaxed}) {
      DenseProblem<double> problem(bodies);
      CHECK(violation(problem, solved(problem, cone), cone) < 1e-6);
      CHECK(problem.warnings.empty());
    }
  }
}

TEST_CASE("a lone contact is exact") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    DenseProblem<double> problem(Arrangement::heap(random, 1, 1));
    CHECK(violation(problem, solved(problem), Cone::exact) < 1e-12);
  }
}

TEST_CASE("four corners share the load equally, from any start") {
  DenseProblem<double> problem(Arrangement::stack({1, 1, 100}));
  problem.contacts[0].last_force = problem.contacts[3].last_force = {51, 0, 0};  // A solution, but not the least.
  const std::vector<double> impulses = solved(problem);
  const double loads[] = {102, 101, 100};
  for (std::size_t i = 0; i < 12; ++i) {
    CHECK(impulses[3 * i] == doctest::Approx(loads[i / 4] / 4).epsilon(1e-5));
    CHECK(std::abs(impulses[3 * i + 1]) < 1e-3);
  }
}

TEST_CASE("a solve that runs out of steps says so") {
  std::mt19937 random(3);
  DenseProblem<double> problem(Arrangement::heap(random, 6, 20));
  const std::vector<double> impulses = solved(problem, Cone::exact, 1);
  CHECK(any_contains(problem.warnings, "did not converge"));
  CHECK(std::isfinite(measure(problem, impulses)));
}

TEST_CASE("implicit derivatives are those of the solution") {
  std::mt19937 random(4);
  for (int trial = 0; trial < 40; ++trial) {
    CAPTURE(trial);
    const Arrangement bodies = stack_or_heap(random, trial, 5);
    check_derivatives(bodies, trial % 4 < 2 ? Cone::exact : Cone::relaxed);
  }
}

TEST_CASE("derivatives are right at zero friction and zero bound") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 20; ++trial) {
    CAPTURE(trial);
    Arrangement bodies = Arrangement::heap(random, 2, 4);
    bodies.friction = bodies.bound = 0;
    check_derivatives(bodies, trial % 2 == 0 ? Cone::exact : Cone::relaxed);
  }
}

TEST_CASE("derivatives are finite with no slip, no friction or no load") {
  for (const double friction : {0.0, 0.5}) {
    for (const double speed : {0.0, 1.0}) {
      Arrangement bodies = Arrangement::stack({1});
      bodies.friction = friction;
      bodies.velocities[2] = -speed;
      const Derivatives derivatives = derivatives_of(bodies, Cone::exact);
      CHECK(derivatives.forward == doctest::Approx(derivatives.reverse).epsilon(1e-6));
    }
  }
}

TEST_CASE("a large problem goes through the sparse factors") {
  std::mt19937 random(6);
  Arrangement bodies = Arrangement::heap(random, 70, 140);
  bodies.friction = 0.2;
  DenseProblem<double> problem(bodies);
  CHECK(violation(problem, solved(problem), Cone::exact) < 1e-6);
  check_derivatives(bodies, Cone::exact, 1e-6);
}

TEST_CASE("a long band in any order is solved, though its diagonal is zero") {
  constexpr int size = 400, stride = 37;
  SparseRows matrix{{0}};
  std::vector<double> expected(size), x(size);
  for (int i = 0; i < size; ++i) expected[i] = std::sin(i);
  for (int i = 0; i < size; ++i) {
    // Rows are neighbours if they are a stride apart, and each pair of those has the large entries.
    const int place = i * 173 % size;  // 173 * stride = 1 modulo size
    std::map<int, double> row;
    for (int other = std::max(place - 2, 0); other <= std::min(place + 2, size - 1); ++other) {
      if (other != place) row[other * stride % size] = other == (place ^ 1) ? 3.0 : 0.5 * std::cos(i + other);
    }
    for (const auto& [column, entry] : row) {
      matrix.columns.push_back(column);
      matrix.values.push_back(entry);
      x[i] += entry * expected[column];
    }
    matrix.starts.push_back(static_cast<int>(matrix.columns.size()));
  }
  LinearSystem system;
  REQUIRE(system.factor(matrix));
  system.solve(x);
  CHECK(relative_error({{size}, x}, {{size}, expected}) < 1e-12);
}

TEST_CASE("a linear system pivots, and knows a singular matrix") {
  LinearSystem system;
  REQUIRE(system.factor({{0, 1, 3, 5}, {1, 0, 2, 0, 1}, {2, 1, 1, 10, 1}}));
  std::vector<double> x{4, 4, 12};
  system.solve(x);
  CHECK(relative_error({{3}, x}, {1, 2, 3}) < 1e-14);
  CHECK_FALSE(system.factor({{0, 2, 4}, {0, 1, 0, 1}, {1, 2, 2, 4}}));
}

}  // namespace
}  // namespace saltus::test
