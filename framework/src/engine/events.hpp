// ContactModes::advance_to_event(), in any scalar. The pass in doubles searches and logs a segment; the others replay
// it, with the derivative of its length. That gives the saltation matrix of every event, for any law and integrator.
#pragma once

#include "engine/mode_dynamics.hpp"

namespace saltus::inline engine {

class EventSearch;

template <class T>
class Events {
 public:
  explicit Events(Island<T>& island);

  void start_step(int pieces);
  Event<T> advance_to_event(ImpulseLaw<T>& law, const T& left, const EventLimits& limits);

 private:
  /// A block whose impact is at another time than the segment's end, by an amount that has only a derivative.
  struct Delay {
    Part<T>* part;
    Block block;
    T time;
  };

  T replay(ImpulseLaw<T>& law, const Segment& segment, const T& left);
  T take_out_phase();
  T read_guard(const Guard& guard);
  void note_tilt();
  void list_delays();
  void shift_delayed(double sign);

  Island<T>& island_;
  ModeDynamics<T> dynamics_;
  SegmentContacts lists_;
  std::shared_ptr<EventSearch> search_;
  std::vector<Contact<T>> measured_;
  bool has_advanced_ = false;  ///< In this step.
  std::vector<Delay> delays_;
  Vector<T> shift_;
};

}  // namespace saltus::inline engine
