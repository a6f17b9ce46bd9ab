#include "jobs/solve/shooting/segments.hpp"

#include <fmt/format.h>

#include "scene/results.hpp"

namespace saltus::inline jobs {
namespace {

/// A step's Jacobian is dense, and takes a reverse sweep for each of its rows.
constexpr std::size_t largest_state = 1000;
constexpr double most_jacobian_entries = 1e8;
/// The lightest coordinate's defects count at least this share of the heaviest one's.
constexpr double least_weight = 1.0 / 30;

/// Where one of Engine::vectors starts in State::numbers.
std::size_t offset_of(const Engine<double>& engine, const Vector<double>& wanted) {
  std::size_t offset = 0;
  for (const Vector<double>* vector : engine.vectors) {
    if (vector == &wanted) break;
    offset += vector->size();
  }
  return offset;
}

/// The inertia that each velocity has while the others are free; zero where no force moves it.
std::vector<double> inertias_of(Engine<double>& engine) {
  std::vector<double> all, inverse;
  for (const Part<double>& part : engine.assembly.parts) {
    std::vector<double> own(part.velocity_count, 0.0);
    for (const FrameInfo& frame : part.frame_infos) {
      const auto [first, count] = frame.block;
      if (count == 0 || own[first] > 0) continue;
      inverse.assign(count * count, 0.0);
      engine.mechanics.at_current_state().inverse_mass(part.id, frame.block, inverse);
      for (std::size_t i = 0; i < count; ++i) {
        if (const double entry = inverse[i * (count + 1)]; entry > 0) own[first + i] = 1 / entry;
      }
    }
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

/// For each piece of a signal, the segments that read it.
std::vector<std::vector<std::size_t>> readers_of(const Pieces& pieces, const std::vector<Segments::Segment>& list,
                                                 const Assembly<double>& assembly) {
  const bool reads_next = pieces.linear || std::ranges::any_of(assembly.losses, [](const LossPart<double>& loss) {
                            return !loss.schedule.rates.empty();
                          });
  std::vector<std::vector<std::size_t>> readers(pieces.count);
  for (std::size_t k = 0; k < list.size(); ++k) {
    const long last = k + 1 < list.size() ? list[k + 1].start.tick.base : assembly.timeline.grid_steps();
    for (long step = list[k].start.tick.base; step <= last; ++step) {
      const std::size_t now = assembly.timeline.piece(pieces, step).index;
      for (const std::size_t piece : {now, reads_next ? (now + 1) % pieces.count : now}) {
        if (readers[piece].empty() || readers[piece].back() != k) readers[piece].push_back(k);
      }
    }
  }
  return readers;
}

}  // namespace

std::size_t state_size(const Scene& scene) {
  std::size_t size = 0;
  for (const Quantity& quantity : scene.quantities())
    size += quantity.role == Quantity::Role::state ? element_count(quantity.shape) : 0;
  return size;
}

std::string why_not_in_segments(const Scene& scene) {
  const std::size_t size = state_size(scene);
  if (size == 0) return "nothing in the scene moves";
  if (size > largest_state)
    return fmt::format("the state has {} numbers, and may have {} at most", size, largest_state);
  const std::shared_ptr<PlainPass> pass = SceneAccess::program(scene)->lease<PlainPass>();
  for (const auto& in_use : pass->rollout.engine.assembly.prepared) {
    const auto* model = dynamic_cast<const ContactModel<double>*>(in_use.first);
    if (model != nullptr && model->has_memory()) return "the contact law remembers a state for each contact";
  }
  return "";
}

Segments::Segments(Evaluator& evaluator, std::span<const double> x, std::size_t count) {
  const std::shared_ptr<PlainPass> pass = SceneAccess::program(evaluator.scene())->lease<PlainPass>();
  Rollout<double>& rollout = pass->rollout;
  pass->x.assign(x);
  rollout.scorer.collects = true;
  rollout.start(evaluator.request, pass->x, pass->log, false);
  list.resize(count);
  carry_state(rollout.engine);
  cut(rollout, count);
  carry_results(rollout);
  add_nodes(rollout);
  add_variables(evaluator.request, rollout.engine.assembly);

  double entries = 0;
  for (const Segment& segment : list) {
    const std::size_t columns = segment.variables.size() + size_of(segment.inputs) + size_of(segment.outputs);
    entries += static_cast<double>(std::max(segment.residuals + carried.size(), columns) * columns);
  }
  if (entries > most_jacobian_entries) {
    throw InputError(
        fmt::format("optimize.segments: the Jacobian would hold {:.2g} numbers, and may hold {:.0e}; take {} segments, "
                    "or fewer variables",
                    entries, most_jacobian_entries, list.front().variables.size() > carried.size() ? "more" : "fewer"));
  }
}

std::size_t Segments::size_of(const std::vector<std::size_t>& some_nodes) const {
  std::size_t size = 0;
  for (const std::size_t node : some_nodes) size += nodes[node].count;
  return size;
}

void Segments::cut(Rollout<double>& rollout, std::size_t count) {
  const auto steps = static_cast<std::size_t>(rollout.timeline().steps());
  for (std::size_t k = 0; k < count; ++k) {
    Segment& segment = list[k];
    rollout.capture(segment.start);
    if (k == 0) rollout.sample();
    segment.steps = static_cast<long>((k + 1) * steps / count - k * steps / count);
    for (long step = 0; step < segment.steps; ++step) {
      rollout.step();
      rollout.sample();
    }
    segment.residuals = rollout.scorer.residuals.size();
    rollout.scorer.residuals.clear();
    rollout.scorer.channels.clear();
  }
  only_squares = rollout.scorer.only_squares;
}

/// A velocity's size has the kinetic energy of the heaviest coordinate at unit speed. A position's is how far that
/// takes it in one segment.
void Segments::carry_state(Engine<double>& engine) {
  const Assembly<double>& assembly = engine.assembly;
  std::size_t positions = 0, id = 0;
  for (const Entry& entry : assembly.schema().entries) {
    const std::size_t entry_id = id++;
    if (entry.quantity.role != Quantity::Role::state || entry.dropped) continue;
    const Source& source = entry.source;
    const Part<double>& part = assembly.parts[source.part];
    const bool is_position = source.kind == Source::Kind::position;
    const std::size_t first = source.kind == Source::Kind::field
                                  ? offset_of(engine, assembly.fields[source.index].now)
                                  : offset_of(engine, is_position ? part.q[0] : part.v[0]) + source.index;
    first_of_entry[entry_id] = first;
    const std::size_t count = element_count(entry.quantity.shape);
    for (std::size_t i = 0; i < count; ++i) carried.push_back({carried.size()});
    positions += is_position ? count : 0;
    if (entry.quantity.layout == Layout::quaternion) quaternions.push_back(first);
    for (const std::size_t within : entry.quantity.quaternions) quaternions.push_back(first + within);
  }

  const std::vector<double> inertias = inertias_of(engine);
  const double heaviest = inertias.empty() ? 0.0 : std::ranges::max(inertias);
  for (std::size_t v = 0; v < inertias.size(); ++v) {
    if (inertias[v] > 0) carried[positions + v].size = 1 / std::max(std::sqrt(inertias[v] / heaviest), least_weight);
  }
  const double duration = assembly.timeline.duration() / static_cast<double>(list.size());
  for (std::size_t q = 0, v = positions; q < positions && v < positions + inertias.size();) {
    if (std::ranges::count(quaternions, q) == 0) {
      rate_of[q] = v;
      carried[q++].size = duration * carried[v++].size;
      continue;
    }
    const double spin = (carried[v].size + carried[v + 1].size + carried[v + 2].size) / 3;
    for (std::size_t i = 0; i < 4; ++i) carried[q++].size = 0.5 * duration * spin;
    v += 3;
  }
}

/// Those that add up over time, such as an impulse or a peak. A step's mean force is read before a segment ends.
void Segments::carry_results(Rollout<double>& rollout) {
  const Engine<double>& engine = rollout.engine;
  std::set<std::size_t> indices;
  for (const Selection& probe : engine.assembly.probes) {
    const Source& source = engine.assembly.schema().entries[probe.entry].source;
    if (source.kind != Source::Kind::tally || is_step_mean(source)) continue;
    const std::size_t first = offset_of(engine, engine.assembly.parts[source.part].tally) + source.index;
    for (std::size_t i = 0; i < element_count(probe.quantity.shape_in_time); ++i)
      indices.insert(first + probe.index(i));
  }
  for (const auto& kept : rollout.scorer.kept()) {
    if (!kept.time) indices.insert(offset_of(engine, rollout.scorer.memory) + kept.offset);
  }
  for (const std::size_t index : indices) {
    double size = 1;
    for (const Segment& segment : list) size = std::max(size, std::abs(segment.start.state.numbers[index]));
    carried.push_back({index, size});
  }
}

/// A held value is one node for all the segments that read it, so that it need not pass through those in between.
void Segments::add_nodes(Rollout<double>& rollout) {
  const auto add = [&](std::size_t first, std::size_t count, Segment& writer) {
    writer.outputs.push_back(nodes.size());
    nodes.push_back({first, count, std::exchange(node_numbers, node_numbers + count)});
    return nodes.size() - 1;
  };
  for (std::size_t k = 1; k < list.size(); ++k) list[k].inputs.push_back(add(0, carried.size(), list[k - 1]));

  const double smallest = std::ranges::min(carried, {}, &Carried::size).size;
  const double tolerance = 2 * rollout.timeline().tolerance();
  for (const auto& kept : rollout.scorer.kept()) {
    if (!kept.time) continue;
    const std::size_t first = carried.size(), offset = offset_of(rollout.engine, rollout.scorer.memory) + kept.offset;
    for (std::size_t i = 0; i < kept.count; ++i) carried.push_back({offset + i, smallest});
    std::size_t writer = 0;
    while (writer + 1 < list.size() && list[writer + 1].start.tick.time + tolerance < *kept.time) ++writer;
    std::optional<std::size_t> node;
    for (std::size_t k = writer + 1; k < list.size(); ++k) {
      const std::vector<std::size_t>& after = k + 1 < list.size() ? list[k + 1].start.counts : rollout.scorer.counts;
      if (after[kept.loss] == list[k].start.counts[kept.loss]) continue;
      if (!node) node = add(first, kept.count, list[writer]);
      list[k].inputs.push_back(*node);
    }
  }
}

/// Neighbouring numbers that the same segments read make one block.
void Segments::add_variables(const Request& request, const Assembly<double>& assembly) {
  std::vector<std::size_t> all(list.size());
  std::iota(all.begin(), all.end(), 0);
  // A weld keeps the orientation that it starts with, so the initial state then acts throughout.
  const bool has_joins = std::ranges::any_of(assembly.parts, [](const Part<double>& p) { return !p.joins.empty(); });
  for (const Variable& variable : request.variables) {
    const Entry& entry = assembly.schema().entries[variable.selection.entry];
    const bool is_initial = entry.quantity.role == Quantity::Role::state && !has_joins;
    const std::vector<std::vector<std::size_t>> readers =
        entry.pieces.count > 1 ? readers_of(entry.pieces, list, assembly)
                               : std::vector(1, is_initial ? std::vector<std::size_t>{0} : all);
    const std::size_t width = element_count(entry.quantity.shape) / readers.size();
    const std::vector<std::size_t>* before = nullptr;
    for (std::size_t i = 0; i < variable.count; ++i) {
      const std::vector<std::size_t>& own = readers[variable.selection.index(i) / width];
      if (before != &own && (before == nullptr || *before != own)) {
        for (const std::size_t k : own) list[k].blocks.push_back(variable_blocks.size());
        variable_blocks.push_back({variable.offset + i, 0});
      }
      before = &own;
      ++variable_blocks.back().count;
      for (const std::size_t k : own) list[k].variables.push_back(variable.offset + i);
    }
  }
}

}  // namespace saltus::inline jobs
