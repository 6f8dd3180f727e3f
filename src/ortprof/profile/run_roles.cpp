#include "ortprof/profile/run_roles.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/phases.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/profile/weights.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// Runs compare only if they do about as much work. A decoder's grows a little with each run.
struct SizedRun {
  uint32_t number;
  double duration_us;
  size_t calls = 0;
  double elements = 0;

  SizedRun(const Profile& profile, uint32_t run) : number(run), duration_us(profile.runs[run].duration_us) {
    for (const Call& call : calls_of(profile, run)) {
      ++calls;
      elements += element_count(profile.shapes[call.shapes]);
    }
  }

  bool is_like(const SizedRun& other) const {
    return calls == other.calls && std::abs(elements - other.elements) <= 0.1 * elements;
  }
};

bool is_cold(const SizedRun& run, const std::vector<SizedRun>& references) {
  std::vector<double> later_us;
  for (const SizedRun& other : references) {
    if (other.number > run.number && run.is_like(other)) later_us.push_back(other.duration_us);
  }
  if (later_us.empty()) return false;
  constexpr double kLeastExcessUs = 50;  // runs of tiny models scatter by that much
  const double usual_us = quantile(later_us, 0.5);
  // The spread comes from below the median, since the next runs may be cold too.
  const double spread_us = usual_us - quantile(later_us, 0.1);
  return run.duration_us > std::max(kColdFactor * usual_us, usual_us + 3 * spread_us) + kLeastExcessUs;
}

}  // namespace

void classify_runs(Profile& profile) {
  const size_t count = profile.runs.size();
  if (count < 2) return;
  find_phases(profile);
  constexpr size_t kMostReferences = 64;
  const size_t sampled = std::min(count - 1, kMostReferences);
  std::vector<SizedRun> references;
  for (size_t at = 1; at <= sampled; ++at)
    references.emplace_back(profile, static_cast<uint32_t>(at * (count - 1) / sampled));
  // A prompt is work of its own kind, so it counts, cold or not.
  if (profile.runs.front().phase != Phase::kPrefill) profile.runs.front().role = RunRole::kWarmup;
  const size_t most = std::max<size_t>(count / 2, 2);
  for (uint32_t run = 1; run < most; ++run) {
    if (profile.runs[run].phase == Phase::kPrefill) continue;
    if (!is_cold({profile, run}, references)) break;
    profile.runs[run].role = RunRole::kWarmup;
  }
}

void select_runs(Profile& profile, const RunSelection& selection) {
  if (!selection.warmup && !selection.range) return;
  if (profile.latency_instrument() == Instrument::kNone && !profile.is_recorded())
    fail("{} is a measurement, whose runs were chosen when it was made. Leave out --warmup and --run.",
         profile.name());
  std::vector<int64_t> counts(profile.sources.size());
  const auto is_timed = [timed = profile.latency_instrument()](const Run& run) {
    return run.instrument == timed;
  };
  for (const Run& run : profile.runs) counts[run.source] += is_timed(run) ? 1 : 0;
  std::vector<int64_t> seen(counts.size());
  const RunRange range = selection.range.value_or(RunRange());
  for (Run& run : profile.runs) {
    if (!is_timed(run)) continue;
    const int64_t number = seen[run.source]++;
    const auto from_start = [&](int64_t position) {
      return position < 0 ? position + counts[run.source] : position;
    };
    const bool picked = number >= from_start(range.first) && (!range.end || number < from_start(*range.end));
    // A run asked for by number counts, unless --warmup says otherwise.
    const bool warm = selection.warmup ? number < *selection.warmup : run.role == RunRole::kWarmup && !picked;
    run.role = warm ? RunRole::kWarmup : picked ? RunRole::kCounted : RunRole::kSkipped;
  }
  weigh_runs(profile);
  if (std::ranges::any_of(profile.runs,
                          [&](const Run& run) { return is_timed(run) && run.role == RunRole::kCounted; }))
    return;
  const auto most = counts.empty() ? 0 : static_cast<size_t>(std::ranges::max(counts));
  fail("no run is left to count: there {} {}, numbered from 0. {}", most == 1 ? "is" : "are",
       count_of(most, "complete run"), selection.range ? "Change --run." : "Lower --warmup.");
}

void join_sources(Profile& profile) {
  profile.sources.resize(1);
  profile.sessions.resize(1);
  for (Node& node : profile.nodes) node.session = 0;
  for (double now_us = 0; Run& run : profile.runs) {
    run.source = 0;
    run.start_us = now_us;
    now_us += run.duration_us;
  }
  classify_runs(profile);
}

bool warm_up_until(Profile& profile, double time_us) {
  if (profile.runs.back().start_us < time_us) return false;
  for (Run& run : profile.runs) {
    if (run.start_us < time_us) run.role = RunRole::kWarmup;
  }
  return true;
}

}  // namespace ortprof
