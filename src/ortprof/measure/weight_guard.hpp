#pragma once

#include <span>

#include "ortprof/base/files.hpp"

namespace ortprof {

/// Fails if `destination` holds the weights of one of `models`, or of a model that lies beside it.
void check_not_weights(const Path& destination, std::span<const Path> models = {});

/// For the file of weights that goes with `model`, which is about to be replaced too. Fails unless that file
/// is new, or only `model` uses it.
void check_own_weights(const Path& destination, const Path& model);

}  // namespace ortprof
