#include "ortprof/analysis/diff/replicates.hpp"

#include <algorithm>
#include <utility>

#include "ortprof/analysis/report.hpp"

namespace ortprof {
namespace {

constexpr size_t kEnoughProcesses = 5;

size_t block_of(size_t run, size_t runs) {
  return run * std::min(runs, std::clamp<size_t>(runs / 4, 5, 10)) / runs;
}

std::vector<double> medians_of_blocks(const std::vector<double>& latencies) {
  std::vector<double> samples;
  std::vector<double> block;
  for (size_t run = 0; run < latencies.size(); ++run) {
    block.push_back(latencies[run]);
    if (block_of(run + 1, latencies.size()) != block_of(run, latencies.size()))
      samples.push_back(median(std::exchange(block, {})));
  }
  return samples;
}

std::vector<double> plain_latencies(const Profile& profile, bool by_process) {
  if (!by_process) return medians_of_blocks(counted_latencies(profile));
  std::vector<double> samples;
  for (const Source& source : profile.sources) samples.push_back(source.typical_latency_us.value_or(0));
  return samples;
}

}  // namespace

Samples take_samples(const Profile& profile, bool profiled) {
  Samples samples{.are_processes = profile.sources.size() >= kEnoughProcesses ||
                                   (profile.measurement && profile.measurement->pairing != 0)};
  const auto counted = static_cast<size_t>(std::ranges::count(profile.runs, RunRole::kCounted, &Run::role));
  // Each row has a figure for each sample, so thousands of files share a bounded number.
  constexpr size_t kMostForRows = 256;
  const size_t files_in_sample = (profile.sources.size() + kMostForRows - 1) / kMostForRows;
  std::vector<double> all_us;
  for (const Source& source : profile.sources) {
    const size_t of_process = samples.latency_us.size() / files_in_sample;
    std::vector<double> own_us;
    for (uint32_t left = source.runs; left > 0; --left) {
      const Run& run = profile.runs[samples.sample_of_run.size()];
      uint32_t& sample = samples.sample_of_run.emplace_back(kNone);
      if (run.role != RunRole::kCounted) continue;
      sample = static_cast<uint32_t>(samples.are_processes ? of_process : block_of(all_us.size(), counted));
      samples.runs_in_sample.resize(sample + 1);
      ++samples.runs_in_sample[sample];
      (samples.are_processes ? own_us : all_us).push_back(run.duration_us);
    }
    if (!own_us.empty()) samples.latency_us.push_back(median(std::move(own_us)));
  }
  if (!samples.are_processes) samples.latency_us = medians_of_blocks(all_us);
  if (!profiled) samples.latency_us = plain_latencies(profile, samples.are_processes);
  return samples;
}

bool were_paired(const Profile& a, const Profile& b) {
  return a.measurement && b.measurement && a.measurement->pairing != 0 &&
         a.measurement->pairing == b.measurement->pairing && a.sources.size() == b.sources.size();
}

}  // namespace ortprof
