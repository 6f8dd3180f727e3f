#include "ortprof/program/session_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>
#include <utility>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/files.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/measure/worker_process.hpp"
#include "ortprof/program/orders.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace fs = std::filesystem;
using namespace recording;
namespace {

/// A process that was killed may have taken a place and left it empty.
std::vector<RunRecord> filled(std::span<const RunRecord> places) {
  std::vector<RunRecord> records;
  std::ranges::copy_if(places, std::back_inserter(records),
                       [](const RunRecord& run) { return run.start_ns > 0 && run.duration_ns >= 0; });
  std::ranges::sort(records, {}, &RunRecord::start_ns);
  return records;
}

void read_runs(const SessionLog& log, LoggedSession& logged) {
  logged.first_creations = filled(log.first_creations);
  logged.first_runs = filled(log.first_runs);
  const std::vector<RunRecord> later = filled(log.later_runs);
  const int64_t later_count = log.runs - std::ssize(log.first_runs);
  // The first runs are all there, so they are thinned as much as the later ones were.
  const double step = later_count > std::ssize(log.later_runs)
                          ? static_cast<double>(later_count) / static_cast<double>(log.later_runs.size())
                          : 1;
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the same log gives the same report
  std::ranges::sample(logged.first_runs, std::back_inserter(logged.runs),
                      std::llround(static_cast<double>(logged.first_runs.size()) / step), random);
  std::ranges::copy(later, std::back_inserter(logged.runs));
  HashSet<uint64_t> shapes;
  for (const auto* runs : {&std::as_const(logged).first_runs, &later}) {
    for (const RunRecord& run : *runs) shapes.insert(run.shapes);
  }
  logged.tally = {static_cast<uint64_t>(log.runs),
                  static_cast<double>(log.run_ns) / 1e3,
                  static_cast<uint64_t>(log.creations),
                  static_cast<double>(log.creation_ns) / 1e3,
                  log.processes,
                  shapes.size()};
}

bool is_unchanged(const Path& model, const Facts& facts) {
  return stamp_of(model.c_str()) == value_of(facts, "stamp");
}

/// Empty if the program deleted or changed it.
Path find_model(const Path& folder, const Facts& facts) {
  if (facts.contains("copy")) return fs::exists(facts.at("copy")) ? facts.at("copy") : "";
  Path model = value_of(facts, "model");
  if (!facts.contains("stamp")) return {};
  if (is_unchanged(model, facts)) return model;
  if (!is_unchanged(folder / "model", facts)) return {};
  Path named = folder / "linked" / model.filename();
  fs::create_directory(named.parent_path());
  if (!fs::exists(named)) fs::create_hard_link(folder / "model", named);
  return named;
}

std::string obstacle_to_replay(const SessionLog& log, const LoggedSession& logged) {
  const Facts& facts = logged.facts;
  if (facts.contains("overflow"))
    return fmt::format("the program had more than {} kinds of session", kMostSessions);
  if (facts.contains("in_memory")) return "it has operators or weights that only the program holds";
  if (facts.contains("not_tensors")) return "its inputs are not all tensors";
  if (!facts.contains("library")) return "its onnxruntime package holds no libonnxruntime.so";
  if (logged.kept.model.empty()) return "its model is gone, or has changed";
  if (!logged.kept.samples.empty()) return "";
  return log.obstacle == Obstacle::kOnDevice     ? "its inputs are on a device"
         : log.obstacle == Obstacle::kNotTensors ? "its inputs are not all tensors of common types"
         : log.obstacle == Obstacle::kTooLarge   ? "there was no room for its inputs"
                                                 : "none of its inputs were kept";
}

/// A live session does not tell which dimensions were overridden, but its inputs show their sizes.
void add_fixed_dims(const Path& model, const Facts& sizes, SessionSettings& settings) {
  if (sizes.empty()) return;
  for (const auto& [axis, name] : WorkerProcess({}).free_dims(model)) {
    if (const std::optional<int64_t> size = parse_number<int64_t>(value_of(sizes, axis)))
      settings.fixed_dims[name] = *size;
  }
}

LoggedSession read_session(const Path& folder, const SessionLog& log) {
  LoggedSession logged{decode(MappedFile(folder / "facts").bytes())};
  const Session& session = logged.session = session_from(logged.facts);
  read_runs(log, logged);
  const Path model = find_model(folder, logged.facts);
  if (!model.empty()) add_fixed_dims(model, below(logged.facts, "size:"), logged.session.settings);
  KeptSession& kept = logged.kept = {.model = model,
                                     .original_model = session.model,
                                     .model_hash = session.model_hash,
                                     .runtime = session.runtime.path,
                                     .created_at = session.created_at,
                                     .settings = session.settings};
  // A replay must write none of the program's files.
  std::erase_if(kept.settings.config, [](const auto& entry) {
    return entry.first.starts_with("session.optimized_model") || entry.first.starts_with("ep.context_") ||
           entry.first.ends_with("_to_file") || entry.first == "session.enable_profiling";
  });
  for (const SampleRecord& sample :
       std::span(log.samples).first(std::min<size_t>(log.sample_count, log.samples.size()))) {
    const Path own = folder / std::to_string(sample.folder);
    if (!fs::exists(own)) continue;
    kept.samples.push_back({own, sample.run});
    if (!fs::exists(own / "shared")) continue;
    for (const auto& [input, output] : decode(MappedFile(own / "shared").bytes()))
      kept.shared_buffers[input] = output;
  }
  std::ranges::sort(kept.samples, {}, [](const KeptSample& sample) { return sample.run.start_ns; });
  if (!kept.samples.empty()) match_samples(logged, kept.samples);
  std::erase_if(kept.samples, [](const KeptSample& sample) { return sample.weight == 0; });
  logged.obstacle = obstacle_to_replay(log, logged);
  for (const auto& entry : fs::directory_iterator(folder.parent_path())) {
    if (entry.path().filename().string().starts_with(fmt::format("trace-{}_", log.trace)))
      logged.trace = entry;
  }
  return logged;
}

/// Models of one name are told apart by their folders, and options on one model by a number.
void name_sessions(std::vector<LoggedSession>& sessions) {
  HashMap<std::string, HashSet<std::string>> models;
  for (const LoggedSession& logged : sessions) models[logged.session.name].insert(logged.session.model);
  HashMap<std::string, int> uses;
  for (LoggedSession& logged : sessions) {
    std::string& name = logged.session.name;
    if (models[name].size() > 1 && !logged.facts.contains("replaced"))
      name = Path(logged.session.model).parent_path().filename() / name;
    if (const int use = ++uses[name]; use > 1) name += fmt::format("#{}", use);
    logged.kept.name = name;
  }
}

}  // namespace

std::vector<LoggedSession> read_session_logs(const Path& folder) {
  std::vector<LoggedSession> sessions;
  const auto log = std::make_unique<SessionLog>();
  std::error_code absent;  // the program may have cleaned up too well
  for (const Path& own : fs::directory_iterator(folder, absent)) {
    if (!own.filename().string().starts_with(kSessionPrefix) || !fs::exists(own / "facts") ||
        fs::file_size(own / "log", absent) != sizeof *log)
      continue;
    // A copy, since a child of the program may still run.
    std::memcpy(static_cast<void*>(log.get()), MappedFile(own / "log").bytes().data(), sizeof *log);
    if (log->first_creations.front().start_ns > 0) sessions.push_back(read_session(own, *log));
  }
  std::ranges::sort(sessions, {},
                    [](const LoggedSession& logged) { return logged.first_creations.front().start_ns; });
  name_sessions(sessions);
  return sessions;
}

std::vector<SampleMatch> match_samples(const LoggedSession& logged, std::vector<KeptSample>& samples) {
  std::vector<SampleMatch> matches;
  std::vector<std::vector<double>> alike_ns(samples.size());
  for (const RunRecord& run : logged.runs) {
    // A sample of the same shapes wins, even against a run that was cold or lost its core.
    const auto nearest = std::ranges::min_element(samples, {}, [&](const KeptSample& sample) {
      return std::pair(sample.run.shapes != run.shapes, distance(run, sample.run));
    });
    const uint32_t sample = matches.emplace_back(static_cast<uint32_t>(nearest - samples.begin())).sample;
    const bool is_cold = run.start_ns == logged.first_runs.front().start_ns;
    if (nearest->run.shapes == run.shapes && !is_cold)
      alike_ns[sample].push_back(static_cast<double>(run.duration_ns));
  }
  for (size_t at = 0; KeptSample& sample : samples) {
    if (std::vector<double>& own = alike_ns[at++]; !own.empty())
      sample.run.duration_ns = std::llround(quantile(own, 0.5));
    sample.run.duration_ns = std::max<int64_t>(sample.run.duration_ns, 1);
    sample.weight = 0;
  }
  for (size_t at = 0; const RunRecord& run : logged.runs) {
    SampleMatch& match = matches[at++];
    KeptSample& sample = samples[match.sample];
    if (run.shapes != sample.run.shapes)
      match.work = static_cast<float>(run.duration_ns) / static_cast<float>(sample.run.duration_ns);
    sample.weight += match.work * logged.weight_of_run();
  }
  return matches;
}

}  // namespace ortprof
