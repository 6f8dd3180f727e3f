#include "ortprof/profile/weights.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// Shares each sample's weight out among its counted runs with, or without, an instrument.
void share_out(Profile& profile, std::vector<double> weights, bool with_instrument, bool keeps_number) {
  const auto takes_part = [&](const Run& run) {
    return run.role == RunRole::kCounted && run.sample != kNone &&
           (run.instrument != Instrument::kNone) == with_instrument;
  };
  std::vector<double> counts(weights.size());
  for (const Run& run : profile.runs) {
    if (takes_part(run)) ++counts[run.sample];
  }
  double total = 0;
  for (size_t sample = 0; sample < weights.size(); ++sample)
    total += counts[sample] > 0 ? weights[sample] : 0;
  const double scale = keeps_number && total > 0 ? std::reduce(counts.begin(), counts.end()) / total : 1;
  for (Run& run : profile.runs) {
    if (takes_part(run)) run.weight = static_cast<float>(scale * weights[run.sample] / counts[run.sample]);
  }
}

}  // namespace

void weigh_runs(Profile& profile) {
  std::vector<double> weights(profile.samples.size());
  if (profile.is_recorded()) {
    std::vector<double> work(weights.size());
    for (const Run& run : profile.runs) {
      if (run.instrument != Instrument::kNone || run.role != RunRole::kCounted || run.sample == kNone)
        continue;
      weights[run.sample] += run.weight;
      work[run.sample] += double{run.weight} * run.work;
    }
    for (Run& run : profile.runs) {
      if (run.instrument != Instrument::kNone && run.sample != kNone && weights[run.sample] > 0)
        run.work = static_cast<float>(work[run.sample] / weights[run.sample]);
    }
    return share_out(profile, weights, true, false);
  }
  std::ranges::transform(profile.samples, weights.begin(), &Sample::weight);
  if (std::ranges::count(weights, 1) == std::ssize(weights)) return;
  for (const bool with_instrument : {false, true}) share_out(profile, weights, with_instrument, true);
}

std::optional<double> slowdown_by_sample(const Profile& profile) {
  std::map<uint32_t, std::array<std::vector<double>, 2>> by_sample;
  for (const Run& run : profile.runs) {
    if (run.role == RunRole::kCounted)
      by_sample[run.sample][run.counts_nodes() ? 1 : 0].push_back(run.duration_us);
  }
  std::vector<double> ratios;
  for (const auto& [sample, times] : by_sample) {
    if (!times[0].empty() && !times[1].empty()) ratios.push_back(median(times[1]) / median(times[0]));
  }
  return ratios.empty() ? std::nullopt : std::optional(median(ratios));
}

bool has_weights(const Profile& profile) {
  return std::ranges::any_of(profile.runs, [](const Run& run) { return run.weight != 1; });
}

}  // namespace ortprof
