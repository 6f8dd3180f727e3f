#pragma once

#include "ortprof/base/files.hpp"

namespace ortprof {

/// Loads the CUDA, cuDNN and TensorRT libraries of the Python environment that holds `runtime`, which the
/// loader would not find. It later knows them by their names.
void load_cuda_libraries(const Path& runtime);

}  // namespace ortprof
