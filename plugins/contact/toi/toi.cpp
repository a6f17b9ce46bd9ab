// Time of impact: a step is a series of segments, each in one contact mode and ended by an event. Each event's time is
// part of the computation, so it is differentiated too. docs/computation.md has the equations.
#include <saltus/sdk.hpp>

namespace saltus {
namespace {

constexpr const char* default_law = "lcp";

template <class T>
class TimeOfImpact final : public ContactModel<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(law_name_, "law", "an impulse law or a force law, for each pair without its own");
    p.option(limits_.shortest_rebound, "shortest_rebound",
             {.unit = "s", .range = non_negative, .help = "a rebound shorter than this and than a step ends in rest"});
    p.option(limits_.most_events, "max_events",
             {.range = {1, 1e7}, .help = "in one step of one island; the rest of it is plastic"});
  }

  void build(ContactSetup<T>& setup) override { law_ = &setup.impulse_law("law", default_law); }

  Overlaps overlaps() const override { return Overlaps::removed; }
  bool locates_events() const override { return true; }

  void step(World<T>& world, double h) override {
    using Kind = typename Event<T>::Kind;
    for (T left(h);;) {
      const Event<T> event = world.advance_to_event(*law_, left, limits_);
      if (event.kind == Kind::end) return;
      if (event.kind == Kind::no_mode) return finish_without_events(world, left, h);
      if (event.kind == Kind::impact) resolver_.impact(world, *event.law, event.struck, event.traits);
      left -= event.time;
    }
  }

 private:
  /// One solve at the level of velocities, in which no gap may close past zero. It always has an answer.
  void finish_without_events(World<T>& world, const T& left, double h) {
    world.warn_approximate(
        "a step had more events than contact.toi.max_events allows, or friction jammed, so the rest of it was plastic "
        "and its events' times were not differentiated; raise max_events or world.steps, or lower the friction");
    const double shortest = 1e-3 * h;  // To solve for a force over.
    world.find_contacts(std::numeric_limits<double>::infinity(), ids_);
    resolver_.hold(world, *law_, ids_, world.log().agree(value(left) > shortest) ? left : T(shortest), true);
    world.advance(left);
    resolver_.remove_drift(world);
  }

  std::string law_name_ = default_law;
  EventLimits limits_{.most_events = 10'000};
  ImpulseLaw<T>* law_ = nullptr;
  Resolver<T> resolver_;
  std::vector<ContactId> ids_;
};

}  // namespace
}  // namespace saltus

SALTUS_PLUGIN(saltus::TimeOfImpact, "toi", "locates each event inside the step and differentiates its time");
