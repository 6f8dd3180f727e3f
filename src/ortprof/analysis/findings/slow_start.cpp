#include <fmt/format.h>

#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

namespace {

/// ORT refuses to save an optimised model that holds compiled nodes.
void advise_a_cache(const Evidence& evidence, const std::string& provider, Finding& finding) {
  const ProviderFacts& facts = facts_of(provider);
  SessionSettings remedy = evidence.settings;
  if (const auto options = cache_options(facts, "compiled", evidence.session.runtime.api_version());
      !options.empty()) {
    finding.advice = fmt::format(
        "Create it once and reuse it. Or let {} keep what it compiled in its cache, for later starts on the "
        "same device.",
        facts.title);
    remedy = evidence.with_options(provider, options);
  } else if (facts.cache == CompileCacheKind::kContextModel || facts.name.empty()) {
    finding.advice =
        "Create it once and reuse it. Or save the compiled graph as an EP context, and load the "
        "model_ctx.onnx that this writes.";
    remedy.config["ep.context_enable"] = "1";
  } else {
    finding.advice = "Create it once and reuse it. This provider cannot keep what it compiled.";
    std::tie(finding.flags, finding.python) = std::pair("--runs 0", "");
    return;
  }
  spell_remedy(remedy, evidence.session, finding);
}

}  // namespace

std::optional<Finding> rules::slow_start(const Evidence& evidence) {
  const double load_us = evidence.report.startup.load_us.value_or(0);
  const double init_us = evidence.report.startup.init_us.value_or(0);
  const double total_us = load_us + init_us;
  const bool has_large_graph =
      evidence.profile.nodes.size() + evidence.session.folded_nodes.size() >= 5000 && total_us > 1e5;
  const bool dwarfs_a_run = total_us >= 1e6 && total_us >= 100 * evidence.run_us;
  if (!has_large_graph && !dwarfs_a_run) return std::nullopt;
  constexpr double kRunsPerSession = 1000;  // only to rank this among costs that each run pays
  const std::string parts = load_us > 0 ? fmt::format(": {} to load, and {} to optimise and prepare",
                                                      format_time(load_us), format_time(init_us))
                                        : "";
  Finding finding{
      .message = fmt::format("Creating the session takes {}{}.", format_time(total_us), parts),
      .time_at_stake_us = total_us / kRunsPerSession,
      .advice =
          "Create it once and reuse it. Or save the optimised model, and load that with --opt-level none on "
          "the same provider and kind of processor.",
      .flags = (evidence.profile.has_steps() ? "run " + join_for_shell({evidence.session.model}) + " " : "") +
               "--save-optimized optimized.onnx",
      .python = R"(options.optimized_model_filepath = "optimized.onnx")"};
  const std::vector<Node>& nodes = evidence.profile.nodes;
  if (const auto compiled = std::ranges::find_if(nodes, &Node::partition); compiled != nodes.end()) {
    advise_a_cache(evidence, compiled->provider, finding);
  } else if (evidence.is_measured && facts_of(evidence.session.runtime.providers.front()).compiles()) {
    advise_a_cache(evidence, evidence.session.runtime.providers.front(), finding);
  }
  return finding;
}

}  // namespace ortprof
