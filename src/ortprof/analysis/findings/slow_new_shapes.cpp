#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/profile/run_shapes.hpp"

namespace ortprof {

namespace {

/// Some providers keep their plan for only the last shape, so a return to a known one is slow too.
std::optional<Finding> on_every_change(const Evidence& evidence, const std::vector<uint64_t>& shapes_of_run) {
  const std::vector<Run>& runs = evidence.profile.runs;
  HashMap<uint64_t, std::vector<double>> repeats;
  for (size_t run = 1; run < runs.size(); ++run) {
    if (shapes_of_run[run] == shapes_of_run[run - 1])
      repeats[shapes_of_run[run]].push_back(runs[run].duration_us);
  }
  HashMap<uint64_t, double> usual_us;
  for (const auto& [shapes, times_us] : repeats) usual_us[shapes] = std::max(median(times_us), 1.0);
  HashSet<uint64_t> seen{shapes_of_run.front()};
  std::vector<double> of_returns;
  size_t changes = 0;
  double lost_us = 0;
  for (size_t run = 1; run < runs.size(); ++run) {
    const uint64_t shapes = shapes_of_run[run];
    const bool is_known = !seen.insert(shapes).second;
    if (shapes == shapes_of_run[run - 1] || !usual_us.contains(shapes)) continue;
    ++changes;
    lost_us += runs[run].duration_us - usual_us.at(shapes);
    if (is_known) of_returns.push_back(runs[run].duration_us / usual_us.at(shapes));
  }
  if (of_returns.size() < 3 || median(of_returns) < 1.5) return std::nullopt;
  return Finding{
      .message = fmt::format("Every change of shape is slow, also to one that ran before: that run takes "
                             "{:.1f} times as long. Over {} that cost {}.",
                             median(of_returns), count_of(changes, "change"), format_time(lost_us)),
      .time_at_stake_us = lost_us / static_cast<double>(runs.size()),
      .advice = "Pad inputs to one shape, sort requests by shape, or keep a session for each shape.",
      .flags = "--dim NAME=64,128,256",
      .python = "requests.sort(key=lambda feeds: [value.shape for value in feeds.values()])"};
}

}  // namespace

std::optional<Finding> rules::slow_new_shapes(const Evidence& evidence) {
  const Profile& profile = evidence.profile;
  if (profile.sources.size() > 1 || evidence.is_measured) return std::nullopt;
  const std::vector<uint64_t> shapes_of_run = shape_signatures(profile);
  if (shapes_of_run.empty()) return std::nullopt;
  if (std::optional<Finding> finding = on_every_change(evidence, shapes_of_run)) return finding;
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
