// Time of impact: each event's time is part of the computation, so it is differentiated too.
//
// The pass in doubles finds the root tau of the event's guard g. A replay takes one Newton step in its own scalar,
// d tau = -dg / g', advances to tau, applies the law there, and goes on. That is the saltation matrix.
#include <saltus/sdk.hpp>

#include "events.hpp"

namespace saltus::toi {
namespace {

constexpr const char* default_law = "lcp";

template <class T>
class TimeOfImpact final : public ContactModel<T> {
 public:
  void declare(Parameters<T>& p) override {
    p.option(law_name_, "law", "the impulse law applied at the time of impact");
    p.option(shortest_rebound_, "shortest_rebound",
             {.unit = "s", .range = positive, .help = "a rebound shorter than this and than a step ends in rest"});
    p.option(most_events_, "max_events",
             {.range = {1, 1e7}, .help = "in one step of one island; the rest of it is plastic"});
  }

  void build(ContactSetup<T>& setup) override { law_ = &setup.impulse_law("law", default_law); }

  double margin() const override { return lasting_gap; }

  void step(World<T>& world, double h) override {
    if constexpr (!is_differentiated<T>) finder_.start_step(world, h, shortest_rebound_, most_events_);
    for (T left(h);;) {
      hold_resting_contacts(world, span_of(world, left, h));
      Event event;
      search(world, event,
             [&](auto& finder, auto& resolver) { return finder.advance_to_event(resolver, value(left)); });
      if (event.kind == Event::Kind::none) {
        if constexpr (is_differentiated<T>) world.advance(left);
        return resolver_.remove_drift(world);
      }
      left -= advance_to(world, event, left);
      resolver_.remove_drift(world);
      if (event.kind == Event::Kind::impact) strike(world);
      if (world.log().agree(finder_.exhausted())) return give_up_events(world, left, h);
    }
  }

 private:
  /// Logs or replays what the finder answers. The question is compiled for doubles only.
  template <class X, class Question>
  void search(World<T>& world, X& answer, Question question) {
    world.log().decide(answer, [&](X& found) {
      if constexpr (!is_differentiated<T>) found = question(finder_, resolver_);
    });
  }

  /// An event at the very end leaves no time to solve for a force over, though the force still matters to the gradient.
  static T span_of(World<T>& world, const T& left, double h) {
    const double shortest = 1e-3 * h;
    return world.log().agree(value(left) > shortest) ? left : T(shortest);
  }

  void hold_resting_contacts(World<T>& world, const T& span) {
    world.log().decide(ids_, [&](std::vector<ContactId>& resting) { finder_.find_resting(resting); });
    resolver_.hold(world, *law_, ids_, span);
    if (ids_.empty()) return;
    double share = 0;
    search(world, share,
           [&](auto& finder, auto& resolver) { return finder.slipping_share(resolver, law(resolver), value(span)); });
    if (share > 0.0) resolver_.hold(world, *law_, ids_, share * span);
  }

  /// Returns the event's time. In doubles the search has left the world there.
  T advance_to(World<T>& world, const Event& event, const T& left) {
    T time = with_value(event.share * left, event.time);
    world.log().decide(ids_, [&](std::vector<ContactId>& guarded) { guarded = finder_.guarded(); });
    if constexpr (is_differentiated<T>) {
      if (event.slope != 0.0) {
        world.save(interval_slot);
        world.advance(time);
        world.measure(ids_, measured_);
        time = with_value(event.guard(measured_) / -event.slope, event.time);
        world.restore(interval_slot);
      }
      world.advance(time);
    }
    return time;
  }

  void strike(World<T>& world) {
    ImpactTraits traits;
    world.log().decide(ids_, [&](std::vector<ContactId>& struck) { traits = finder_.find_struck(struck); });
    resolver_.impact(world, *law_, ids_, traits);
  }

  /// Finishes the step in one solve in which no gap may close past zero. That bounds the work, and nothing tunnels.
  void give_up_events(World<T>& world, const T& left, double h) {
    world.warn(
        "a step had more events than contact.toi.max_events allows, so the rest of it was plastic and its impact "
        "times were not differentiated; raise max_events or world.steps, or look for a jam");
    world.find_contacts(std::numeric_limits<double>::infinity(), ids_);
    resolver_.hold(world, *law_, ids_, span_of(world, left, h), true);
    world.advance(left);
    resolver_.remove_drift(world);
  }

  template <class U>
  ImpulseLaw<U>& law(Resolver<U>& /*of this scalar*/) const {
    return *law_;
  }

  std::string law_name_ = default_law;
  double shortest_rebound_ = 1e-3;
  int most_events_ = 10'000;
  ImpulseLaw<T>* law_ = nullptr;

  EventFinder finder_;
  Resolver<T> resolver_;
  std::vector<ContactId> ids_;
  std::vector<Contact<T>> measured_;
};

}  // namespace
}  // namespace saltus::toi

SALTUS_PLUGIN(saltus::toi::TimeOfImpact, "toi", "locates each impact inside the step and differentiates its time");
