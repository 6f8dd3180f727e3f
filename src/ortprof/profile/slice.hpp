#pragma once

#include <span>
#include <string>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Makes profiles that hold some of the runs of another, and only what those refer to. Each takes time in
/// step with its own size.
class ProfileSlicer {
 public:
  explicit ProfileSlicer(const Profile& whole);
  /// `runs` rise. The notes and the names of files are left out.
  Profile slice(std::span<const uint32_t> runs) const;

 private:
  const Profile& whole_;
  HashMap<std::pair<uint32_t, uint32_t>, const Work*> work_;
};

/// Only the runs for which `keeps(run)` holds, with the notes and the names of files.
Profile keep_runs(const Profile& whole, const auto& keeps) {
  std::vector<uint32_t> runs;
  for (uint32_t run = 0; run < whole.runs.size(); ++run) {
    if (keeps(whole.runs[run])) runs.push_back(run);
  }
  Profile part = ProfileSlicer(whole).slice(runs);
  std::tie(part.notes, part.saved_as, part.files_read) =
      std::tie(whole.notes, whole.saved_as, whole.files_read);
  return part;
}

/// Only the session of that name. Fails, listing the names, if there is none.
Profile select_session(Profile profile, const std::string& name);

}  // namespace ortprof
