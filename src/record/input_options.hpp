#pragma once

#include <string>
#include <vector>

#include "ortprof/profile/input_request.hpp"
#include "ortprof/record/run_options.hpp"

namespace ortprof {

struct SweepPoint {
  std::string label;  ///< "batch=4": the sizes that vary
  InputRequest request;
};

/// One point, unless the options list several sizes. Lists of dimensions multiply. Lists of shapes
/// go in step with each other.
std::vector<SweepPoint> input_requests(const RunOptions& options);

/// Fails if the options ask for a sweep.
InputRequest single_input_request(const RunOptions& options);

/// Splits "NAME=VALUE" or "NAME:VALUE". `flag` is for the message.
std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view flag);

}  // namespace ortprof
