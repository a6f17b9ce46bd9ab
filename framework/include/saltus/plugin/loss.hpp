// A Loss says how bad a rollout is, as a sum over instants. The core applies its `weight`.
//
// Give residuals with Cost::square wherever the loss is a sum of squares: Levenberg-Marquardt then gets a real
// Jacobian. Give the same number of them on every rollout. plugins/loss/limit is an example.
#pragma once

#include <saltus/plugin/parameters.hpp>
#include <saltus/scene.hpp>

namespace saltus {

/// A path that a plugin reads during the rollout.
struct Probe {
  std::size_t id = 0;
  Quantity quantity;  ///< The numbers read have the shape `quantity.shape_in_time`.
};

/// Recorded values of one probe.
struct Track {
  std::vector<double> time;  ///< s, from the start of the rollout.
  Array values;              ///< One row for each time. NaN was not measured.
};

template <class T>
class LossSetup : public Setup<T> {
 public:
  /// Resolves the path that the key (such as `of`) holds.
  virtual Probe probe(std::string_view key) = 0;
  /// The same path, held at its value at the time that `time_key` gives. No instant of the loss may be before that.
  virtual Probe probe_at(std::string_view key, std::string_view time_key) = 0;
  /// A signal's rate: the difference from its current piece to the next, over their spacing.
  virtual Probe probe_rate(std::string_view key) = 0;
  /// A state's or a parameter's value in the scene as read; empty for signals and results.
  virtual Array initial(const Probe& probe) = 0;

  /// Samples as the key (such as `time`) says: one instant, the mean over [from, to] or "all". Default: the end.
  virtual void sample(std::string_view key) = 0;
  /// The mean over these instants, which become step boundaries.
  virtual void sample_at(const std::vector<double>& times) = 0;
  /// The integral over time, from the value at the start of each step.
  virtual void sample_integral() = 0;
  /// The greatest value over the instants that the key gives, in place of their mean. Default: "all".
  virtual void sample_greatest(std::string_view key) = 0;

  /// The probe's values in the recording being followed, else in the file that the key names; else nothing.
  virtual std::shared_ptr<const Track> recorded(const Probe& probe, std::string_view file_key) = 0;
};

/// One instant of the rollout, and the loss's share from it.
template <class T>
class Cost {
 public:
  virtual ~Cost() = default;

  virtual std::size_t index() const = 0;  ///< Counts this loss's instants from zero.
  /// Valid until the same probe is read again.
  virtual const Vector<T>& read(const Probe& probe) = 0;

  virtual void square(const T& residual) = 0;           ///< Adds residual^2.
  virtual void square(const Vector<T>& residuals) = 0;  ///< The same for each, in one block.
  virtual void add(const T& term) = 0;                  ///< Adds what is no square.
  /// Adds the squared distance of `number` from [lower, upper]; either may be infinite. A constraint needs to know
  /// the interval, which the distance alone does not tell.
  virtual void square_outside(const T& number, const T& lower, const T& upper) {
    square(number - smaller(larger(number, lower), upper));
  }
};

template <class T>
class Loss : public Plugin<T> {
 public:
  virtual void build(LossSetup<T>& setup) = 0;
  virtual void evaluate(Cost<T>& cost) = 0;
};

}  // namespace saltus
