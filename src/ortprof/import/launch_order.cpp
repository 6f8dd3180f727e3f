#include "ortprof/import/launch_order.hpp"

#include <algorithm>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

std::vector<uint32_t> match_in_order(std::span<const uint32_t> kernels, std::span<const uint32_t> calls) {
  HashMap<uint32_t, std::vector<uint32_t>> calls_of_op;
  for (const uint32_t op : kernels) calls_of_op[op];
  for (uint32_t at = 0; at < calls.size(); ++at) calls_of_op[calls[at]].push_back(at);
  std::vector<uint32_t> matches;
  uint32_t next_call = 0;
  // A call may launch several kernels, or none. So each streak of one operator's kernels is shared out among
  // that operator's calls up to the first one that could have launched the next streak.
  for (auto streak = kernels.begin(); streak != kernels.end();) {
    const auto end = std::find_if(streak, kernels.end(), [&](uint32_t op) { return op != *streak; });
    const std::vector<uint32_t>& own = calls_of_op.at(*streak);
    const auto first = std::ranges::lower_bound(own, next_call);
    auto last = own.end();
    if (end != kernels.end() && first != own.end()) {
      const std::vector<uint32_t>& of_next = calls_of_op.at(*end);
      if (const auto bound = std::ranges::upper_bound(of_next, *first); bound != of_next.end())
        last = std::lower_bound(first, own.end(), *bound);
    }
    const ptrdiff_t launchers = std::min(last - first, end - streak);
    for (ptrdiff_t at = 0; at < end - streak; ++at)
      matches.push_back(launchers > 0 ? first[at * launchers / (end - streak)]
                        : own.empty() ? kNone
                                      : own.back());
    if (launchers > 0) next_call = matches.back() + 1;
    streak = end;
  }
  return matches;
}

}  // namespace ortprof
