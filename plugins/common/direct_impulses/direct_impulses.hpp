// Each contact gives the impulse that it would give alone, on its share of the bodies' mass. All act at once, so
// their order does not matter, and passes with Nesterov's momentum let them feel each other.
// Contacts that share no body are solved exactly. The derivative runs through the passes.
#pragma once

#include <saltus/sdk.hpp>
#include <saltus/sdk/sharing.hpp>

namespace saltus {

template <class T>
class DirectImpulses {
 public:
  void declare(Parameters<T>& p) {
    p.option(passes_, "passes", {.range = {1, 10000}, .help = "the most, over contacts that share a body"});
  }

  /// Improves the impulses that it is given.
  void solve(ContactProblem<T>& problem, std::span<T> impulses) {
    const auto alone = [&](const Contact<T>& contact) { return sharing_count(problem, contact) == 1.0; };
    if (std::ranges::all_of(problem.contacts, alone)) return exact_.solve(problem, impulses);
    share_masses(problem);
    ahead_.assign(impulses.begin(), impulses.end());
    response_.resize(problem.rows);
    for (int pass = 0; pass < passes_; ++pass) {
      problem.respond(ahead_, response_);
      const T momentum(pass / (pass + 3.0));
      double change = 0;
      double size = 0;
      for (std::size_t i = 0; i < shares_.size(); ++i) {
        const Contact<T>& contact = problem.contacts[i];
        const Vec3<T> impulse = limited(problem, contact, stopping(contact, shares_[i]), impulses);
        for (std::size_t k = 0, row = contact.first_row; k < contact.rows; ++k, ++row) {
          // As roots of energies, since a joint's impulse has another unit than a contact's.
          const double weight = shares_[i].weight[k];
          change = std::max(change, weight * std::abs(value(impulse[k]) - value(ahead_[row])));
          size = std::max(size, weight * std::abs(value(impulse[k])));
          ahead_[row] = add_scaled(impulse[k], momentum, impulse[k] - impulses[row]);
          impulses[row] = impulse[k];
        }
      }
      // Whole rounds, so that the derivatives settle too where the values start out right.
      if ((pass + 1) % passes_in_round == 0 && problem.log().agree(change <= 1e-5 * size)) return;
    }
  }

  /// Scales impulses that would add kinetic energy, p . u + p . W p / 2, down to where they add none.
  void forbid_gain(ContactProblem<T>& problem, std::span<T> impulses) {
    response_.resize(problem.rows);
    problem.respond(impulses, response_);
    T absorbed{}, given{};
    for (const Contact<T>& contact : problem.contacts) {
      for (std::size_t k = 0, row = contact.first_row; k < contact.rows; ++k, ++row) {
        absorbed -= impulses[row] * contact.velocity[k];
        given += 0.5 * impulses[row] * response_[row];
      }
    }
    if (!problem.log().agree(value(given) > std::max(value(absorbed), 0.0) * (1.0 + 1e-12))) return;
    const T scale = larger(T(0.0), absorbed / given);
    for (T& impulse : impulses) impulse *= scale;
  }

 private:
  struct Share {
    Vec3<T> mass;         ///< kg, along each axis.
    Vec3<T> velocity;     ///< With the restitution's part.
    Vec3<double> weight;  ///< 1 / sqrt(mass), or zero.
  };

  void share_masses(ContactProblem<T>& problem) {
    shares_.clear();
    for (const Contact<T>& contact : problem.contacts) {
      // W is at most 2 n times these diagonals, and the passes are stable up to 4/3.
      const double parts = 1.5 * sharing_count(problem, contact);
      const T normal = problem.coupling(contact.first_row, contact.first_row),
              surface = surface_mobility(problem, contact);
      const auto mass = [&](const T& mobility) {
        return value(mobility) > 1e-12 * value(normal + surface) ? 1.0 / (parts * mobility) : T(0.0);
      };
      const T along = mass(surface);
      Share share{{mass(normal), along, along}, contact.velocity};
      if (!contact.bounded && value(share.velocity.x) < 0.0) share.velocity.x *= 1.0 + contact.restitution;
      for (std::size_t k = 0; k < 3; ++k)
        share.weight[k] = share.mass[k] > 0.0 ? 1.0 / std::sqrt(value(share.mass[k])) : 0.0;
      shares_.push_back(share);
    }
  }

  /// The impulse that would stop the contact's share.
  Vec3<T> stopping(const Contact<T>& contact, const Share& share) const {
    Vec3<T> impulse;
    for (std::size_t k = 0, row = contact.first_row; k < contact.rows; ++k, ++row) {
      impulse[k] = ahead_[row] - share.mass[k] * (share.velocity[k] + response_[row]);
    }
    return impulse;
  }

  static Vec3<T> limited(ContactProblem<T>& problem, const Contact<T>& contact, const Vec3<T>& impulse,
                         std::span<const T> impulses) {
    EventLog<T>& log = problem.log();
    if (contact.equality) return impulse;
    if (contact.bounded) {
      const std::size_t carrier_row = (&contact - contact.carrier_offset)->first_row;
      const T limit =
          contact.carrier_offset > 0 ? contact.friction * impulses[carrier_row] : contact.bound * problem.duration;
      return log.agree(norm(value(impulse)) <= value(limit)) ? impulse : (limit / norm(impulse)) * impulse;
    }
    if (!log.agree(value(impulse.x) > 0.0)) return {};
    const T limit = contact.friction * impulse.x;
    const T square = impulse.y * impulse.y + impulse.z * impulse.z;
    // Without friction, a slip of mere rounding has no direction.
    const double least = value(limit) > 0.0 ? value(limit) : 1e-12 * value(impulse.x);
    if (log.agree(value(square) <= least * least)) return value(limit) > 0.0 ? impulse : Vec3<T>{impulse.x};
    const T scale = limit / sqrt(square);
    return {impulse.x, scale * impulse.y, scale * impulse.z};
  }

  static constexpr int passes_in_round = 40;

  int passes_ = 400;
  CoulombSolver<T> exact_;
  std::vector<Share> shares_;
  std::vector<T> ahead_, response_;
};

}  // namespace saltus
