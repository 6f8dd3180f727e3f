#include "ortprof/analysis/diff/samples.hpp"

#include <algorithm>
#include <utility>

#include "ortprof/analysis/report.hpp"

namespace ortprof {
namespace {

constexpr size_t kEnoughProcesses = 5;

size_t block_of(size_t run, size_t runs) {
  return run * std::min(runs, std::clamp<size_t>(runs / 4, 5, 10)) / runs;
}

std::vector<double> plain_latencies(const Profile& profile, bool by_process) {
  std::vector<double> samples;
  if (by_process) {
    for (const Source& source : profile.sources) samples.push_back(source.typical_latency_us.value_or(0));
    return samples;
  }
  const std::vector<double> latencies = counted_latencies(profile);
  std::vector<double> block;
  for (size_t run = 0; run < latencies.size(); ++run) {
    block.push_back(latencies[run]);
    if (block_of(run + 1, latencies.size()) != block_of(run, latencies.size()))
      samples.push_back(median(std::exchange(block, {})));
  }
  return samples;
}

}  // namespace

Samples take_samples(const Profile& profile, bool profiled) {
  Samples samples{.are_processes = profile.sources.size() >= kEnoughProcesses ||
                                   (profile.measurement && profile.measurement->pairing != 0)};
  const auto counted = static_cast<size_t>(std::ranges::count(profile.runs, RunRole::kCounted, &Run::role));
  size_t seen = 0;
  for (const Source& source : profile.sources) {
    const size_t of_process = samples.runs_in_sample.size();
    for (uint32_t left = source.runs; left > 0; --left) {
      const Run& run = profile.runs[samples.sample_of_run.size()];
      uint32_t& sample = samples.sample_of_run.emplace_back(kNone);
      if (run.role != RunRole::kCounted) continue;
      sample = static_cast<uint32_t>(samples.are_processes ? of_process : block_of(seen++, counted));
      samples.runs_in_sample.resize(sample + 1);
      samples.latency_us.resize(sample + 1);
      ++samples.runs_in_sample[sample];
      samples.latency_us[sample] += run.duration_us;
    }
  }
  std::ranges::transform(samples.latency_us, samples.runs_in_sample, samples.latency_us.begin(),
                         std::divides());
  if (!profiled) samples.latency_us = plain_latencies(profile, samples.are_processes);
  return samples;
}

bool were_paired(const Profile& a, const Profile& b) {
  return a.measurement && b.measurement && a.measurement->pairing != 0 &&
         a.measurement->pairing == b.measurement->pairing && a.sources.size() == b.sources.size();
}

}  // namespace ortprof
