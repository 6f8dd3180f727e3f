#pragma once

#include <string>
#include <tuple>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/profile.hpp"
#include "ortprof/profile/repeated_sources.hpp"

namespace ortprof {

/// Joins profiles into one that holds all their runs, each with the role that it had.
class ProfileMerger {
 public:
  void add(Profile part);
  /// The same for what a file holds, less the runs that an earlier file held too.
  void add_file(Profile part);
  /// For a file in a folder that is no trace. It becomes a note.
  void skip(const std::string& reason) { skipped_.push_back(reason); }
  /// Fails if all was skipped.
  Profile finish() &&;

 private:
  std::vector<uint32_t> add_nodes(std::vector<Node>& nodes);
  void add_measurement(Profile& part);
  void add_note(Note note);

  Profile whole_;
  size_t parts_ = 0;
  size_t main_nodes_ = 0;
  std::vector<std::string> skipped_;
  RepeatedSources repeated_;
  HashSet<std::string> messages_;  ///< of the notes
  Interner<std::tuple<std::string, std::string, std::string, uint32_t, uint32_t>> nodes_;
  Interner<std::string> shapes_;
  Interner<std::string> kernels_;
};

}  // namespace ortprof
