#include "scene/sampling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/recording/read.hpp"
#include "scene/results.hpp"

namespace saltus::inline scene {
namespace {

double read_time(const Table& table, const Node& node, const Timeline& timeline) {
  const double time = node.as_number(non_negative);
  if (time > timeline.duration() * (1.0 + 1e-9)) {
    node.fail(fmt::format("{} s is after the end, at {} s; lower it or {}", time, timeline.duration(),
                          table.reading().source.recording ? "use a longer recording or [recording] horizon"
                                                           : "lengthen world.duration"));
  }
  const double nearest = timeline.nearest(time);
  if (std::abs(nearest - time) > 1e-6 * timeline.duration()) {
    table.warn(fmt::format("a model takes whole steps only, so {} s stands for the time {} s", nearest, time));
  }
  return nearest;
}

std::shared_ptr<const Recording> own_recording(const Table& table, const Node& file, const std::string& path) {
  const Reading& reading = table.reading();
  return std::static_pointer_cast<const Recording>(reading.source.cache->get("recording " + file.path, [&] {
    std::vector<Quantity> quantities;
    for (const Entry& entry : reading.schema.entries) {
      if (!entry.dropped) quantities.push_back(entry.quantity);
    }
    return std::make_shared<const Recording>(
        read_recording(file.as_file(), reading.source.root["recording"], quantities, {path}));
  }));
}

}  // namespace

void Schedule::note(const Source& source) {
  using From = Source::Kind;
  const bool is_force = is_step_mean(source);
  reads_signal = reads_signal || source.kind == From::signal || is_applied_torque(source);
  reads_force = reads_force || is_force;
  reads_other = reads_other || (source.kind != From::signal && source.kind != From::parameter && !is_force);
  reads_jump =
      reads_jump || source.kind == From::velocity || source.kind == From::frame_velocity || source.kind == From::energy;
}

Selection observed_at(const Table& table, std::string_view key) {
  const Node& node = table.node(key);
  const std::string& path = node.as_text();
  try {
    Selection selection = table.reading().schema.observed(path);
    // A whole model's centre of mass is a result in the world frame, so the same word is easily taken for that.
    if (selection.quantity.role == Quantity::Role::parameter && path.find(".center_of_mass") != std::string::npos) {
      table.warn(path + " is a constant offset within the body; its place in the world is `position`");
    }
    return selection;
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

Schedule read_schedule(const Table& table, std::string_view key, const Timeline& timeline) {
  const Node& node = table.node(key);
  if (!node) return {Schedule::Kind::instants, {timeline.duration()}};
  if (node.kind == Node::Kind::text) {
    node.as_choice({"all"});
    return {Schedule::Kind::mean, {0.0, timeline.duration()}};
  }
  if (node.kind != Node::Kind::list) return {Schedule::Kind::instants, {read_time(table, node, timeline)}};
  if (node.items.size() != 2) node.fail("must be one time, [from, to] or \"all\"");
  const double from = read_time(table, node.items[0], timeline);
  const double to = read_time(table, node.items[1], timeline);
  if (to < from) node.fail("ends before it starts; write [from, to]");
  if (to - from <= 2 * timeline.tolerance()) return {Schedule::Kind::instants, {from}};
  return {Schedule::Kind::mean, {from, to}};
}

std::shared_ptr<const Track> recorded_track(const Table& table, const Selection& selection, std::string_view file_key,
                                            const Timeline& timeline) {
  std::shared_ptr<const Recording> recording = table.reading().source.recording;
  if (!recording && table.node(file_key)) {
    recording = own_recording(table, table.node(file_key), selection.quantity.path);
    for (const std::string& warning : recording->warnings) table.warn(warning);
  }
  if (!recording) return nullptr;

  const Quantity& whole = table.entry(selection.entry).quantity;
  const std::size_t stride = element_count(whole.shape_in_time);
  const std::size_t width = element_count(selection.quantity.shape_in_time);
  const auto column = recording->values.find(whole.path);
  auto track = std::make_shared<Track>();
  if (column != recording->values.end() && column->second.size() == recording->time.size() * stride) {
    for (std::size_t row = 0; row < recording->time.size(); ++row) {
      const double time = recording->time[row] - recording->time.front();
      if (time > timeline.duration() * (1.0 + 1e-6)) {
        table.warn(fmt::format("{} goes on after world.duration; its last {} rows are left out", recording->name,
                               recording->time.size() - row));
        break;
      }
      track->time.push_back(time);
      for (std::size_t i = 0; i < width; ++i)
        track->values.data.push_back(column->second[row * stride + selection.index(i)]);
    }
  }
  track->values.shape = {track->time.size(), width};
  if (std::all_of(track->values.data.begin(), track->values.data.end(), [](double x) { return std::isnan(x); })) {
    throw InputError(
        fmt::format("{}: there is no column for {}, which the loss '{}' tracks; add one such as {}, or map "
                    "its header under [recording] columns",
                    recording->name, selection.quantity.path, table.name(), selection.quantity.components().front()));
  }
  return track;
}

}  // namespace saltus::inline scene
