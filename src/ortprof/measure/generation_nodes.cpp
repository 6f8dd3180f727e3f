#include "ortprof/measure/generation_nodes.hpp"

#include <algorithm>

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/slice.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// How often a visit repeats each step of a later token.
constexpr uint32_t kRepeats = 3;

/// The runs with an instrument stand for all counted runs of their kind: of the first token, or of later
/// ones.
void weigh_steps(Profile& profile) {
  const auto is_later = [&](const Run& run) { return profile.samples[run.sample].step.value().token > 0; };
  std::array<std::array<float, 2>, 2> counts{};
  for (const Run& run : profile.runs)
    counts[is_later(run)][run.counts_nodes()] += run.role == RunRole::kCounted ? 1 : 0;
  for (Run& run : profile.runs) {
    run.phase = profile.samples[run.sample].step.value().phase;
    if (!run.counts_nodes()) continue;
    auto& [plain, timed] = counts[is_later(run)];
    // The first prompt in a session has to grow its arena.
    if (!is_later(run) && timed > 2 && &run == &*std::ranges::find(profile.runs, run.sample, &Run::sample)) {
      run.role = RunRole::kWarmup;
      --timed;
    }
    run.weight = plain / timed;
  }
}

}  // namespace

GenerationNodes::GenerationNodes(const LatencyRecord& latency, std::optional<Instrument> instrument) {
  start(latency, instrument);
  // Node times compare only within one instrument.
  const auto has_another = [&](const Part& part) {
    return part.runner.instrument() != parts_.front().runner.instrument();
  };
  if (std::ranges::any_of(parts_, has_another)) start(latency, Instrument::kOrt);
}

void GenerationNodes::start(const LatencyRecord& latency, std::optional<Instrument> instrument) {
  parts_.clear();
  for (uint32_t session = 0; session < latency.sessions.size(); ++session) {
    LatencyRecord own = latency.sessions[session];
    const StepsForNodes& steps = own.steps_for_nodes;
    if (steps.samples.empty()) continue;
    std::tie(own.subject.inputs_to_copy, own.subject.shared_buffers) =
        std::tie(steps.input_plans, steps.shared_buffers);
    const auto count = static_cast<uint32_t>(steps.samples.size());
    parts_.push_back({session, count, steps.later_tokens, NodeRunner(own, instrument, {count, count})});
  }
}

Instrument GenerationNodes::instrument() const {
  return parts_.empty() ? Instrument::kNone : parts_.front().runner.instrument();
}

uint32_t GenerationNodes::max_runs() const {
  uint32_t most = UINT32_MAX;
  for (const Part& part : parts_)
    most = std::min(most, part.runner.ready().max_runs / (part.steps + (kRepeats - 1) * part.later_tokens));
  return std::max(most, 1U);
}

void GenerationNodes::visit(Part& part) {
  // A graph with very many nodes has room for the shapes of only some steps.
  const Rotation fitting = part.runner.ready().rotation;
  const uint32_t later = fitting.in_turn == part.steps ? part.later_tokens : 0;
  if (const uint32_t runs = fitting.in_turn - later; runs > 0)
    part.runner.run_on({.min_runs = runs, .max_runs = runs, .rotation = fitting, .first_turn = later});
  if (later == 0) return;
  // The first ten tokens after a prompt are slower than the rest, and most of a text lies past them.
  constexpr double kMostSettling = 0.06;
  const double settling =
      std::min(part.token_seconds > 0 ? 10 * part.token_seconds : HUGE_VAL, kMostSettling);
  part.token_seconds =
      part.runner.run_on({kRepeats * later, kRepeats * later, 0, settling, {}, {later, later}})
          .median_run_us /
      1e6;
}

Block GenerationNodes::run(const BlockRequest& request) {
  Block all;
  while (all.latency_us.size() < request.max_runs &&
         (all.latency_us.size() < request.min_runs || all.usage.seconds < request.seconds)) {
    const Stopwatch visiting;
    std::ranges::for_each(parts_, visit);
    all.usage.seconds += all.latency_us.emplace_back(static_cast<float>(visiting.microseconds())) / 1e6;
  }
  return all;
}

Profile GenerationNodes::join_with(LatencyRecord latency) {
  if (parts_.empty()) return std::move(latency.profile);
  ProfileMerger merger;
  for (Part& part : parts_) {
    LatencyRecord& own = latency.sessions[part.session];
    own.profile = keep_runs(latency.profile, [&](const Run& run) { return run.source == part.session; });
    for (const Run& run : own.profile.runs) {
      if (run.role == RunRole::kCounted) own.reference_us.push_back(run.duration_us);
    }
    Profile joined = part.runner.join_with(std::move(own));
    weigh_steps(joined);
    merger.add_session(std::move(joined), latency.profile.sessions[part.session].name);
  }
  Profile whole = std::move(merger).finish().profile;
  whole.generation = latency.profile.generation;
  return whole;
}

}  // namespace ortprof
