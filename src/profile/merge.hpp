#pragma once

#include <string>
#include <tuple>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Joins profiles into one that holds all their runs, each with the role that it had.
class ProfileMerger {
 public:
  void add(Profile part);
  /// For a file in a folder that is no trace. It becomes a note.
  void skip(const std::string& reason) { skipped_.push_back(reason); }
  /// Fails if all was skipped.
  Profile finish() &&;

 private:
  std::vector<uint32_t> add_nodes(std::vector<Node>& nodes);
  void add_measurement(Profile& part);

  Profile whole_;
  size_t parts_ = 0;
  std::vector<std::string> skipped_;
  Interner<std::tuple<std::string, std::string, std::string, uint32_t, uint32_t>> nodes_;
  Interner<std::string> shapes_;
  Interner<std::string> kernels_;
};

}  // namespace ortprof
