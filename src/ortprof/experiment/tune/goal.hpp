#pragma once

#include <string>
#include <string_view>

#include "ortprof/measure/paired_sampling.hpp"

namespace ortprof {

struct Goal {
  std::string_view name;
  std::string_view quantity;  ///< what its metric is, in words
  std::string_view unit;
  double block_seconds;
  double (*metric)(const Block&);
};

const Goal& find_goal(const std::string& name);
/// "latency|p99|...".
std::string goal_choices();
/// A value in a goal's unit, for people.
std::string format_in_unit(double value, std::string_view unit);

}  // namespace ortprof
