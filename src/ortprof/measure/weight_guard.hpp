#pragma once

#include <span>

#include "ortprof/base/files.hpp"

namespace ortprof {

/// Fails if `destination` holds the weights of one of `models`, or of a model that lies beside it.
void check_not_weights(const Path& destination, std::span<const Path> models = {});

/// Copies a model that has a folder to itself, and the name of `destination`, with its weights. It replaces
/// none of `inputs`, and no weights of another model.
void copy_model(const Path& model, const Path& destination, std::span<const Path> inputs);

}  // namespace ortprof
