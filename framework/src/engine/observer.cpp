#include "engine/observer.hpp"

#include "scene/results.hpp"

namespace saltus::inline engine {
namespace {

template <class T>
void read_applied_torque(Assembly<T>& assembly, Coupling<T>& state, Part<T>& driven, Vector<T>& out) {
  const auto clear_forces = [&] {
    for (Part<T>& part : assembly.parts) {
      for (Vector<T>* forces : {&part.force, &part.drive, &part.drive_damping}) forces->resize(0);
    }
  };
  clear_forces();
  for (Part<T>& part : assembly.parts) {
    if (std::ranges::count(part.coupled, driven.id) > 0) part.model->exert(state);
  }
  driven.model->applied_torque(
      {driven.q[0], driven.v[0], driven.force, driven.drive, driven.drive_damping, driven.added_inertia}, out);
  clear_forces();
}

}  // namespace

template <class T>
const Vector<T>& Observer<T>::read(const Selection& selection, Vector<T>& buffer) {
  const Entry& entry = assembly_.schema().entries[selection.entry];
  if (selection.whole) return read_whole(entry, selection.entry, buffer);
  const Vector<T>& all = read_whole(entry, selection.entry, whole_);
  buffer.resize(selection.indices.size());
  for (std::size_t i = 0; i < selection.indices.size(); ++i) buffer.set(i, all[selection.indices[i]]);
  return buffer;
}

template <class T>
const Vector<T>& Observer<T>::read_whole(const Entry& entry, std::size_t id, Vector<T>& buffer) {
  using Kind = Source::Kind;
  const Source& source = entry.source;
  const std::size_t count = element_count(entry.quantity.shape_in_time);
  const auto part = [&]() -> Part<T>& { return assembly_.parts[source.part]; };
  const auto fill = [&](const auto& number) -> const Vector<T>& {
    buffer.resize(count);
    for (std::size_t i = 0; i < count; ++i) buffer.set(i, number(i));
    return buffer;
  };
  switch (source.kind) {
    case Kind::parameter:
      if (assembly_.bindings[id].tensor != nullptr) return *assembly_.bindings[id].tensor;
      return fill([&](std::size_t i) { return assembly_.bindings[id].get(i); });
    case Kind::signal:
      assembly_.bindings[id].signal->read(buffer);
      return buffer;
    case Kind::position:
      return slice(part().q[0], source.index, count, buffer);
    case Kind::velocity:
      return slice(part().v[0], source.index, count, buffer);
    case Kind::tally:
      return slice(part().tally, source.index, count, buffer);
    case Kind::field:
      return assembly_.fields[source.index].now;
    case Kind::frame_position:
      return fill([&](std::size_t i) { return part().frames()[source.index].position[i]; });
    case Kind::frame_velocity:
      return fill([&](std::size_t i) { return part().frames()[source.index].velocity[i]; });
    case Kind::result:
      buffer.resize(count);
      if (is_applied_torque(source)) {
        read_applied_torque(assembly_, mechanics_.at_current_state(), part(), buffer);
      } else {
        part().model->observe(source.index, part().q[0], part().v[0], buffer);
      }
      return buffer;
    case Kind::energy:
      break;
  }
  Coupling<T>& state = mechanics_.at_current_state();
  T energy(0.0);
  for (Part<T>& each : assembly_.parts) energy += each.model->energy(each.q[0], each.v[0], state);
  return fill([&](std::size_t /*only*/) { return energy; });
}

template class Observer<double>;
template class Observer<Jet>;
template class Observer<Var>;

}  // namespace saltus::inline engine
