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
          "Sort the requests by length before you batch them, and pad each batch only to its longest. If the "
          "model fixes the length, export it with a free one.",
      .flags = "--verify",
      .python =
          "length = max((mask.sum(1).max() for name, mask in requests[0].items() if 'mask' in name), "
          "default=None); "
          "trimmed = {name: value[:, :length] if value.ndim > 1 else value for name, value in "
          "requests[0].items()}  "
          "# for each batch that is padded on the right"};
}

}  // namespace ortprof
