// The mean and deviation of a stream of numbers, by Welford's update, which is exact for a constant.
#pragma once

#include <cmath>

namespace saltus::network {

class Statistic {
 public:
  void add(double x) {
    const double change = x - mean_;
    count_ += 1;
    mean_ += change / count_;
    squares_ += change * (x - mean_);
  }

  double count() const { return count_; }
  double mean() const { return mean_; }
  double deviation() const { return count_ > 0 ? std::sqrt(squares_ / count_) : 0.0; }
  double root_mean_square() const { return std::hypot(mean(), deviation()); }

 private:
  double count_ = 0, mean_ = 0, squares_ = 0;
};

}  // namespace saltus::network
