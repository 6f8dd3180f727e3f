#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::padding(const Evidence& evidence) {
  const double share = evidence.session.padding_share;
  if (share < 0.15 || evidence.phase() != Phase::kNone) return std::nullopt;
  return Finding{
      .message = fmt::format(
          "{} of the positions in these samples are padding, so about that share of the work is thrown away.",
          format_share(share)),
      .time_at_stake_us = share * evidence.run_us,
      .advice =
          "Sort the requests by length before you batch them, and pad each batch only to its longest. The "
          "outputs stay the same.",
      .flags = "--verify",
      .python = R"(requests.sort(key=lambda feeds: numpy.sum(feeds.get("attention_mask", 0))))"};
}

}  // namespace ortprof
