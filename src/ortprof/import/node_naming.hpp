#pragma once

#include "ortprof/import/dictionary.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// The node that an event's label describes. A partition's generated operator name becomes one
/// that all partitions of its provider share: "TensorRT partition".
Node node_from_label(const Label& label);

}  // namespace ortprof
