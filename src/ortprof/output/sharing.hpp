#pragma once

#include "ortprof/output/output.hpp"

namespace ortprof {

/// The result with no home folder and no user's name in its paths and messages.
Result for_sharing(Result result);

}  // namespace ortprof
