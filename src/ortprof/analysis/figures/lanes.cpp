#include "ortprof/analysis/figures/lanes.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

struct Track {
  std::vector<Slice> slices;
  std::vector<int64_t> open_ends;

  /// ORT truncates times, so a child can seem to end after its parent.
  void add(Slice slice) {
    for (; open_ends.size() > slice.depth; open_ends.pop_back())
      slice.start_ns = std::max(slice.start_ns, open_ends.back());
    const int64_t limit = open_ends.empty() ? INT64_MAX : open_ends.back();
    slice.start_ns = std::min(slice.start_ns, limit);
    slice.end_ns = std::clamp(slice.end_ns, slice.start_ns, limit);
    slice.depth = static_cast<uint32_t>(open_ends.size());
    open_ends.push_back(slice.end_ns);
    slices.push_back(slice);
  }
};

}  // namespace

int64_t nanoseconds(double us) { return us > 0 ? std::llround(std::min(us, 1e15) * 1e3) : 0; }

std::vector<Lane> lay_out(const Timeline& timeline) {
  std::vector<Slice> slices;
  slices.reserve(timeline.spans.size());
  for (const Span& span : timeline.spans) {
    slices.push_back({&span, nanoseconds(span.start_us), nanoseconds(span.start_us + span.duration_us),
                      span.kernel == kNone ? span.depth : 0});
  }
  std::ranges::stable_sort(slices, {},
                           [](const Slice& slice) { return std::pair(slice.start_ns, slice.depth); });

  std::map<uint32_t, Track> threads;
  std::vector<Track> device;
  for (const Slice& slice : slices) {
    if (slice.span->kernel == kNone) {
      threads[slice.span->lane].add(slice);
      continue;
    }
    // Kernels of several streams overlap, so each takes the first track that is free.
    const auto free = std::ranges::find_if(
        device, [&](const Track& track) { return track.open_ends.back() <= slice.start_ns; });
    (free != device.end() ? *free : device.emplace_back()).add(slice);
  }
  std::vector<Lane> lanes;
  lanes.reserve(threads.size() + device.size());
  for (auto& [number, track] : threads)
    lanes.push_back({"thread " + std::to_string(lanes.size() + 1), std::move(track.slices)});
  for (size_t number = 0; Track& track : device)
    lanes.push_back(
        {device.size() > 1 ? "device " + std::to_string(++number) : "device", std::move(track.slices)});
  return lanes;
}

std::vector<std::vector<const Activity*>> lay_out(const Program& program) {
  std::multimap<uint32_t, std::vector<const Activity*>> threads;
  for (const Activity& activity : program.timeline) {
    const auto [first, last] = threads.equal_range(activity.thread);
    const auto free = std::find_if(first, last, [&](const auto& lane) {
      return lane.second.back()->start_us + lane.second.back()->duration_us <= activity.start_us;
    });
    (free != last ? free : threads.insert({activity.thread, {}}))->second.push_back(&activity);
  }
  std::vector<std::vector<const Activity*>> lanes;
  for (auto& [thread, lane] : threads) lanes.push_back(std::move(lane));
  return lanes;
}

std::string name_of(const Profile& profile, const Activity& activity) {
  return (activity.is_start != 0 ? "starting " : "") + profile.sessions[activity.session].name;
}

const Timeline* typical_timeline(const Profile& profile) {
  if (profile.timelines.empty()) return nullptr;
  std::vector<double> durations;
  for (const Run& run : profile.runs) {
    if (run.counts_nodes()) durations.push_back(run.duration_us);
  }
  const double median_us = median(std::move(durations));
  return &*std::ranges::min_element(profile.timelines, {}, [&](const Timeline& timeline) {
    const Run& run = profile.runs[timeline.run];
    return std::pair(run.role != RunRole::kCounted, std::abs(run.duration_us - median_us));
  });
}

}  // namespace ortprof
