// Tells the user where a loss gave the search no gradient.
#pragma once

#include "jobs/solve/outcome.hpp"
#include "jobs/solve/worlds.hpp"

namespace saltus::inline jobs {

/// The scene as given.
struct Beginning {
  Point gradient;
  bool touched = false;
  std::map<std::string, double> losses;  ///< If there are several.
};

/// One loss can lie on a plateau while the others give the search something to do.
void warn_of_unchanged_losses(const Beginning& first, const Result& last, std::vector<std::string>& warnings);

/// Warns of variables without a gradient. Returns the reason if the search ended for want of any.
std::string explain_flatness(Worlds& worlds, const Outcome& best, const Beginning& first,
                             std::vector<std::string>& warnings);

}  // namespace saltus::inline jobs
