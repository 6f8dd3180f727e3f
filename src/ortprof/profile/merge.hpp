#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/conclusions.hpp"
#include "ortprof/profile/repeated_sources.hpp"

namespace ortprof {

/// Joins profiles into one that holds all their runs, each with the role that it had. Sessions of one model
/// with one set of options become one.
class ProfileMerger {
 public:
  void add(Recording part);
  /// The same for what a file holds, less the runs that an earlier file held too.
  void add_file(Recording part);
  /// For a session that is known to be another than all before it.
  void add_session(Profile part, const std::string& name);
  /// For a file in a folder that is no trace. It becomes a note.
  void skip(const std::string& reason) { skipped_.push_back(reason); }
  /// Fails if all was skipped. What was concluded from a part holds only if there was no other.
  Recording finish() &&;

 private:
  using Renumbering = std::vector<uint32_t>;

  void add_profile(Profile& part, bool may_join);
  uint32_t find_measured(const Session& session);
  uint32_t find_traced(const Profile& part, uint32_t session);
  Renumbering add_sessions(const Profile& part, bool may_join);
  Renumbering add_nodes(std::vector<Node>& nodes, const Renumbering& sessions);
  void add_timelines(Profile& part, const Renumbering& nodes, const Renumbering& kernels);
  void add_note(Note note);

  Recording whole_;
  size_t parts_ = 0;
  std::vector<std::string> skipped_;
  RepeatedSources repeated_;
  HashSet<std::string> messages_;  ///< of the notes
  HashMap<std::string, size_t> session_names_;
  std::vector<size_t> main_nodes_;  ///< of each session
  HashMap<std::tuple<std::string, std::string, std::string>, std::vector<uint32_t>> sessions_with_node_;
  Interner<std::tuple<uint32_t, std::string, std::string, std::string, uint32_t, uint32_t>> nodes_;
  Interner<std::string> shapes_, kernels_, samples_;
};

}  // namespace ortprof
