#pragma once

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// How deep If, Loop and Scan may nest.
inline constexpr size_t kMaxNodeDepth = 256;

/// Fails unless every index points into its list, so that readers of a profile need no checks.
void validate(const Profile& profile);

}  // namespace ortprof
