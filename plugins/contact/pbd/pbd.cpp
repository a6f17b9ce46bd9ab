// Position-based dynamics. After a free step it projects the positions out of overlap, takes the velocities from
// that change, and corrects them in a pass for restitution and friction.
#include <saltus/sdk/resolver.hpp>
#include <utility>

#include "direct_impulses.hpp"

namespace saltus {
namespace {

template <class T>
class Pbd final : public ContactModel<T> {
 public:
  void declare(Parameters<T>& p) override { direct_.declare(p); }

  void step(World<T>& world, double h) override {
    world.advance(T(h));
    world.log().decide(ids_, [&](std::vector<ContactId>& ids) { find_contacts(world, ids); });
    if (ids_.empty()) return;
    // The velocities before the step, but in the contacts' present axes.
    world.save(0);
    world.kick(T(-h));
    world.measure(ids_, before_);
    world.restore(0);
    project_positions(world, h);
    if (!ids_.empty()) correct_velocities(world, h);
  }

  Overlaps overlaps() const override { return Overlaps::removed_unless_parting; }
  std::string stepping_caveat() const override {
    return "it projects positions at the end of a step, so the times of impacts do not reach the gradient";
  }

 private:
  /// The overlaps, and the gaps that undoing them could close.
  void find_contacts(World<T>& world, std::vector<ContactId>& ids) {
    world.find_contacts(0.0, ids);
    world.measure(ids, before_);
    std::array<double, 2> depths{};  // Of shapes, and of joints, whose units differ.
    const auto depth_like = [&](const Contact<T>& contact) -> double& {
      return depths[contact.id.second == ContactId::no_shape ? 1 : 0];
    };
    for (const Contact<T>& contact : before_) {
      if (!contact.bounded) depth_like(contact) = std::max(depth_like(contact), -value(contact.gap));
    }
    if (depths == std::array<double, 2>{}) return;
    world.find_contacts(2.0 * std::max(depths[0], depths[1]), ids);
    world.measure(ids, before_);
    ids.clear();
    bool kept = false;
    for (const Contact<T>& contact : before_) {
      if (contact.carrier_offset == 0) kept = contact.bounded || value(contact.gap) < 2.0 * depth_like(contact);
      if (kept) ids.push_back(contact.id);
    }
  }

  /// The contact problem in metres: undo the overlap, and as much of the step's slip as friction allows.
  /// Keeps the contacts that pushed, each with the impulse that turns its displacement into a velocity.
  void project_positions(World<T>& world, double h) {
    ContactProblem<T>& problem = world.problem(ids_);
    problem.duration = T(0.5 * h * h);  // A force f moves a mass as far as f h^2 / 2.
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      Contact<T>& contact = problem.contacts[i];
      contact.velocity = (0.5 * h) * (before_[i].velocity + contact.velocity);
      if (!contact.bounded || contact.equality) contact.velocity.x = contact.gap;
      contact.restitution = T(0.0);
    }
    amounts_.assign(problem.rows, T(0.0));
    direct_.solve(problem, amounts_);
    world.apply_displacement(amounts_);

    ids_.clear();
    impulses_.clear();
    for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
      const Contact<T>& contact = problem.contacts[i];
      if (!contact.bounded && !world.log().agree(value(amounts_[contact.first_row]) > 0.0)) continue;
      before_[ids_.size()] = before_[i];
      ids_.push_back(contact.id);
      for (std::size_t k = 0; k < contact.rows; ++k) impulses_.push_back(amounts_[contact.first_row + k] / h);
    }
  }

  /// The rebound is from the velocity before the step: the speed gained below the surface would be free energy.
  void correct_velocities(World<T>& world, double h) {
    ContactProblem<T>& problem = world.problem(ids_);
    problem.duration = T(h);
    mark_resting(before_, problem.contacts, h);
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      Contact<T>& contact = problem.contacts[i];
      const T approach = before_[i].velocity.x;
      const bool rebounds = !before_[i].lasting && value(approach) < 0.0 && value(contact.velocity.x) < 0.0;
      contact.restitution *= world.log().agree(rebounds) ? smaller(approach / contact.velocity.x, T(1.0)) : T(0.0);
    }
    direct_.solve(problem, impulses_);
    direct_.forbid_gain(problem, impulses_);
    world.apply_impulses(impulses_);

    // A new contact's impulse is an impact, and a lasting one's is a force.
    amounts_.assign(problem.rows, T(0.0));
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      const Contact<T>& contact = problem.contacts[i];
      if (!world.log().agree(before_[i].lasting)) continue;
      for (std::size_t row = contact.first_row; row < contact.first_row + contact.rows; ++row) {
        amounts_[row] = std::exchange(impulses_[row], T(0.0)) / h;
      }
    }
    world.report_impact(impulses_);
    world.hold(amounts_);
  }

  DirectImpulses<T> direct_;
  std::vector<ContactId> ids_;
  std::vector<Contact<T>> before_;
  std::vector<T> amounts_, impulses_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::Pbd, "pbd", "position projection, velocities from positions, then restitution and friction");
