// The three tasks of Zhong, Han and Brikis (2022), and their exact solutions. No simulation is used for those.
#pragma once

#include <saltus/scene.hpp>
#include <string>
#include <vector>

namespace paper {

struct Task {
  std::string name, title;
  saltus::Scene scene;
  std::vector<std::string> paths;  ///< Each names one number.
  double exact_loss = 0;
  std::vector<double> exact_gradient;  ///< One for each path.
  double rate = 0;                     ///< Of the paper's gradient descent; zero if the task has nothing to optimise.
  std::string variable;                ///< What is optimised.
  double least_loss = 0;
};

/// The bounce, the throw and the strike.
std::vector<Task> tasks();

/// The strike's optimum in continuous time.
struct BestStrike {
  double impact_time = 0, loss = 0;
  double start = 0, rate = 0;  ///< Each component of the force is start + rate t until the impact, and then zero.

  double force(double time) const { return time < impact_time ? start + rate * time : 0.0; }
};
BestStrike best_strike();

}  // namespace paper
