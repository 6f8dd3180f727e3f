#include "ortprof/program/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/measure/measure.hpp"
#include "ortprof/profile/phases.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/slice.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// `profile` holds the runs that timed the nodes, if any. `matches` is empty if there are none.
void add_recorded_runs(const LoggedSession& logged, std::span<const SampleMatch> matches, Profile& profile) {
  Source& source = profile.sources.front() = {.name = logged.session.name,
                                              .probe_cost_us = profile.sources.front().probe_cost_us,
                                              .tally = logged.tally};
  if (logged.tally.start_us > 0)
    source.startup.init_us = logged.tally.start_us / static_cast<double>(logged.tally.creations);
  if (!logged.first_runs.empty())
    source.startup.first_run_us = static_cast<double>(logged.first_runs.front().duration_ns) / 1e3;
  for (size_t at = 0; const recording::RunRecord& run : logged.runs) {
    const SampleMatch match = matches.empty() ? SampleMatch{kNone} : matches[at++];
    profile.runs.push_back(
        {.start_us = static_cast<double>(run.start_ns - logged.first_creations.front().start_ns) / 1e3,
         .duration_us = static_cast<double>(run.duration_ns) / 1e3,
         .instrument = Instrument::kNone,
         .sample = match.sample,
         .weight = static_cast<float>(logged.weight_of_run()),
         .work = match.work});
  }
  if (!matches.empty()) find_recorded_phases(profile);
}

/// The session as the program had it, with what timing its nodes showed.
void describe_session(const LoggedSession& logged, Profile& profile) {
  Session& seen = profile.sessions.front();
  const Session& own = logged.session;
  if (seen.model.empty())
    std::tie(seen.model_hash, seen.machine, seen.threads) =
        std::tie(own.model_hash, own.machine, seen.pool_threads);
  std::tie(seen.name, seen.model, seen.settings, seen.runtime, seen.created_at, seen.unavailable_providers,
           seen.shares_pool) = std::tie(own.name, own.model, own.settings, own.runtime, own.created_at,
                                        own.unavailable_providers, own.shares_pool);
  std::erase_if(seen.runtime.providers, [&](const std::string& provider) {
    return !profile.nodes.empty() && std::ranges::count(profile.nodes, provider, &Node::provider) == 0;
  });
  for (InputSummary& input : seen.inputs) input.values = "sampled from the program";
}

std::vector<double> median_of_each_sample(const Profile& replayed) {
  std::vector<std::vector<double>> times_us(replayed.samples.size());
  for (const Run& run : replayed.runs) {
    if (run.instrument == Instrument::kNone && run.role == RunRole::kCounted)
      times_us[run.sample].push_back(run.duration_us);
  }
  std::vector<double> medians_us;
  for (std::vector<double>& own : times_us) medians_us.push_back(median(std::move(own)));
  return medians_us;
}

Profile from_replay(const LoggedSession& logged, const RunOptions& options) {
  constexpr double kPassSeconds = 0.5, kTimedSeconds = 0.25;
  Subject subject =
      Subject::of_workload(
          {.timeout_seconds = options.timeout_seconds, .method = options.method, .verbose = options.verbose},
          {{logged.kept}}, kPassSeconds)
          .parts()
          .front();
  std::vector<KeptSample> samples = subject.kept->samples;
  double pass_seconds = 0;
  for (const KeptSample& sample : samples) pass_seconds += static_cast<double>(sample.run.duration_ns) / 1e9;
  const auto count = static_cast<uint32_t>(samples.size());
  const bool is_long = pass_seconds > kPassSeconds;
  subject.options.runs =
      count * static_cast<uint32_t>(std::clamp(kTimedSeconds / pass_seconds, is_long ? 1.0 : 3.0, 200.0));
  subject.options.warmup = count * (is_long ? 1 : 2);

  const Profile replayed = measure(subject).profile;
  const auto failure = std::ranges::find(replayed.notes, NoteCode::kNoNodeTimes, &Note::code);
  if (failure != replayed.notes.end()) throw Error(failure->message);
  // The replay's files are private, and gone by the time that anything is written.
  Profile profile = keep_runs(replayed, [](const Run& run) { return run.instrument != Instrument::kNone; });
  std::erase_if(profile.notes, [](const Note& note) {
    return note.code != NoteCode::kProbesUnavailable && note.code != NoteCode::kHostTimesOnly;
  });
  const std::vector<double> medians_us = median_of_each_sample(replayed);
  std::vector<KeptSample> timed;
  for (Sample& sample : profile.samples) {
    const auto at = static_cast<size_t>(std::ranges::find(replayed.samples, sample.name, &Sample::name) -
                                        replayed.samples.begin());
    recording::RunRecord& run = timed.emplace_back(samples.at(at)).run;
    std::tie(sample.recorded_us, sample.replayed_us) =
        std::pair(static_cast<double>(run.duration_ns) / 1e3, medians_us[at]);
    // The first run was cold, so runs of other shapes would seem too small beside it.
    if (run.start_ns == logged.first_runs.front().start_ns)
      run.duration_ns = std::min<int64_t>(run.duration_ns, std::llround(1e3 * medians_us[at]));
  }
  describe_session(logged, profile);
  add_recorded_runs(logged, match_samples(logged, timed), profile);
  return profile;
}

/// Each of the trace's warm runs serves as a sample for the recorded runs of about its length.
Profile from_trace(const LoggedSession& logged) {
  Profile profile = read_recording(logged.trace, {}, "its trace").profile;
  profile.files_read.clear();
  std::erase_if(profile.notes, [](const Note& note) { return note.code == NoteCode::kColdRun; });
  std::vector<double> lengths_us;
  for (Run& run : profile.runs) {
    run.phase = Phase::kNone;
    if (!run.counts_nodes()) continue;
    run.sample = static_cast<uint32_t>(profile.samples.size());
    profile.samples.push_back({fmt::format("{} {}", logged.session.name, run.sample)});
    lengths_us.push_back(run.duration_us);
  }
  std::vector<SampleMatch> matches;
  for (const recording::RunRecord& run : logged.runs) {
    const auto nearest = std::ranges::min_element(
        lengths_us, {}, [&](double us) { return std::abs(us - static_cast<double>(run.duration_ns) / 1e3); });
    matches.push_back({static_cast<uint32_t>(nearest - lengths_us.begin())});
  }
  describe_session(logged, profile);
  add_recorded_runs(logged, matches, profile);
  const bool is_on_device = !logged.session.settings.providers.empty();
  profile.notes.push_back(
      {NoteCode::kProfiledInProgram,
       fmt::format("ONNX Runtime's profiler timed the nodes in the program's first runs{}{}. It slows those "
                   "runs, and small nodes most.",
                   is_on_device || !logged.obstacle.empty() ? ", since " : "",
                   is_on_device ? "probes time only the CPU provider" : logged.obstacle)});
  return profile;
}

}  // namespace

Profile profile_without_nodes(const LoggedSession& logged) {
  Profile profile{.sessions = {logged.session}, .sources = {{}}};
  add_recorded_runs(logged, {}, profile);
  return profile;
}

Profile profile_with_nodes(const LoggedSession& logged, const RunOptions& options) {
  std::error_code absent;
  const bool has_trace = !logged.trace.empty() && std::filesystem::file_size(logged.trace, absent) > 0;
  Profile profile;
  try {
    if (!has_trace && !logged.obstacle.empty()) fail("it cannot be replayed, as {}.", logged.obstacle);
    profile = has_trace ? from_trace(logged) : from_replay(logged, options);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    const std::string cause = contains(error.what(), "keeps its weights in")
                                  ? "its weights are gone."
                                  : without_quoted_inputs(error.what());
    profile = profile_without_nodes(logged);
    const bool could_trace = logged.trace.empty() && !logged.facts.contains("own_profiler");
    profile.notes.push_back(
        {NoteCode::kNoNodeTimes, fmt::format("its nodes were not timed: {}{}", cause,
                                             could_trace ? " --method ort times them in the program." : "")});
  }
  for (Note& note : profile.notes) note.message.insert(0, "In " + logged.session.name + ": ");
  return profile;
}

}  // namespace ortprof
