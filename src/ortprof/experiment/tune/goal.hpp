#pragma once

#include <string_view>

#include "ortprof/experiment/tune/tuning.hpp"
#include "ortprof/measure/paired_sampling.hpp"

namespace ortprof {

/// How a goal is measured.
struct Objective {
  std::string_view quantity;  ///< what its metric is, in words
  double block_seconds;
  double (*metric)(const Block&);
};

const Objective& objective_of(Goal goal);

/// A value of a goal, for people.
std::string format_value(double value, Goal goal);

}  // namespace ortprof
