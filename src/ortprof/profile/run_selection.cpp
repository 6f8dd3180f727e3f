#include "ortprof/profile/run_selection.hpp"

#include <algorithm>
#include <span>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/cold_runs.hpp"

namespace ortprof {
namespace {

std::pair<int64_t, int64_t> resolve_range(const std::string& text, int64_t runs) {
  const auto position = [&](const std::string& word, int64_t if_empty) {
    const auto number = word.empty() ? if_empty : parse_number<int64_t>(word);
    if (!number) fail<UsageError>("--run {}: write last, a run's number, or A:B.", text);
    return *number < 0 ? *number + runs : *number;
  };
  const size_t colon = text.find(':');
  if (colon != text.npos) return {position(text.substr(0, colon), 0), position(text.substr(colon + 1), runs)};
  const int64_t only = text == "last" ? runs - 1 : std::min(position(text, 0), runs);
  return {only, only + 1};
}

void select_in_source(std::span<Run> runs, const RunSelection& selection) {
  const auto count = static_cast<int64_t>(runs.size());
  const auto [first, end] =
      selection.range.empty() ? std::pair<int64_t, int64_t>(0, count) : resolve_range(selection.range, count);
  for (int64_t number = 0; Run& run : runs) {
    const bool picked = number >= first && number < end;
    // A run asked for by number counts, unless --warmup says otherwise.
    const bool warm = selection.warmup ? number < *selection.warmup : run.role == RunRole::kWarmup && !picked;
    run.role = warm ? RunRole::kWarmup : picked ? RunRole::kCounted : RunRole::kSkipped;
    ++number;
  }
}

}  // namespace

void select_runs(Profile& profile, const RunSelection& selection) {
  if (!selection.warmup && selection.range.empty()) return;
  if (profile.measurement) {
    fail("{} is a measurement, whose runs were chosen when it was made. Leave out --warmup and --run.",
         profile.name());
  }
  std::span<Run> rest = profile.runs;
  uint32_t most = 0;
  for (const Source& source : profile.sources) {
    select_in_source(rest.first(source.runs), selection);
    rest = rest.subspan(source.runs);
    most = std::max(most, source.runs);
  }
  if (std::ranges::count(profile.runs, RunRole::kCounted, &Run::role) > 0) return;
  fail("no run is left to count: there {} {}, numbered from 0. {}", most == 1 ? "is" : "are",
       count_of(most, "complete run"), selection.range.empty() ? "Lower --warmup." : "Change --run.");
}

void join_sources(Profile& profile) {
  profile.sources.resize(1);
  profile.sources.front().runs = static_cast<uint32_t>(profile.runs.size());
  for (double now_us = 0; Run& run : profile.runs) {
    run.start_us = now_us;
    now_us += run.duration_us;
  }
  set_cold_runs_apart(profile);
}

bool warm_up_until(Profile& profile, double time_us) {
  if (profile.runs.back().start_us < time_us) return false;
  for (Run& run : profile.runs) {
    if (run.start_us < time_us) run.role = RunRole::kWarmup;
  }
  return true;
}

}  // namespace ortprof
