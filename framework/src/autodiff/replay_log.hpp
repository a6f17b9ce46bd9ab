// An EventLog as its owner sees it.
#pragma once

#include <saltus/plugin/event_log.hpp>

namespace saltus::inline autodiff {

template <class T>
struct ReplayLog : EventLog<T> {
  using EventLog<T>::attach;
  using EventLog<T>::cursor;
};

}  // namespace saltus::inline autodiff
