#include <algorithm>
#include <ranges>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

std::string count_text(size_t count) { return count > 0 ? format_count(static_cast<double>(count)) : ""; }

std::string describe_shapes(const Sample& sample) {
  std::vector<std::string> shapes;
  for (const Dims& dims : sample.shapes) {
    if (std::ranges::count(shapes, to_string(dims)) == 0) shapes.push_back(to_string(dims));
  }
  return list_of(shapes, 3);
}

}  // namespace

Table parts_table(const Report& report) {
  Table table{{{"Total"},
               {"Share"},
               {"Runs"},
               {"Median"},
               {"p90", false, 3},
               {"Shapes", false, 2},
               {report.sessions.size() > 1 ? "Session" : "Phase", true}}};
  double all_us = 0;
  for (const Report& part : report.parts) all_us += part.sessions.front().total_us;
  for (const Report& part : report.parts) {
    const RunGroup& runs = part.sessions.front();
    const double share = all_us > 0 ? runs.total_us / all_us : 0;
    table.lines.push_back({{format_time(runs.total_us), format_share(share), count_text(runs.runs),
                            format_time(runs.latency_us.median), format_time(runs.latency_us.p90),
                            count_text(runs.distinct_shapes), part.part_name},
                           share});
  }
  return table;
}

Table samples_table(const Report& report, const View& view) {
  Table table{{{"Median"}, {"Share", false, 2}, {"Runs", false, 3}, {"Sample", true}, {"Shapes", true, 1}}};
  const double slowest_us =
      std::ranges::max(report.samples | std::views::transform(
                                            [](const RunGroup& sample) { return sample.latency_us.median; }));
  for (const RunGroup& sample : report.samples) {
    if (!view.has_room_after(table.lines.size()) || !view.matches(sample.name)) continue;
    table.lines.push_back(
        {{format_time(sample.latency_us.median), format_share(sample.share), count_text(sample.runs),
          sample.name, describe_shapes(report.profile->samples[sample.index])},
         slowest_us > 0 ? sample.latency_us.median / slowest_us : 0});
  }
  if (const size_t hidden = report.samples.size() - table.lines.size(); hidden > 0)
    table.lines.push_back({{"", "", "", rest_name(hidden), ""}, {}, Tone::kQuiet});
  return table;
}

}  // namespace ortprof
