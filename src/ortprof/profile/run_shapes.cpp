#include "ortprof/profile/run_shapes.hpp"

#include <algorithm>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

/// For each run, the sum of `of_shapes` over its calls.
template <typename Number>
std::vector<Number> sum_by_run(const Profile& profile, const std::vector<Number>& of_shapes) {
  std::vector<Number> sums(profile.runs.size());
  for (auto call = profile.calls.begin(); call != profile.calls.end();) {
    const uint32_t run = call->run;
    Number sum = 0;
    for (; call != profile.calls.end() && call->run == run; ++call) sum += of_shapes[call->shapes];
    sums[run] = sum;
  }
  return sums;
}

}  // namespace

std::vector<uint64_t> shape_signatures(const Profile& profile) {
  std::vector<uint64_t> hashes(profile.shapes.size());
  for (uint64_t id = 0; id < hashes.size(); ++id)
    hashes[id] = ankerl::unordered_dense::hash<uint64_t>()(id + 1);
  return sum_by_run(profile, hashes);
}

std::span<const Call> calls_of(const Profile& profile, uint32_t run) {
  return std::ranges::equal_range(profile.calls, run, {}, &Call::run);
}

std::vector<double> run_sizes(const Profile& profile) {
  std::vector<double> elements;
  for (const Shapes& shapes : profile.shapes) elements.push_back(element_count(shapes));
  std::vector<double> sizes = sum_by_run(profile, elements);
  for (size_t at = 0; at < sizes.size(); ++at) {
    const Run& run = profile.runs[at];
    if (run.instrument == Instrument::kNone && run.sample != kNone)
      sizes[at] = element_count(profile.samples[run.sample]);
  }
  return sizes;
}

}  // namespace ortprof
