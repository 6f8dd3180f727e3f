#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {

std::optional<Finding> suspect_costly_batch(const Evidence& evidence) {
  constexpr double kBeyondCache = 8e6;
  const double batch = evidence.session.batch.value_or(1);
  const std::optional<LiveMemory>& live = evidence.report.live;
  if (batch < 2 || !live || live->peak_bytes() < kBeyondCache || evidence.phase() != Phase::kNone ||
      evidence.session.runtime.providers.front() != kCpuProvider)
    return std::nullopt;
  std::string name;
  for (const auto& [dim, size] : evidence.session.dims) {
    if (static_cast<double>(size) == batch && (name.empty() || contains(dim, "batch"))) name = dim;
  }
  return Finding{.code = FindingCode::kCostlyBatch,
                 .message = fmt::format("A batch of {} keeps {} of tensors alive, which may not stay in the "
                                        "processor's cache. Each item can then cost more than it does alone.",
                                        format_count(batch), format_bytes(live->peak_bytes())),
                 .advice = "Run the items one at a time, or in smaller batches.",
                 .flags = name.empty() ? "--verify" : join_for_shell({"--dim", name + "=1,2,4"}),
                 .python =
                     "[session.run(None, {name: value[at : at + 1] for name, value in feeds.items()}) for "
                     "feeds in requests for at in range(len(next(iter(feeds.values()))))]"};
}

std::optional<Finding> rules::costly_batch(const Evidence& evidence) {
  const auto trial = std::ranges::find(evidence.report.trials, FindingCode::kCostlyBatch, &RemedyTrial::code);
  std::optional<Finding> finding =
      trial != evidence.report.trials.end() ? suspect_costly_batch(evidence) : std::nullopt;
  if (finding) finding->time_at_stake_us = evidence.run_us * std::max(1 - 1 / trial->speedup, 0.0);
  return finding;
}

}  // namespace ortprof
