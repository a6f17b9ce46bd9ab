// Contact problems between free bodies, made without the engine, so that a law can be tested alone.
#pragma once

#include <random>
#include <saltus/plugin/contact_problem.hpp>

#include "autodiff/replay_log.hpp"

namespace saltus::test {

/// Bodies of unit size with six velocities each, and contacts between them and the ground.
struct Arrangement {
  static constexpr int ground = -1;
  struct Point {
    int upper = 0, lower = ground;
    Vec3<double> on_upper, on_lower;  ///< From each centre.
    Mat3<double> axes{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}};
    std::size_t rows = 3;
    bool bounded = false;
  };
  std::vector<double> masses, velocities;
  std::vector<Point> points;
  double friction = 0.5, restitution = 0, bound = 0.3, duration = 1;

  /// Cubes, each on the four corners of the one below.
  static Arrangement stack(const std::vector<double>& masses) {
    Arrangement stack{masses, std::vector<double>(6 * masses.size())};
    for (int body = 0; body < static_cast<int>(masses.size()); ++body) {
      stack.velocities[6 * body + 2] = -1;
      for (const double x : {-0.5, 0.5}) {
        for (const double y : {-0.5, 0.5}) stack.points.push_back({body, body - 1, {x, y, -0.5}, {x, y, 0.5}});
      }
    }
    return stack;
  }

  /// One to three stacked cubes that are pushed and turned, gently or hard.
  static Arrangement shaken_stack(std::mt19937& random) {
    std::uniform_real_distribution<double> unit(-1, 1);
    std::vector<double> masses(1 + random() % 3);
    for (double& mass : masses) mass = std::pow(10.0, unit(random));
    Arrangement shaken = stack(masses);
    const double strength = std::pow(10.0, 1.5 * unit(random));
    for (double& velocity : shaken.velocities) velocity += strength * unit(random);
    shaken.friction = 0.5 + 0.5 * unit(random);
    return shaken;
  }

  /// Contacts of every kind between random bodies. Each faces its body's centre, more or less.
  static Arrangement heap(std::mt19937& random, int bodies, int contacts) {
    std::uniform_real_distribution<double> unit(-1, 1);
    const auto vector = [&] { return Vec3<double>{unit(random), unit(random), unit(random)}; };
    Arrangement heap;
    for (int i = 0; i < bodies; ++i) heap.masses.push_back(std::pow(3.0, unit(random)));
    for (int i = 0; i < 6 * bodies; ++i) heap.velocities.push_back(unit(random) - (i % 6 == 2 ? 1.0 : 0.0));
    for (int i = 0; i < contacts; ++i) {
      const int upper = i % bodies;
      const Vec3<double> lean = vector() + Vec3<double>{0, 0, 1.5};
      const Vec3<double> normal = lean / norm(lean);
      const Vec3<double> side = cross(normal, {1, 0, 0}) / norm(cross(normal, {1, 0, 0}));
      const std::size_t rows = random() % 3 == 0 ? 1 + random() % 2 : 3;
      heap.points.push_back({upper,
                             std::max(upper - 1 - static_cast<int>(random() % 3), ground),
                             0.3 * vector() - 0.5 * normal,
                             0.3 * vector() + 0.5 * normal,
                             {normal, side, cross(normal, side)},
                             rows,
                             rows == 1 && random() % 2 == 0});
    }
    heap.friction = 0.4 + 0.4 * unit(random);
    return heap;
  }
};

/// `change` moves the velocities, the first mass, the friction and the bound at once.
template <class T>
class DenseProblem final : public ContactProblem<T> {
 public:
  std::vector<std::string> warnings;

  explicit DenseProblem(const Arrangement& bodies, const T& change = T(0.0)) {
    for (std::size_t i = 0; i < bodies.velocities.size(); ++i) {
      inverse_mass_.push_back((i % 6 < 3 ? 1.0 : 6.0) / (bodies.masses[i / 6] * (i < 6 ? 1.0 + change : T(1.0))));
      velocities_.push_back(bodies.velocities[i] + std::sin(1.0 + 3.0 * i) * change);
    }
    this->duration = T(bodies.duration);
    for (const Arrangement::Point& point : bodies.points) {
      Contact<T> contact{.rows = point.rows,
                         .first_row = this->rows,
                         .bounded = point.bounded,
                         .friction = bodies.friction + change,
                         .restitution = T(bodies.restitution),
                         .bound = bodies.bound + change};
      for (std::size_t k = 0; k < point.rows; ++k, ++this->rows) {
        jacobian_.emplace_back();
        add_side(point.upper, point.on_upper, point.axes.column(k));
        add_side(point.lower, point.on_lower, -point.axes.column(k));
        for (const auto& [at, entry] : jacobian_.back()) contact.velocity[k] += entry * velocities_[at];
      }
      this->contacts.push_back(contact);
    }
    form_matrix();
  }

  std::vector<T> velocities_after(std::span<const T> impulses) const {
    std::vector<T> after = velocities_;
    for (std::size_t row = 0; row < this->rows; ++row) {
      for (const auto& [at, entry] : jacobian_[row]) after[at] += entry * inverse_mass_[at] * impulses[row];
    }
    return after;
  }

  void respond(std::span<const T> impulses, std::span<T> out) override {
    const std::vector<T> after = velocities_after(impulses);
    for (std::size_t row = 0; row < this->rows; ++row) {
      out[row] = T(0.0);
      for (const auto& [at, entry] : jacobian_[row]) out[row] += entry * (after[at] - velocities_[at]);
    }
  }

  T coupling(std::size_t row, std::size_t column) override {
    T sum{};
    for (const auto& [at, entry] : jacobian_[row]) {
      for (const auto& [other_at, other] : jacobian_[column]) {
        if (at == other_at) sum += entry * other * inverse_mass_[at];
      }
    }
    return sum;
  }

  const SparseRows& matrix() override { return matrix_; }
  ReplayLog<T> events;
  EventLog<T>& log() override { return events; }
  void warn(std::string_view message) override { warnings.emplace_back(message); }

 private:
  void add_side(int body, const Vec3<double>& lever, const Vec3<double>& axis) {
    if (body == Arrangement::ground) return;
    for (int i = 0; i < 6; ++i) jacobian_.back().emplace_back(6 * body + i, (i < 3 ? axis : cross(lever, axis))[i % 3]);
  }

  bool share_a_body(std::size_t row, std::size_t column) const {
    const auto has = [&](int at) {
      return jacobian_[row].front().first == at || jacobian_[row].back().first == at + 5;
    };
    return has(jacobian_[column].front().first) || has(jacobian_[column].back().first - 5);
  }

  void form_matrix() {
    matrix_.starts = {0};
    for (std::size_t row = 0; row < this->rows; ++row) {
      for (std::size_t column = 0; column < this->rows; ++column) {
        if (!share_a_body(row, column)) continue;
        matrix_.columns.push_back(static_cast<int>(column));
        matrix_.values.push_back(value(coupling(row, column)));
      }
      matrix_.starts.push_back(static_cast<int>(matrix_.values.size()));
    }
  }

  std::vector<T> inverse_mass_, velocities_;
  std::vector<std::vector<std::pair<int, double>>> jacobian_;
  SparseRows matrix_;
};

}  // namespace saltus::test
