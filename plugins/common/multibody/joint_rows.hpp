// The constraints on joints and tendons: limits, dry friction and equalities. The scene's contact model resolves them.
#pragma once

#include "multibody/per_velocity.hpp"

namespace saltus::multibody {

template <class T>
class JointRows {
 public:
  void declare(Parameters<T>& p);
  void build(ModelSetup<T>& setup, const Robot& robot, const Tree& tree);

  bool has_limits() const { return limits_; }
  /// As in ConstraintRows.
  T row(std::size_t index, const Vector<T>& q, std::span<T> jacobian) const;
  std::span<const RowEntry> entries(std::size_t index) const { return rows_[index].entries; }
  T bias(std::size_t index, const Vector<T>& q, const Vector<T>& v) const;
  bool acts(std::size_t index) const;

 private:
  enum class Form {
    linear,           ///< The gap is length - number.
    geared,           ///< That, minus a polynomial of another length.
    cone,             ///< A ball joint turns by at most `number`.
    joint_friction,   ///< The scene gives its bound.
    tendon_friction,  ///< Its bound is `number`.
  };
  struct Row {
    Form form = Form::linear;
    Length length;
    double number = 0;
    const Gearing* gearing = nullptr;
    Length other;
    std::size_t first = 0;  ///< Of its block.
    std::vector<RowEntry> entries;
  };

  void add(ModelSetup<T>& setup, RowKind kind, Row row, const std::string& name, double size = 1.0);
  void add_limits(ModelSetup<T>& setup, Length length, const Interval& limits, const std::string& name);
  double size_of(const Length& length) const;

  PerVelocity<T> friction_;
  bool limits_ = true;

  const Tree* tree_ = nullptr;
  double extent_ = 0;  ///< m: the scale of the links.
  std::vector<Row> rows_;
};

extern template class JointRows<double>;
extern template class JointRows<Jet>;
extern template class JointRows<Var>;

}  // namespace saltus::multibody
