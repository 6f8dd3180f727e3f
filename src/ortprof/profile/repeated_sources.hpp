#pragma once

#include <string>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Finds the runs that reach a merge twice: from a trace and its compressed copy, or through a saved profile.
class RepeatedSources {
 public:
  /// Takes the sources that an earlier part held out of `part`. Returns the name of that earlier part, or "".
  std::string drop_from(Profile& part);

 private:
  /// The first file to hold each source, by its fingerprint.
  HashMap<uint64_t, std::string> in_any_file_, in_saved_profile_;
  HashMap<std::pair<uint64_t, std::string>, std::string> in_trace_;  ///< also by its path when decompressed
};

}  // namespace ortprof
