#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/analysis/finding.hpp"
#include "ortprof/analysis/generation.hpp"
#include "ortprof/analysis/live_memory.hpp"
#include "ortprof/analysis/rows.hpp"
#include "ortprof/analysis/view.hpp"
#include "ortprof/stats/figures.hpp"

namespace ortprof {

struct RunCounts {
  size_t complete = 0;  ///< with the warm-up
  size_t warmup = 0;
  size_t counted = 0;
  size_t incomplete = 0;
};

struct ProviderUse {
  std::string provider;
  uint32_t nodes = 0;
  double share = 0;
};

/// How much of the nodes' time went to those that never handed work to the intra-op pool.
struct PoolUsage {
  int threads = 0;
  double idle_share = 0;
  std::vector<uint32_t> idle_nodes;  ///< the hot ones, costliest first
};

/// The counted runs of one session, phase or sample.
struct RunGroup {
  std::string name;
  uint32_t index = 0;  ///< of the session or sample
  Summary latency_us;
  double total_us = 0;
  double share = 0;            ///< of the time of all counted runs
  size_t runs = 0;             ///< of which a recording may list only a part
  size_t created = 0;          ///< of a session: how often,
  double start_us = 0;         ///< what that took in all,
  size_t distinct_shapes = 0;  ///< and how many sets of shapes it ran on
  double recorded_us = 0;      ///< of a session that was replayed: a run of its samples in the program,
  double replayed_us = 0;      ///< and in the replay
  double elements = 0;         ///< of a sample's inputs

  std::optional<double> replay_ratio() const {
    return recorded_us > 0 ? std::optional(replayed_us / recorded_us) : std::nullopt;
  }
};

/// Every figure that any output shows of one profile.
struct Report {
  std::shared_ptr<const Profile> profile;
  View view;

  RunCounts runs;
  Summary latency_us;  ///< of a measurement: with no profiler
  std::optional<double> runs_per_second;
  std::optional<double> busy_cores;  ///< CPU time over wall time
  Startup startup;
  Instrument node_instrument = Instrument::kOrt;
  Usage usage;  ///< this and the next three, of a measurement
  ProcessMemory memory;
  std::optional<double> slowdown;
  std::optional<double> probe_cost_us;

  std::optional<GenerationFigures> generation;
  std::optional<LiveMemory> live;
  std::vector<RunGroup> sessions;
  std::vector<RunGroup> phases;   ///< empty if no run has one
  std::vector<RunGroup> samples;  ///< those that ran, the slowest first; empty unless there are several
  /// Where the runs are of a program, or of several sessions or phases, a report of each. The latency and the
  /// totals of the whole then mix unlike runs.
  std::vector<Report> parts;
  std::string part_name;

  SlowCalls slow;
  std::vector<SlowNode> slow_nodes;
  Grouping grouping;
  std::vector<Row> node_rows;  ///< costliest first, without medians
  Totals node_totals;          ///< those of `node_rows`, which always leave out slow calls
  std::vector<ProviderUse> providers;
  std::optional<PoolUsage> pool;
  std::optional<double> mapped_share;  ///< of the nodes' time that is placed in the user's model

  std::vector<Note> notes;
  std::vector<Finding> findings;

  std::vector<Finding> ruled_out;  ///< whose remedies were measured, and did not help
  std::vector<RemedyTrial> trials;

  /// The session that ortprof ran, if that is all that the profile holds. Of a generation, that which reads
  /// the prompt.
  const Session* measured() const {
    return (profile->sessions.size() == 1 || profile->generation) &&
                   profile->latency_instrument() == Instrument::kNone
               ? profile->sessions.data()
               : nullptr;
  }
  std::vector<const Report*> parts_or_whole() const;
  /// That of `node_rows`.
  View node_view() const {
    return {.by = sessions.size() > 1 ? std::vector{Key::kSession, Key::kNode} : std::vector{Key::kNode}};
  }
  /// The title, or else the program's command, the model's path or the trace's, or "N traces".
  std::string subject() const;
};

Report make_report(std::shared_ptr<const Profile> profile, const View& view = {},
                   std::vector<RemedyTrial> trials = {});

/// Gives the findings their remedies' measurements, which can also confirm a suspicion.
void add_trials(Report& report, std::vector<RemedyTrial> trials);

/// The runs that give the latency, whatever their role.
std::vector<const Run*> timed_runs(const Profile& profile);

/// The counted runs' latencies, in order.
std::vector<double> counted_latencies(const Profile& profile);

}  // namespace ortprof
