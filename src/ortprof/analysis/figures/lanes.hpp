#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// A span in whole nanoseconds, so that sums and comparisons are exact.
struct Slice {
  const Span* span;
  int64_t start_ns;
  int64_t end_ns;
  uint32_t depth;
};

/// One thread, or device work that does not overlap. Its slices come by start, and nest strictly.
struct Lane {
  std::string name;
  std::vector<Slice> slices;
};

int64_t nanoseconds(double us);

/// Threads first, then the device.
std::vector<Lane> lay_out(const Timeline& timeline);

/// For each of a program's threads, its activities by start. Runs that overlap, as asynchronous ones do, get
/// more.
std::vector<std::vector<const Activity*>> lay_out(const Program& program);
/// "det", or "starting det".
std::string name_of(const Profile& profile, const Activity& activity);

/// The kept run whose length is nearest the median of the counted runs. Null if none was kept.
const Timeline* typical_timeline(const Profile& profile);

}  // namespace ortprof
