#pragma once

#include <string>
#include <vector>

#include "ortprof/profile/input_request.hpp"
#include "ortprof/profile/profile.hpp"

// A trace does not name a model's inputs. These functions tell them by the shapes that its nodes saw.
namespace ortprof {

/// The tensors that may have been the model's inputs in a typical counted run, the likeliest first.
std::vector<RecordedTensor> recorded_inputs(const Profile& profile);

/// "1x256 against 64x256", or "" unless the two clearly ran on inputs of other shapes.
std::string describe_unlike_shapes(const Profile& a, const Profile& b);

}  // namespace ortprof
