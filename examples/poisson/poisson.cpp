// Poisson's impact law. Compression stops the approach; expansion then gives back `restitution` times the normal
// impulse of compression. Newton's law fixes a ratio of speeds instead, and differs where friction turns the body.
#include <saltus/sdk.hpp>
#include <saltus/sdk/sharing.hpp>

template <class T>
class Poisson : public saltus::ImpulseContact<T> {
 public:
  void declare(saltus::Parameters<T>& p) override { solver_.declare(p); }

  void solve(saltus::ContactProblem<T>& problem, std::span<T> impulses) override {
    if (problem.duration > 0.0) return solver_.solve(problem, impulses);  // Lasting contact has no expansion.
    posed_ = problem.contacts;
    add_plastic(problem, impulses);

    for (const saltus::Contact<T>& c : posed_) impulses[c.first_row] *= 1.0 + c.restitution;
    update_velocities(problem, impulses);
    for (std::size_t i = 0; i < posed_.size(); ++i) {
      const saltus::Contact<T>& c = problem.contacts[i];
      const T e = posed_[i].restitution;
      add_friction(problem, c, c.friction * impulses[c.first_row] * e / (1.0 + e), impulses);
    }

    update_velocities(problem, impulses);
    add_plastic(problem, impulses);  // One contact's expansion may close another.
    problem.contacts = posed_;
  }

 private:
  void add_plastic(saltus::ContactProblem<T>& problem, std::span<T> impulses) {
    for (saltus::Contact<T>& c : problem.contacts) c.restitution = T(0.0);
    scratch_.assign(problem.rows, T(0.0));
    solver_.solve(problem, scratch_);
    for (std::size_t row = 0; row < problem.rows; ++row) impulses[row] += scratch_[row];
  }

  void update_velocities(saltus::ContactProblem<T>& problem, std::span<const T> impulses) {
    problem.respond(impulses, scratch_);
    for (std::size_t i = 0; i < posed_.size(); ++i) {
      for (std::size_t k = 0; k < posed_[i].rows; ++k) {
        problem.contacts[i].velocity[k] = posed_[i].velocity[k] + scratch_[posed_[i].first_row + k];
      }
    }
  }

  /// Against the slip, enough to stop it and at most `limit`. Exact for one contact in a plane, and for a ball.
  static void add_friction(saltus::ContactProblem<T>& problem, const saltus::Contact<T>& c, const T& limit,
                           std::span<T> impulses) {
    const T mobility = sharing_count(problem, c) * surface_mobility(problem, c);
    if (!(mobility > 0.0)) return;
    const saltus::Vec3<T> stopping = ((1.0 - c.rows) / mobility) * saltus::Vec3<T>{T(0.0), c.velocity.y, c.velocity.z};
    const T size = norm(stopping);
    const T scale = problem.log().agree(size > limit && size > 0.0) ? limit / size : T(1.0);
    for (std::size_t k = 1; k < c.rows; ++k) impulses[c.first_row + k] += scale * stopping[k];
  }

  saltus::CoulombSolver<T> solver_;
  std::vector<saltus::Contact<T>> posed_;
  std::vector<T> scratch_;
};

SALTUS_PLUGIN(Poisson, "poisson", "Poisson's restitution, on the normal impulse");
