#include "scene/assembly.hpp"

#include "scene/builder.hpp"

namespace saltus::inline scene {

template <class T>
Assembly<T>::Assembly(const SceneSource& source) : reading{source} {
  Builder<T>(*this).build();
}

template <class T>
void Assembly<T>::load(const Changes& changes) {
  auto change = changes.begin();
  std::size_t id = 0;
  for (const Entry& entry : schema().entries) {
    const bool changed = change != changes.end() && change->first == id;
    const std::shared_ptr<const Array>& numbers = changed ? (change++)->second : entry.initial;
    if (numbers && bindings[id].loaded != numbers) bindings[id].load(numbers, changed || entry.quantity.given);
    ++id;
  }
}

template <class T>
void Assembly<T>::prepare() {
  common.material = common.over({});
  for (Pair<T>& pair : pairs) pair.material = pair.over(common.material);
  for (const auto& [plugin, section] : prepared) plugin->prepare(*section);
  for (Part<T>& part : parts) prepare(part);
  for (LossPart<T>& loss : losses) loss.loss->prepare(*loss.section);
  for (Field<T>& field : fields) {
    field.now = *bindings[field.entry].tensor;
    bindings[field.entry].loaded.reset();  // prepare() may have derived a field's start in place.
  }
}

template <class T>
void Assembly<T>::prepare(Part<T>& part) {
  const auto gather = [&](const std::vector<std::size_t>& entries, std::size_t count, Vector<T>& out) {
    out.resize(count);
    for (const std::size_t id : entries) {
      const Entry& entry = schema().entries[id];
      const Tensor<T>& initial = *bindings[id].tensor;
      if (entry.quantity.layout == Layout::quaternion) {
        const T scale = 1.0 / sqrt(dot(initial, initial));
        for (std::size_t i = 0; i < initial.size(); ++i) out.set(entry.source.index + i, scale * initial[i]);
      } else if (entries.size() == 1) {
        out = initial;
      } else {
        for (std::size_t i = 0; i < initial.size(); ++i) out.set(entry.source.index + i, initial[i]);
      }
    }
  };
  part.model->prepare(*part.section);
  gather(part.position_entries, part.position_count, part.q[0]);
  gather(part.velocity_entries, part.velocity_count, part.v[0]);
  part.model->start(*part.section, part.q[0], part.v[0]);
  part.shapes.resize(part.shape_frames.size());
  part.model->shapes(part.shapes);
  part.join_points.assign(part.joins.size(), {});
  part.model->joins(part.join_points);
  for (Vector<T>* forces : {&part.held, &part.force, &part.drive, &part.drive_damping, &part.added_inertia})
    forces->resize(0);
  ++part.stamp;
}

template <class T>
std::size_t Assembly<T>::pair_law(const ContactId& id) const {
  const int rule = id.second == ContactId::no_shape
                       ? topology.rule(topology.rows[id.first].surface, 0)
                       : topology.rule(topology.shapes[id.first].surface, topology.shapes[id.second].surface);
  return rule == Topology::no_rule ? 0 : pairs[rule].law;
}

template <class T>
double Assembly<T>::margin() const {
  double widest = contact->margin();
  for (const Law<T>& law : laws) widest = std::max(widest, law.soft != nullptr ? law.soft->reach() : 0.0);
  return widest;
}

template <class T>
Material<T> Assembly<T>::material_over(const ContactProperties& own, int rule) const {
  Material<T> mixed = common.over({T(0.0), T(own.friction), T(own.rolling_friction), T(own.spinning_friction)});
  if (rule != Topology::no_rule) mixed = pairs[rule].over(mixed);
  if (own.dimensions < 3) mixed.friction = T(0.0);
  if (own.dimensions < 4) mixed.spinning_friction = T(0.0);
  if (own.dimensions < 6) mixed.rolling_friction = T(0.0);
  mixed.resists_spinning = mixed.resists_spinning && own.dimensions >= 4;
  mixed.resists_rolling = mixed.resists_rolling && own.dimensions >= 6;
  return mixed;
}

template class Assembly<double>;
template class Assembly<Jet>;
template class Assembly<Var>;

}  // namespace saltus::inline scene
