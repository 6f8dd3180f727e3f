#pragma once

#include <string>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

struct RuntimeChoice {
  Path library;
  std::string origin;       ///< how it was found, in words
  std::vector<Note> notes;  ///< on an environment that was passed over
};

/// `request` is a library, a Python environment or an unpacked release. If it is empty, the first of
/// `find_runtimes`.
RuntimeChoice choose_runtime(const std::string& request);

/// Each ONNX Runtime library in the usual places, the preferred one first.
std::vector<RuntimeChoice> find_runtimes();

}  // namespace ortprof
