#include "ortprof/analysis/diff/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "ortprof/analysis/diff/changed_rows.hpp"
#include "ortprof/analysis/diff/node_matching.hpp"
#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/analysis/grouping.hpp"
#include "ortprof/analysis/timing_notes.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/counterparts.hpp"
#include "ortprof/profile/recorded_inputs.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

std::string label_of(const Report& side, const Report& other, bool took_turns) {
  const Session* own = side.measured();
  const Session* theirs = other.measured();
  std::string label = side.subject();
  if (!side.view.title.empty()) return label;
  if (const std::vector<std::string>& flags = side.profile->overrides;
      own == nullptr || side.profile->program)
    return flags.empty() ? label : fmt::format("{}, with {}", label, join_for_shell(flags));
  // Two saved profiles of one model differ only in their files.
  const std::string& file = side.profile->saved_as;
  if (theirs != nullptr && own->model == theirs->model && !file.empty() && !took_turns &&
      file != other.profile->saved_as)
    label = file;
  const auto differing = std::ranges::mismatch(own->inputs, theirs != nullptr ? theirs->inputs : own->inputs,
                                               {}, &InputSummary::shape, &InputSummary::shape)
                             .in1;
  if (differing != own->inputs.end())
    label += fmt::format(" ({} {})", differing->name, describe_shape(*differing));
  if (const std::vector<std::string> flags = to_flags(own->settings); !flags.empty())
    label += " " + join_for_shell(flags);
  if (theirs != nullptr && own->runtime.path != theirs->runtime.path)
    label += fmt::format(" (ORT {})", own->runtime.version);
  return label;
}

/// A trace knows only its latency under ORT's profiler, so then the other side's must be that too.
bool compares_profiled_runs(const Comparison& comparison) {
  return std::ranges::any_of(comparison.sides, [](const Report& side) {
    return side.profile->latency_instrument() != Instrument::kNone;
  });
}

std::array<Replicates, 2> replicates_of(const Comparison& comparison) {
  const Instrument instrument = compares_profiled_runs(comparison) ? Instrument::kOrt : Instrument::kNone;
  const auto take = [&](size_t side) {
    return take_replicates(*comparison.sides[side].profile, instrument, comparison.pairing.took_turns);
  };
  auto side_b = std::async(std::launch::async, take, 1);
  std::array sides{take(0), side_b.get()};
  weigh_alike(sides);
  return sides;
}

void add_rows(Comparison& comparison, const std::array<Replicates, 2>& samples) {
  const Instrument a = comparison.sides[0].node_instrument;
  const Instrument b = comparison.sides[1].node_instrument;
  if (comparison.is_of_workloads()) comparison.rows = compare_sessions(comparison);
  if (a != Instrument::kNone && b != Instrument::kNone)
    comparison.rows = compare_rows(comparison, samples, a == b && !comparison.has_other_shapes);
}

/// Goes by source nodes, since the session that gave the errors had other generated names.
void time_node_errors(Comparison& comparison) {
  if (!comparison.pairing.accuracy) return;
  for (const size_t side : {0, 1}) {
    const Report& report = comparison.sides[side];
    HashMap<std::string_view, double> source_us;
    for (const Row& row : report.node_rows) {
      const std::vector<std::string>& sources = report.profile->nodes[row.node].origin.source_nodes;
      for (const std::string& source : sources)
        source_us[source] += report.node_totals.time_of(row) / static_cast<double>(sources.size());
    }
    for (NodeError& node : comparison.pairing.accuracy->nodes) {
      node.time_us[side].reset();
      for (const std::string& source : node.source_nodes[side]) {
        if (source_us.contains(source))
          node.time_us[side] = node.time_us[side].value_or(0) + source_us.at(source);
      }
    }
  }
}

void note_unlike_sides(Comparison& comparison) {
  const Profile& a = *comparison.sides[0].profile;
  const Profile& b = *comparison.sides[1].profile;
  const auto note = [&](NoteCode code, const std::string& message) {
    comparison.notes.push_back({code, message});
  };
  const std::vector<Note>& a_notes = comparison.sides[0].notes;
  const std::vector<Note>& b_notes = comparison.sides[1].notes;
  // Side B copies A's inputs, so what was assumed for A holds for both.
  const auto messages_of = [](const std::vector<Note>& notes) {
    HashSet<std::string_view> messages;
    for (const Note& own : notes) messages.insert(own.message);
    return messages;
  };
  const HashSet<std::string_view> in_a = messages_of(a_notes);
  const HashSet<std::string_view> in_b = messages_of(b_notes);
  const auto is_shared = [&](const Note& own) {
    return in_b.contains(own.message) || (own.code == NoteCode::kAssumedDims && !has_note(b_notes, own.code));
  };
  for (const Note& own : a_notes) note(own.code, (is_shared(own) ? "" : "A: ") + own.message);
  for (const Note& own : b_notes) {
    if (!in_a.contains(own.message)) note(own.code, "B: " + own.message);
  }
  // Models that took turns have other shapes only where the user asked for that.
  const auto text_of = [](const Generation& own) {
    return fmt::format("{} and {} tokens", own.prompt_tokens, own.token_ids.size());
  };
  if (const std::string shapes = comparison.pairing.took_turns    ? ""
                                 : !a.generation || !b.generation ? describe_unlike_shapes(a, b)
                                 : a.generation->is_as_long_as(*b.generation)
                                     ? ""
                                     : text_of(*a.generation) + " against " + text_of(*b.generation);
      !shapes.empty()) {
    comparison.has_other_shapes = true;
    note(NoteCode::kDifferentInputs,
         fmt::format("The sides ran on inputs of other shapes ({}), so they did not do the same "
                     "work. Record both on the same inputs, or pick like runs with --run.",
                     shapes));
  }
  if (comparison.sides[0].node_instrument != comparison.sides[1].node_instrument) {
    note(NoteCode::kDifferentMethods,
         fmt::format("A's nodes were timed by {} and B's by {}, so no row is called "
                     "faster or slower. Measure both with one --method.",
                     to_string(comparison.sides[0].node_instrument),
                     to_string(comparison.sides[1].node_instrument)));
  }
  if (!outputs_agree(comparison.pairing.outputs, kOutputTolerance))
    note(NoteCode::kOutputsDiffer,
         "The sides give different outputs. Check on real data that B is still accurate enough.");
  const Session* of_a = comparison.sides[0].measured();
  const Session* of_b = comparison.sides[1].measured();
  if (of_a == nullptr || of_b == nullptr) return;
  if (of_a->machine != of_b->machine)
    note(NoteCode::kDifferentMachines,
         "The sides were measured on different machines, or with different cores.");
  const auto alike = [](const InputSummary& x, const InputSummary& y) {
    return x.shape == y.shape && x.values == y.values;
  };
  if (!has_note(comparison.notes, NoteCode::kDifferentInputs) &&
      !std::ranges::is_permutation(of_a->inputs, of_b->inputs, alike)) {
    note(NoteCode::kDifferentInputs, "The sides had different inputs, so they may not do the same work.");
  }
  if (of_a->traffic != of_b->traffic)
    note(NoteCode::kDifferentTraffic, "The sides differ in --concurrency, --rate or --io-binding.");
}

/// A ratio in logarithms, against what a verdict needs.
struct Standing {
  double limit, change, margin, needed;

  Standing(const Comparison& comparison, const Ratio& ratio, bool spans_processes)
      : limit(std::log1p(comparison.threshold)),
        change(std::log(ratio.value)),
        margin(std::log(ratio.interval.high) - change) {
    // The noise within one process says nothing of that between two, so such sides must clear the threshold.
    // Those that ortprof ran in one process each, to compile only once, must clear the luck of a process too.
    constexpr double kLuckOfAProcess = 0.03;
    needed = spans_processes ? 0 : limit + (comparison.pairing.took_turns ? kLuckOfAProcess : 0);
  }
  Verdict verdict() const {
    if (std::abs(change) + margin <= limit) return Verdict::kSame;
    if (!(std::abs(change) > limit && std::abs(change) - margin > needed)) return Verdict::kInconclusive;
    return change < 0 ? Verdict::kFaster : Verdict::kSlower;
  }
};

void judge_phases(Comparison& comparison, bool spans_processes) {
  for (const Phase phase : {Phase::kEncode, Phase::kPrefill, Phase::kDecode}) {
    const std::vector<double> a = generation_replicates(*comparison.sides[0].profile, phase, spans_processes);
    const std::vector<double> b = generation_replicates(*comparison.sides[1].profile, phase, spans_processes);
    if (a.empty() || b.empty()) continue;
    const Ratio ratio = ratio_of(a, b, a == b || (comparison.pairing.took_turns && a.size() == b.size()));
    comparison.phases.push_back({phase, ratio,
                                 comparison.has_other_shapes
                                     ? Verdict::kInconclusive
                                     : Standing(comparison, ratio, spans_processes).verdict()});
  }
}

void give_verdict(Comparison& comparison, const Ratio& ratio, bool spans_processes) {
  const Standing standing(comparison, ratio, spans_processes);
  const auto [limit, change, margin, needed] = standing;
  if (!comparison.has_other_shapes) comparison.verdict = standing.verdict();
  const std::string figures =
      ratio.has_interval() ? fmt::format("it takes {:.3f} times as long (95% interval {:.3f} to {:.3f})",
                                         ratio.value, ratio.interval.low, ratio.interval.high)
                           : fmt::format("it took {:.3f} times as long", ratio.value);
  if (comparison.has_other_shapes) {
    comparison.sentence =
        fmt::format("B against A is inconclusive: {}, but on inputs of other shapes.", figures);
  } else if (comparison.verdict == Verdict::kSame) {
    comparison.sentence =
        fmt::format("B is the same as A to within {:g}%: {}.", 100 * comparison.threshold, figures);
  } else if (comparison.verdict != Verdict::kInconclusive) {
    comparison.sentence = fmt::format("B is {} than A: {}.", to_string(comparison.verdict), figures);
  } else if (ratio.has_interval() && std::abs(change) > limit && std::abs(change) <= needed) {
    comparison.sentence = fmt::format(
        "B against A is inconclusive: {}, and two processes can differ as much by luck.", figures);
  } else if (!ratio.has_interval()) {
    comparison.sentence = fmt::format(
        "B against A is inconclusive: {}, but an interval needs at least two counted runs on each side.",
        figures);
  } else {
    const double room = std::abs(change) > limit ? std::abs(change) - needed : limit - std::abs(change);
    const double factor = std::ceil(std::clamp(std::pow(margin / room, 2), 2.0, 1000.0));
    comparison.more_sampling = factor;
    // So many samples would take longer than a machine stays the same.
    constexpr double kMostWorthTaking = 20;
    const std::string advice =
        factor <= kMostWorthTaking ? fmt::format("About {:.0f} times the sampling ({}) would settle it",
                                                 factor, spans_processes ? "--time" : "runs")
        : margin > 2 * limit
            ? "The timings are too noisy to settle it. Try a quieter machine, or a wider --threshold"
            : "The change lies so near the threshold that more sampling may not settle it";
    comparison.sentence = fmt::format("B against A is inconclusive: {}. {}.", figures, advice);
  }
}

/// Those of B that A lacks. A's report lists only its weightiest, so A is examined again.
void add_new_findings(Comparison& comparison) {
  const auto& [side_a, side_b] = comparison.sides;
  if (side_b.findings.empty()) return;
  const std::vector<Finding> all_of_a = find_causes(side_a, SIZE_MAX);
  for (const Finding& finding : side_b.findings) {
    if (std::ranges::count(all_of_a, finding.code, &Finding::code) > 0) continue;
    comparison.findings.push_back(finding);
    comparison.findings.back().message.insert(0, "In B: ");
  }
}

}  // namespace

std::string Comparison::title() const {
  const auto& [a, b] = pairing.labels;
  return view.title.empty() ? fmt::format("{} against {}", b.empty() ? "B" : b, a.empty() ? "A" : a)
                            : view.title;
}

bool Comparison::is_slower_by(double fraction) const {
  if (has_other_shapes) fail("these sides cannot be judged, since they ran on inputs of other shapes.");
  if (!ratio || !ratio->has_interval())
    fail("these sides cannot be judged, since their ratio has no interval.");
  return ratio->interval.low > 1 + fraction || std::ranges::any_of(phases, [&](const ChangedPhase& own) {
           return own.ratio.interval.low > 1 + fraction;
         });
}

ProcessMemory typical_memory(const Profile& profile) {
  ProcessMemory memory;
  for (const auto figure :
       {&ProcessMemory::loaded_bytes, &ProcessMemory::held_bytes, &ProcessMemory::peak_bytes}) {
    std::vector<double> bytes;
    for (const Source& source : profile.sources) {
      if (!profile.program && source.memory.*figure > 0)
        bytes.push_back(static_cast<double>(source.memory.*figure));
    }
    for (const ProgramRun& run : profile.program&& figure == &ProcessMemory::peak_bytes
                                     ? profile.program->runs
                                     : std::vector<ProgramRun>())
      bytes.push_back(static_cast<double>(run.peak_bytes));
    memory.*figure = static_cast<uint64_t>(median(std::move(bytes)));
  }
  return memory;
}

bool Comparison::is_larger_by(double fraction) const {
  if (memory[0].peak_bytes == 0 || memory[1].peak_bytes == 0)
    fail("these sides' memory cannot be judged, since a trace does not hold it. Compare the models.");
  return static_cast<double>(memory[1].peak_bytes) >
         (1 + fraction) * static_cast<double>(memory[0].peak_bytes);
}

std::vector<std::string> ops_of(const Comparison& comparison, const ChangedRow& row, size_t side) {
  if (row.nodes[side].empty()) return {};
  const Profile& profile = *comparison.sides[side].profile;
  std::vector ops{profile.nodes[main_node(profile, row.nodes[side])].op};
  for (const uint32_t node : row.nodes[side]) {
    if (std::ranges::count(ops, profile.nodes[node].op) == 0) ops.push_back(profile.nodes[node].op);
  }
  return ops;
}

ShortenedChanges shorten(const Comparison& comparison, const View& view) {
  ShortenedChanges result;
  for (const ChangedRow& row : comparison.rows) {
    const auto passes = [&](size_t side) {
      return passes_filter(view, row.keys, *comparison.sides[side].profile,
                           row.nodes[side].empty() ? kNone : row.nodes[side].front());
    };
    if (view.has_room_after(result.rows.size()) && (passes(0) || passes(1))) {
      result.rows.push_back(row);
      continue;
    }
    ++result.hidden;
    result.rest.a_us += row.a_us;
    result.rest.b_us += row.b_us;
  }
  return result;
}

Comparison compare(std::array<Recording, 2> sides, const View& view, double threshold, Pairing pairing) {
  if (view.has(Key::kRun))
    fail<UsageError>("diff cannot group by run, since the sides' runs do not correspond.");
  const size_t sessions = sides[0].profile.sessions.size();
  if (sessions == 0 || sides[1].profile.sessions.empty()) fail("a side holds no session.");
  // Exports of one model may divide it into other sessions, so generations line up by phase.
  const bool are_generations = sides[0].profile.generation && sides[1].profile.generation;
  if (!pairing.took_turns && !are_generations && sessions != sides[1].profile.sessions.size())
    fail("A has {} and B has {}, so they did not do the same work. Pick one with --session.",
         count_of(sessions, "session"), sides[1].profile.sessions.size());
  if (!pairing.took_turns && !are_generations) align_sessions(sides[0].profile, sides[1].profile);
  for (const size_t side : {0, 1}) {
    if (pairing.labels[side].empty()) pairing.labels[side] = sides[side].title;
  }
  const auto report_of = [&](size_t side) {
    View own = view;
    own.title = pairing.labels[side];
    return make_report(std::make_shared<const Profile>(std::move(sides[side].profile)), own,
                       sides[side].trials);
  };
  auto report_b = std::async(std::launch::async, report_of, 1);
  Comparison comparison{.sides = {report_of(0), report_b.get()},
                        .view = view,
                        .threshold = threshold,
                        .pairing = std::move(pairing)};
  const bool took_turns = comparison.pairing.took_turns;
  const auto& [side_a, side_b] = comparison.sides;
  for (const Report& side : comparison.sides) {
    if (side.runs.counted == 0) fail("{} has no timed run to compare.", side.profile->name());
  }
  std::vector<Key>& by = comparison.view.by;
  if (by.empty()) by = {Key::kOp};
  if (side_a.phases.size() > 1 && side_b.phases.size() > 1 && !view.has(Key::kPhase))
    by.insert(by.begin(), Key::kPhase);
  if (sessions > 1 && !are_generations && !view.has(Key::kSession)) by.insert(by.begin(), Key::kSession);
  if (comparison.is_of_workloads()) by = {Key::kSession};
  comparison.labels = {label_of(side_a, side_b, took_turns), label_of(side_b, side_a, took_turns)};
  comparison.on_device = side_a.grouping.totals.device_us && side_b.grouping.totals.device_us;
  comparison.memory = {typical_memory(*side_a.profile), typical_memory(*side_b.profile)};
  note_unlike_sides(comparison);
  add_new_findings(comparison);

  const bool profiled = compares_profiled_runs(comparison);
  const bool same_method = side_a.node_instrument == side_b.node_instrument;
  const std::array samples = replicates_of(comparison);
  const bool spans_processes = samples[0].are_processes && samples[1].are_processes;
  comparison.samples = {samples[0].latency_us.size(), samples[1].latency_us.size()};
  comparison.sample_kind = spans_processes ? SampleKind::kProcesses : SampleKind::kBlocks;
  add_rows(comparison, samples);
  time_node_errors(comparison);
  if (profiled && !same_method) {
    comparison.sentence =
        "B against A is inconclusive: one side has only a latency under ORT's profiler, and the other has "
        "none. Measure it with --method ort.";
    return comparison;
  }
  const bool identical = samples[0].latency_us == samples[1].latency_us;
  give_verdict(comparison,
               comparison.ratio.emplace(
                   ratio_of(samples[0].latency_us, samples[1].latency_us,
                            identical || (took_turns && comparison.samples[0] == comparison.samples[1]))),
               spans_processes);
  if (are_generations) judge_phases(comparison, spans_processes);
  comparison.sentence += caveat_if_busy(comparison.notes);
  if (profiled)
    comparison.notes.push_back(
        {NoteCode::kProfiledLatency,
         "Both latencies include the cost of ORT's profiler, which grows with the number of nodes."});
  if (!took_turns && !identical) {
    comparison.notes.push_back({NoteCode::kNotInterleaved,
                                "The sides were not timed in turns, so the interval misses any change in the "
                                "machine between them. For a firm verdict, diff the models."});
  }
  return comparison;
}

Comparison regroup(Comparison comparison, const View& view) {
  if (comparison.is_of_workloads()) return comparison;
  comparison.view = view;
  add_rows(comparison, replicates_of(comparison));
  return comparison;
}

}  // namespace ortprof
