#pragma once

#include <string>
#include <vector>

#include "ortprof/measure/options.hpp"
#include "ortprof/profile/input_request.hpp"

namespace ortprof {

struct SweepPoint {
  std::vector<Coordinate> coordinates;
  InputRequest request;
  RunOptions options;
};

/// One point, unless the options hold lists. Lists of shapes go in step with each other. All other
/// lists multiply.
std::vector<SweepPoint> sweep_points(const RunOptions& options);

/// Fails if the options ask for a sweep.
InputRequest single_input_request(const RunOptions& options);

}  // namespace ortprof
