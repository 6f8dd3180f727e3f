#pragma once

#include <string>
#include <vector>

#include "ortprof/profile/input_request.hpp"
#include "ortprof/profile/profile.hpp"

// A trace does not name a model's inputs. These functions tell them by the shapes that its nodes saw.
namespace ortprof {

/// For counted runs in the mix that the profile has, the tensors that may have been the model's inputs, the
/// likeliest first.
std::vector<RecordedSample> recorded_inputs(const Profile& profile);

/// "1x256 against 64x256", or "" unless the two clearly ran on inputs of other shapes.
std::string describe_unlike_shapes(const Profile& a, const Profile& b);

}  // namespace ortprof
