#include "ortprof/profile/cold_runs.hpp"

#include <algorithm>
#include <cmath>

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
    for (const Call& call : std::ranges::equal_range(profile.calls, run, {}, &Call::run)) {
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

void set_cold_runs_apart(Profile& profile) {
  const size_t count = profile.runs.size();
  if (count < 2) return;
  constexpr size_t kMostReferences = 64;
  const size_t sampled = std::min(count - 1, kMostReferences);
  std::vector<SizedRun> references;
  for (size_t at = 1; at <= sampled; ++at)
    references.emplace_back(profile, static_cast<uint32_t>(at * (count - 1) / sampled));
  profile.runs.front().role = RunRole::kWarmup;
  const size_t most = std::max<size_t>(count / 2, 2);
  for (uint32_t run = 1; run < most && is_cold({profile, run}, references); ++run)
    profile.runs[run].role = RunRole::kWarmup;
}

}  // namespace ortprof
