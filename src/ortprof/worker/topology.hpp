#pragma once

#include "ortprof/base/machine.hpp"

namespace ortprof {

/// Only the worker links hwloc, so that the command and the library start without it.
Machine describe_machine();

}  // namespace ortprof
