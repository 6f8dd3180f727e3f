#pragma once

#include <nlohmann/json_fwd.hpp>

#include "ortprof/profile/conclusions.hpp"

namespace ortprof {

/// Reads format version 1, which had one session, a second list for the runs with no instrument, and
/// conclusions inside the profile. The result is not yet validated.
Recording read_version_1(const nlohmann::json& saved);

}  // namespace ortprof
