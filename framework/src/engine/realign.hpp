// A replay takes its impulses from the log, so they do not answer its own rounding, and a stack would topple from it.
// Every few steps it gets the values of the pass in doubles back.
#pragma once

#include <saltus/plugin/event_log.hpp>

#include "engine/mechanics.hpp"

namespace saltus::inline engine {

inline constexpr long realign_period = 4;
/// Larger models are nets of particles, which cannot topple, and would fill the log.
inline constexpr std::size_t largest_realigned = 512;

template <class T>
void realign(EventLog<T>& log, const Parts<T>& parts) {
  for (Part<T>* part : parts) {
    if (part->position_count > largest_realigned) continue;
    for (Vector<T>* numbers : {&part->q[0], &part->v[0]}) {
      for (std::size_t i = 0; i < numbers->size(); ++i) {
        const double logged = log.agree(value((*numbers)[i]));
        if (logged == value((*numbers)[i])) continue;
        numbers->set(i, with_value((*numbers)[i], logged));
        ++part->stamp;
      }
    }
  }
}

}  // namespace saltus::inline engine
