// A key such as `damping`: one number for each velocity, or one for all but those of free joints.
#pragma once

#include "multibody/tree.hpp"

namespace saltus::multibody {

/// The name of each velocity's joint.
inline std::vector<std::string> velocity_labels(const Tree& tree) {
  std::vector<std::string> labels;
  for (const std::size_t index : tree.coordinate_of_velocity) labels.push_back(tree.coordinates[index].name);
  return labels;
}

template <class T>
class PerVelocity {
 public:
  Tensor<T> key;

  /// of_file(coordinate) is the default.
  template <class Default>
  void build(Setup<T>& setup, const Tree& tree, Default of_file) {
    for (const std::size_t index : tree.coordinate_of_velocity) {
      of_file_.push_back(of_file(tree.coordinates[index]));
      is_free_.push_back(tree.coordinates[index].kind == JointInfo::Kind::free);
    }
    if (!key.given) setup.assign(key, of_file_);
    setup.expect(key, {{tree.velocity_count}, {}});
    if (!key.shape.empty()) setup.set_labels(key, velocity_labels(tree));
  }

  T operator[](std::size_t k) const { return !key.shape.empty() ? key[k] : is_free_[k] ? T(of_file_[k]) : key[0]; }
  /// False if the number is zero and no derivative by it is wanted.
  bool acts(std::size_t k) const { return key.varied || value((*this)[k]) != 0.0; }

 private:
  std::vector<double> of_file_;
  std::vector<bool> is_free_;
};

}  // namespace saltus::multibody
