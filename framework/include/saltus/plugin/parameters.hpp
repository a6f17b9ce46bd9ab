// How a plugin gets its settings. Every plugin goes through three stages:
//
//   declare  Names each key once and binds it to a member. Reading, --set, gradients, bounds and
//            `saltus plugins` follow from that. It runs without a scene too, so it must not read values.
//   build    The members hold their values. Check shapes and fix the structure. Do not keep copies of a T.
//   prepare  Before each rollout, once the core has written new values into the members. Derive from them here.
//
// An instance serves one thread at a time, so members may serve as scratch space.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <saltus/array.hpp>
#include <saltus/plugin/geometry.hpp>
#include <saltus/plugin/node.hpp>
#include <saltus/plugin/vector.hpp>
#include <string>
#include <string_view>

namespace saltus {
namespace detail {
struct SignalAccess;
}

/// What is known of one key. The texts are not copied: pass string literals.
struct Spec {
  std::optional<double> initial{};  ///< The default of every number. A T or a Vec3 without one is required.
  std::string_view unit{};
  Range range{};
  Layout layout = Layout::plain;
  std::string_view help{};
};

/// A parameter whose shape depends on the scene. It is empty if not given, until Setup::expect or assign.
template <class T>
struct Tensor : Vector<T> {
  Extents shape;
  bool given = false;   ///< The scene sets it.
  bool varied = false;  ///< A derivative with respect to it is wanted. The same in every pass of a rollout.

  /// For "one number for all, or one each".
  T each(std::size_t index) const { return (*this)[this->size() == 1 ? 0 : index]; }
};

/// An input that changes with time, and is constant within a step.
template <class T>
class Signal {
 public:
  Tensor<T> pieces;       ///< All of them, one after another.
  std::size_t width = 0;  ///< The numbers in one piece; settled by Setup::expect.

  /// False if it is zero throughout and no derivative is wanted, so that it can be skipped.
  bool acts() const { return pieces.given || pieces.varied; }
  /// Its value during this step.
  T operator[](std::size_t index) const {
    if (blend_ == 0.0) return pieces[current_ + index];
    return (1.0 - blend_) * pieces[current_ + index] + blend_ * pieces[next_ + index];
  }
  void read(Vector<T>& out) const {
    out.resize(width);
    for (std::size_t i = 0; i < width; ++i) out.set(i, (*this)[i]);
  }

 private:
  friend struct detail::SignalAccess;
  std::size_t current_ = 0, next_ = 0;  ///< Where those pieces start.
  double blend_ = 0;                    ///< The share of the next.
};

/// Binds keys to members. The core writes into a member for as long as the plugin lives.
template <class T>
class Parameters {
 public:
  virtual ~Parameters() = default;

  // Real-valued, and so differentiable.
  virtual void add(T& member, std::string_view key, const Spec& spec) = 0;
  virtual void add(Vec3<T>& member, std::string_view key, const Spec& spec) = 0;  ///< z = 0 if planar.
  virtual void add(Tensor<T>& member, std::string_view key, const Spec& spec) = 0;
  virtual void add(Signal<T>& member, std::string_view key, const Spec& spec) = 0;

  // Not differentiable. The member's own value is the default.
  virtual void option(bool& member, std::string_view key, std::string_view help) = 0;
  virtual void option(int& member, std::string_view key, const Spec& spec) = 0;
  virtual void option(double& member, std::string_view key, const Spec& spec) = 0;
  virtual void option(std::string& member, std::string_view key, std::string_view help) = 0;
  virtual void option(Node& member, std::string_view key, std::string_view help) = 0;
  void option(int& member, std::string_view key, std::string_view help) { option(member, key, Spec{.help = help}); }
  void option(double& member, std::string_view key, std::string_view help) { option(member, key, Spec{.help = help}); }
};

/// The plugin's table in the scene.
class Section {
 public:
  virtual ~Section() = default;
  virtual const std::string& name() const = 0;
  virtual std::size_t dimension() const = 0;  ///< 2 or 3.
  virtual double step() const = 0;            ///< duration / steps, in seconds.
  virtual const Node& node(std::string_view key) const = 0;
  /// Throws an InputError that names the file, the line and the key. Say what to do.
  [[noreturn]] virtual void fail(std::string_view key, std::string_view message) const = 0;
};

/// What build() can do. It may also add parameters that only the scene reveals, such as `fore.mass`.
template <class T>
class Setup : public Parameters<T>, public Section {
 public:
  /// Requires one of these shapes. If not given, it becomes the first, filled with its `initial`.
  virtual void expect(Tensor<T>& member, const std::vector<Extents>& shapes) = 0;
  /// Requires pieces of this shape. If not given, it is zero.
  virtual void expect(Signal<T>& member, const Extents& piece) = 0;
  /// Gives a default computed from the scene as read, or replaces what was read, as when an image is resampled.
  virtual void assign(Tensor<T>& member, const Array& numbers) = 0;
  /// Gives a default that follows other parameters. prepare() then passes what it derives through follow().
  virtual void assign_following(Tensor<T>& member, const Array& numbers) = 0;
  /// Drops a parameter that does not apply, such as a box's radius. If the scene sets it, fails with `why`.
  virtual void refuse(Tensor<T>& member, std::string_view why) = 0;
  /// Sets the layout where it depends on the scene.
  virtual void set_layout(Tensor<T>& member, Layout layout) = 0;
  /// Marks one number as an angle without limits, such as a wheel's, so that recordings of it are unwrapped.
  virtual void set_periodic(Tensor<T>& member, std::size_t index) = 0;
  /// Names each number of a vector, or of a signal's piece. A name that repeats picks all its numbers.
  virtual void set_labels(Tensor<T>& member, std::vector<std::string> labels) = 0;

  virtual void warn(std::string_view message) = 0;

  /// Runs make() once for this table and key, and shares the result with all scalars, threads and recordings.
  /// For what is slow to read or build, such as a URDF or a network's weights.
  template <class X, class Make>
  std::shared_ptr<const X> shared(std::string_view key, Make make) {
    return std::static_pointer_cast<const X>(
        cached(key, [&]() -> std::shared_ptr<const void> { return std::make_shared<X>(make()); }));
  }

 protected:
  virtual std::shared_ptr<const void> cached(std::string_view key,
                                             const std::function<std::shared_ptr<const void>()>& make) = 0;
};

/// One number of a parameter whose default follows others: as given, or else `derived`, with both derivatives.
template <class T>
T follow(const Tensor<T>& parameter, std::size_t index, const T& derived) {
  const T own = parameter.each(index);
  return parameter.given ? own : derived + with_value(own, 0.0);
}

/// What all four kinds of plugin have in common.
template <class T>
class Plugin {
 public:
  Plugin() = default;
  Plugin(const Plugin&) = delete;  // The core keeps pointers to the members.
  Plugin& operator=(const Plugin&) = delete;
  virtual ~Plugin() = default;

  virtual void declare(Parameters<T>& /*parameters*/) {}
  /// For a model that a few settings can make huge: its size over the largest allowed. Asked between declare and
  /// build, so that a scene whose models add up to more than 1 is refused before any is built.
  virtual double share_of_limit() const { return 0; }
  virtual void prepare(const Section& /*section*/) {}
};

}  // namespace saltus
