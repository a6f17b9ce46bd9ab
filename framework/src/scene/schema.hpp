// Every path of a scene: what it names, its value as read, and where a rollout finds it.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <saltus/scene.hpp>
#include <set>
#include <string>
#include <vector>

#include "formats/document/range_fault.hpp"
#include "scene/timeline.hpp"

namespace saltus::inline scene {

/// Where a rollout finds a path's current value.
struct Source {
  enum class Kind {
    parameter,
    signal,
    position,
    velocity,
    field,
    frame_position,
    frame_velocity,
    result,
    energy,
    tally
  };
  Kind kind = Kind::parameter;
  std::size_t part = 0;
  std::size_t index = 0;  ///< An offset into q, v or the tally; or the number of a field, a frame or a result.
};

struct Entry {
  Quantity quantity;
  Source source;
  std::shared_ptr<const Array> initial;  ///< Null for results.
  std::optional<double> fill;            ///< The default of every number.
  std::string origin;
  Pieces pieces;
  bool follows = false;  ///< Its default follows other parameters.
  bool dropped = false;  ///< It does not apply, and has no path.
  bool idle = false;     ///< It belongs to a contact model that is not in use.
};

/// Some or all of an entry's numbers.
struct Selection {
  std::size_t entry = 0;
  Quantity quantity;
  bool whole = true;
  std::vector<std::size_t> indices;  ///< If not whole.

  std::size_t index(std::size_t i) const { return whole ? i : indices[i]; }
  Array pick(const Array& all) const {
    if (whole) return all;
    Array some = Array::filled(quantity.shape, 0.0);
    for (std::size_t i = 0; i < indices.size(); ++i) some[i] = all[indices[i]];
    return some;
  }
};

/// What a loss compares with recordings.
struct Tracked {
  std::string loss;
  Selection selection;
};

/// Numbers that replace those as read, by entry.
using Changes = std::map<std::size_t, std::shared_ptr<const Array>>;

class Schema {
 public:
  std::deque<Entry> entries;
  std::set<std::string, std::less<>> options;  ///< Paths that can be set but not differentiated.
  std::vector<Tracked> tracked;
  std::vector<std::string> warnings;

  std::size_t add(Entry entry);
  void drop(std::size_t entry);
  const Entry* find(std::string_view path) const;

  /// As something to set or to differentiate by. Throws InputError.
  Selection input(std::string_view path) const;
  /// As a value at one instant. Throws InputError.
  Selection observed(std::string_view path) const;
  /// As either, with a signal's pieces as its first axis. Throws InputError.
  Selection any(std::string_view path) const { return select(path, false); }

 private:
  Selection select(std::string_view path, bool in_time) const;
  [[noreturn]] void unknown(std::string_view path) const;

  std::map<std::string, std::size_t, std::less<>> by_path_;
};

/// "one number", "3 numbers", "4 x 2 numbers"
std::string shape_text(const Extents& shape);
/// Whether a word of a path picks numbers: x, y, z, w, 4 or 4:9.
bool is_index(std::string_view word);
/// Whether the path may pick some numbers of a value. Only the built scene can tell for sure.
bool looks_indexed(std::string_view path);

}  // namespace saltus::inline scene
