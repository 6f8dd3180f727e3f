#include "ortprof/profile/repeated_sources.hpp"

#include <boost/container_hash/hash.hpp>

#include <algorithm>
#include <span>
#include <utility>

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

uint64_t fingerprint(const Source& source, std::span<const Run> runs) {
  size_t hash = 0;
  for (const auto& us : {source.startup.load_us, source.startup.init_us, source.typical_latency_us})
    boost::hash_combine(hash, us.value_or(0));
  for (const Run& run : runs) {
    boost::hash_combine(hash, run.start_us);
    boost::hash_combine(hash, run.duration_us);
  }
  return hash;
}

void drop_sources(Profile& profile, const std::vector<bool>& is_dropped) {
  std::vector<uint32_t> new_numbers;
  const std::vector<Run> runs = std::exchange(profile.runs, {});
  for (size_t at = 0; Source& source : std::exchange(profile.sources, {})) {
    const bool stays = !is_dropped[at++];
    for (uint32_t left = source.runs; left > 0; --left) {
      const Run& run = runs[new_numbers.size()];
      new_numbers.push_back(stays ? static_cast<uint32_t>(profile.runs.size()) : kNone);
      if (stays) profile.runs.push_back(run);
    }
    if (stays) profile.sources.push_back(std::move(source));
  }
  const auto renumber = [&](auto& items) {
    for (auto& item : items) item.run = new_numbers[item.run];
    std::erase_if(items, [](const auto& item) { return item.run == kNone; });
  };
  renumber(profile.calls);
  renumber(profile.device_calls);
  renumber(profile.timelines);
}

}  // namespace

std::string RepeatedSources::drop_from(Profile& part) {
  const std::string file = part.name();
  const std::string decompressed(without_suffix(without_suffix(file, ".gz"), ".zst"));
  std::string earlier;
  std::vector<bool> is_repeated;
  for (std::span<const Run> rest = part.runs; const Source& source : part.sources) {
    const uint64_t key = fingerprint(source, rest.first(source.runs));
    rest = rest.subspan(source.runs);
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
  // A measurement keeps its latencies in one list, so it goes whole or not at all.
  if (earlier.empty() || (part.measurement && std::ranges::count(is_repeated, false) > 0)) return "";
  drop_sources(part, is_repeated);
  return earlier;
}

}  // namespace ortprof
