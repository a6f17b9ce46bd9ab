// Reads any path's value at the current instant of a rollout.
#pragma once

#include "engine/mechanics.hpp"

namespace saltus::inline engine {

template <class T>
class Observer {
 public:
  Observer(Assembly<T>& assembly, Mechanics<T>& mechanics)
      : assembly_(assembly), mechanics_(mechanics), buffers_(assembly.probes.size()) {}

  /// Returns the state itself where that is what is asked for, and otherwise `buffer`, filled.
  const Vector<T>& read(const Selection& selection, Vector<T>& buffer);
  const Vector<T>& read(const Probe& probe) { return read(assembly_.probes[probe.id], buffers_[probe.id]); }

 private:
  const Vector<T>& read_whole(const Entry& entry, std::size_t id, Vector<T>& buffer);

  Assembly<T>& assembly_;
  Mechanics<T>& mechanics_;
  std::vector<Vector<T>> buffers_;
  Vector<T> whole_;
};

/// `count` numbers of `from`: that itself if they are all of it, and otherwise `buffer`, filled.
template <class T>
const Vector<T>& slice(const Vector<T>& from, std::size_t first, std::size_t count, Vector<T>& buffer) {
  if (count == from.size()) return from;
  buffer.resize(count);
  for (std::size_t i = 0; i < count; ++i) buffer.set(i, from[first + i]);
  return buffer;
}

}  // namespace saltus::inline engine
