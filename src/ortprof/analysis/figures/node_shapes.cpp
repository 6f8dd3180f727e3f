#include "ortprof/analysis/figures/node_shapes.hpp"

#include <algorithm>

namespace ortprof {

std::vector<std::vector<ShapeUse>> shapes_by_node(const Report& report, size_t most) {
  const Profile& profile = *report.profile;
  std::vector<std::vector<ShapeUse>> by_node(profile.nodes.size());
  for (const Call& call : profile.calls) {
    if (!profile.runs[call.run].counts_nodes()) continue;
    std::vector<ShapeUse>& uses = by_node[call.node];
    auto use = std::ranges::find_if(
        uses, [&](const ShapeUse& known) { return known.shapes == call.shapes || known.shapes == kNone; });
    if (use == uses.end()) use = uses.insert(use, {uses.size() < most ? call.shapes : kNone});
    ++use->calls_per_run;
    use->self_us += call.self_us;
  }
  for (std::vector<ShapeUse>& uses : by_node) {
    for (ShapeUse& use : uses) {
      use.calls_per_run /= report.grouping.totals.runs;
      use.self_us /= report.grouping.totals.runs;
    }
  }
  return by_node;
}

}  // namespace ortprof
