#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

std::string bytes_text(uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

std::string rate_text(std::optional<double> rate) { return rate ? format_count(*rate) : ""; }

/// "MatMulNBits 73.4%".
std::string costliest_in(const Report& report, Phase phase) {
  for (const Report* part : report.parts_or_whole()) {
    const auto row = std::ranges::max_element(part->grouping.rows, {}, &Row::share);
    if (row != part->grouping.rows.end() && part->profile->runs.front().phase == phase)
      return fmt::format("{} {}", row_name(*part->profile, part->view, *row), format_share(row->share));
  }
  return "";
}

}  // namespace

Facts describe_generation(const Report& report) {
  const Generation& generation = report.profile->generation.value();
  const GenerationFigures& figures = report.generation.value();
  const Summary& first = figures.first_token_us;
  const Summary& token = figures.token_us;
  Facts facts{
      {"Text", fmt::format("a prompt of {} and {}, {}", count_of(generation.prompt_tokens, "token"),
                           count_of(generation.token_ids.size(), "new one"), count_of(first.count, "time"))},
      {"First",
       fmt::format("{} to the first token, from {} to {}{}", format_time(first.median),
                   format_time(first.min), format_time(first.max),
                   figures.prompt_tokens_per_second ? fmt::format("; the prompt at {} tokens/s",
                                                                  rate_text(figures.prompt_tokens_per_second))
                                                    : ""),
       Tone::kStrong}};
  if (figures.tokens_per_second)
    facts.push_back({"Later",
                     fmt::format("{} tokens/s: {} median, min {}, p90 {}, max {}",
                                 rate_text(figures.tokens_per_second), format_time(token.median),
                                 format_time(token.min), format_time(token.p90), format_time(token.max)),
                     Tone::kStrong});
  if (const auto& cost = figures.cache_cost; cost && cost->us_per_cached_token == 0)
    facts.push_back({"", "a token shows no growth with a cache this short"});
  else if (cost)
    facts.push_back(
        {"",
         fmt::format("{} is fixed, and {} grows with the cache: {} for each of its {:.0f} tokens",
                     format_time(cost->fixed_us), format_time(cost->us_per_cached_token * cost->cache_length),
                     format_time(cost->us_per_cached_token), cost->cache_length)});
  if (const auto& bandwidth = figures.bandwidth)
    facts.push_back({"", fmt::format("each moves {} at {:.1f} GB/s, which is {} of this machine's bandwidth",
                                     format_bytes(bandwidth->bytes_per_token), bandwidth->gb_per_s,
                                     format_share(bandwidth->efficiency))});
  facts.push_back(
      {"Memory", fmt::format("{} at the peak; weights {}; cache {}, at {} a token{}",
                             bytes_text(report.memory.peak_bytes), bytes_text(generation.weight_bytes),
                             bytes_text(generation.cache_bytes), bytes_text(generation.cache_bytes_per_token),
                             generation.shares_cache ? ", in one shared buffer" : "")});
  return facts;
}

Table generations_table(const Sweep& sweep) {
  Table table{{{"First token"},
               {"Prompt tok/s", false, 2},
               {"Token"},
               {"Tokens/s"},
               {"Memory", false, 1},
               {"At", true},
               {"Prefill", true, 4},
               {"Decode", true, 3}}};
  const double most = sweep.throughput(sweep.most_productive());
  for (const Sweep::Point& point : sweep.points) {
    const GenerationFigures& figures = point.report.generation.value();
    table.lines.push_back(
        {{format_time(figures.first_token_us.median), rate_text(figures.prompt_tokens_per_second),
          figures.tokens_per_second ? format_time(figures.token_us.median) : "",
          rate_text(figures.tokens_per_second), bytes_text(point.report.memory.peak_bytes), point.label,
          costliest_in(point.report, Phase::kPrefill), costliest_in(point.report, Phase::kDecode)},
         most > 0 ? sweep.throughput(point) / most : 0});
  }
  table.caption = "Bars show tokens a second.";
  if (!sweep.points.front().report.node_rows.empty()) table.caption += " Each phase has its costliest part.";
  return table;
}

Table phases_table(const Comparison& comparison) {
  Table table{{{"A"}, {"B"}, {"B over A"}, {"95%", false, 1}, {"Verdict"}, {"Phase", true}}};
  for (const auto& [phase, ratio, verdict] : comparison.phases) {
    table.lines.push_back(
        {{format_time(ratio.a), format_time(ratio.b), fmt::format("{:.3f}", ratio.value),
          ratio.has_interval() ? fmt::format("{:.3f} to {:.3f}", ratio.interval.low, ratio.interval.high)
                               : "",
          to_string(verdict), phase == Phase::kDecode ? "decode, for each token" : to_string(phase)},
         {},
         verdict == Verdict::kFaster   ? Tone::kGood
         : verdict == Verdict::kSlower ? Tone::kBad
                                       : Tone::kPlain});
  }
  return table;
}

}  // namespace ortprof
