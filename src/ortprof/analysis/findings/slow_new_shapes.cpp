#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/profile/run_shapes.hpp"

namespace ortprof {

std::optional<Finding> rules::slow_new_shapes(const Evidence& evidence) {
  const Profile& profile = evidence.profile;
  if (profile.sources.size() > 1 || evidence.is_measured) return std::nullopt;
  const std::vector<uint64_t> shapes_of_run = shape_signatures(profile);
  HashMap<uint64_t, std::vector<double>> durations;
  for (size_t run = 0; run < profile.runs.size(); ++run) {
    if (shapes_of_run[run] != shapes_of_run.front())
      durations[shapes_of_run[run]].push_back(profile.runs[run].duration_us);
  }
  std::vector<double> ratios;
  double lost_us = 0;
  for (const auto& [shapes, runs] : durations) {
    if (runs.size() < 2) continue;
    const double repeated = median({runs.begin() + 1, runs.end()});
    ratios.push_back(runs.front() / std::max(repeated, 1.0));
    lost_us += runs.front() - repeated;
  }
  // One slow run could be chance.
  const double typical = median(ratios);
  const bool holds = ratios.size() >= 3 ? typical >= 1.5
                                        : !ratios.empty() && std::ranges::min(ratios) >=
                                                                 6.0 / static_cast<double>(ratios.size());
  if (!holds) return std::nullopt;
  const bool on_cuda =
      std::ranges::count(evidence.report.providers, "CUDAExecutionProvider", &ProviderUse::provider) > 0;
  Finding finding{.message = fmt::format("The first run on a new input shape takes {:.1f} times as long as "
                                         "later ones. Over {} that cost {}.",
                                         typical, count_of(ratios.size(), "shape"), format_time(lost_us)),
                  .time_at_stake_us = lost_us / static_cast<double>(profile.runs.size()),
                  .advice = "Pad inputs to a few shapes, and run each once at start-up.",
                  .settings = evidence.settings};
  if (on_cuda) finding.settings = evidence.with_options("cuda", {{"cudnn_conv_algo_search", "HEURISTIC"}});
  finding.flags = "--dim NAME=64,128,256";
  finding.python = "for feeds in one_of_each_shape: session.run(None, feeds)";
  return finding;
}

}  // namespace ortprof
