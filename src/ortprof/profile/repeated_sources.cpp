#include "ortprof/profile/repeated_sources.hpp"

#include <boost/container_hash/hash.hpp>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/slice.hpp"

namespace ortprof {
namespace {

std::vector<size_t> fingerprints(const Profile& profile) {
  std::vector<size_t> hashes(profile.sources.size());
  for (size_t at = 0; at < hashes.size(); ++at) {
    const Startup& startup = profile.sources[at].startup;
    for (const auto& us : {startup.load_us, startup.init_us, startup.first_run_us})
      boost::hash_combine(hashes[at], us.value_or(0));
  }
  // Format version 1 does not say which source a run with no instrument belongs to.
  for (const Run& run : profile.runs) {
    if (run.instrument != Instrument::kNone)
      boost::hash_combine(hashes[run.source], std::pair(run.start_us, run.duration_us));
  }
  return hashes;
}

/// Version 1 gives all latencies to the first source, so its sources go or stay together.
bool has_pooled_latencies(const Profile& profile) {
  return profile.latency_instrument() == Instrument::kNone &&
         std::ranges::none_of(profile.runs, [](const Run& run) {
           return run.instrument == Instrument::kNone && run.source > 0;
         });
}

}  // namespace

std::string RepeatedSources::drop_from(Profile& part) {
  const std::string file = part.name();
  std::error_code unreachable;
  const std::string path =
      part.files_read.empty()
          ? file
          : std::filesystem::weakly_canonical(part.files_read.front(), unreachable).string();
  const std::string decompressed(without_suffix(without_suffix(path, ".gz"), ".zst"));
  std::string earlier;
  std::vector<bool> is_repeated;
  for (const size_t key : fingerprints(part)) {
    std::string first = in_any_file_.try_emplace(key, file).first->second;
    if (!part.saved_as.empty()) {
      in_saved_profile_.try_emplace(key, file);
    } else if (const auto saved = in_saved_profile_.find(key); saved != in_saved_profile_.end()) {
      first = saved->second;
    } else {
      first = in_trace_.try_emplace({key, decompressed}, file).first->second;
    }
    is_repeated.push_back(first != file);
    if (first != file) earlier = first;
  }
  if (has_pooled_latencies(part) && std::ranges::count(is_repeated, false) > 0) return "";
  if (!earlier.empty()) part = keep_runs(part, [&](const Run& run) { return !is_repeated[run.source]; });
  return earlier;
}

}  // namespace ortprof
