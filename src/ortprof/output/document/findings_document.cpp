#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {

Facts describe_ruled_out(const std::vector<Finding>& findings) {
  Facts facts;
  for (const Finding& finding : findings)
    facts.push_back({facts.empty() ? "Ruled out" : "",
                     fmt::format("{}{}. {}", to_string(finding.code),
                                 finding.settings ? ", with " + finding.flags : "", trial_text(finding)),
                     Tone::kQuiet});
  return facts;
}

void add_findings(const std::vector<Finding>& findings, Document& document) {
  if (!findings.empty()) document.blocks.emplace_back(Heading{"Findings"});
  for (const Finding& finding : findings) {
    Facts facts{{"Cause", to_string(finding.code), Tone::kStrong}, {"", finding.message}};
    if (!finding.nodes.empty())
      facts.push_back({"Nodes",
                       list_of(std::span(finding.nodes).first(std::min<size_t>(finding.nodes.size(), 3))),
                       Tone::kQuiet});
    facts.insert(facts.end(), {{"Remedy", finding.advice}, {"ortprof", finding.flags}});
    if (!finding.python.empty()) facts.push_back({"Python", finding.python});
    if (finding.trial)
      facts.push_back(
          {"Measured", trial_text(finding), finding.trial->helped() ? Tone::kGood : Tone::kPlain});
    for (const RemedyTrial& other : finding.other_trials)
      facts.push_back({"Or", other.flags + ": " + trial_text(other)});

    document.blocks.emplace_back(std::move(facts));
  }
}

}  // namespace ortprof
