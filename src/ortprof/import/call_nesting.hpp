#pragma once

#include <vector>

#include "ortprof/import/device_links.hpp"
#include "ortprof/import/dictionary.hpp"
#include "ortprof/import/run_index.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

struct Nesting {
  uint32_t unfinished_runs = 0;
  std::vector<uint32_t> node_of_label;  ///< one of the nodes with that label, or kNone
};

/// Finds each call's run, parent and self time, and each run's time outside nodes. Empties `events`,
/// which are in ORT's order, into `profile`'s nodes, shapes, calls and prepared timelines. The calls
/// keep the order of the events.
Nesting nest_calls(Events& events, Dictionary& dictionary, RunIndex& runs, DeviceLinks& devices,
                   bool file_is_cut, Profile& profile);

}  // namespace ortprof
