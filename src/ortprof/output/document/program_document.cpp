#include <fmt/format.h>

#include "ortprof/analysis/grouping.hpp"
#include "ortprof/base/process.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {

Facts describe_program(const Report& report) {
  const Program& program = report.profile->program.value();
  const ProgramRun& run = program.typical_run();
  Facts facts{
      {"Program",
       fmt::format(
           "{}, {} at the peak{}{}", format_time(run.wall_us),
           format_bytes(static_cast<double>(peak_bytes(report))),
           std::ranges::any_of(
               report.profile->sources,
               [](const Source& source) { return source.tally && source.tally->processes > 1; })
               ? " of its largest process"
               : "",
           run.exit_status != 0 ? ", ended with " + Ending{run.signal, run.exit_status}.describe() : ""),
       Tone::kStrong}};
  if (program.runs.size() > 1)
    facts.push_back({"", "the median of " + count_of(program.runs.size(), "run"), Tone::kQuiet});
  if (!report.profile->overrides.empty())
    facts.push_back({"With", join_for_shell(report.profile->overrides)});
  return facts;
}

Table program_table(const Report& report) {
  const Program& program = report.profile->program.value();
  Table table{{{"Time"},
               {"Share"},
               {"Runs"},
               {"Median"},
               {"p90", false, 5},
               {"Shapes", false, 2},
               {"Created", false, 1},
               {"Start", false, 4},
               {"Session", true}}};
  ProgramRun all;
  for (const ProgramRun& run : program.runs)
    all = {0, 0, all.wall_us + run.wall_us, all.runs_us + run.runs_us, all.start_us + run.start_us};
  const auto add = [&](double us, std::vector<std::string> cells, Tone tone, double wall_us) {
    cells.insert(cells.begin(), {format_time(us), format_share(wall_us / all.wall_us)});
    cells.insert(cells.end() - 1, table.columns.size() - cells.size(), "");
    table.lines.push_back({std::move(cells), wall_us / all.wall_us, tone});
  };
  const auto count = [](size_t number) { return format_count(static_cast<double>(number)); };
  double sessions_us = 0;
  for (const RunGroup& session : report.sessions) {
    const auto time = [&](double us) { return session.runs > 0 ? format_time(us) : ""; };
    add(session.total_us,
        {count(session.runs), time(session.latency_us.median), time(session.latency_us.p90),
         count(session.distinct_shapes), count(session.created), format_time(session.start_us), session.name},
        Tone::kPlain, session.share * all.runs_us);
    sessions_us += session.total_us;
  }
  add(all.start_us, {std::string(kStartsName)}, Tone::kQuiet, all.start_us);
  add(all.outside_us(), {std::string(kOutsideOrtName)}, Tone::kQuiet, all.outside_us());
  if (sessions_us > 1.01 * all.runs_us)
    table.caption = fmt::format("Runs overlapped. The sessions' shares split the {} in which any ran.",
                                format_time(all.runs_us));
  return table;
}

}  // namespace ortprof
