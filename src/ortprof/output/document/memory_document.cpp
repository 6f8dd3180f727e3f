#include <fmt/format.h>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/counterparts.hpp"

namespace ortprof {
namespace {

std::string describe_peak(const Report& report) {
  const Profile& profile = *report.profile;
  const LiveMemory& live = report.live.value();
  const Node& node = profile.nodes[live.peak_node()];
  const uint32_t sample = profile.runs[live.run].sample;
  std::string text = fmt::format(
      "{} of tensors are alive at call {} of {}: {} ({}){}.", format_bytes(live.peak_bytes()),
      format_count(live.peak_step + 1), format_count(static_cast<double>(live.steps.size())),
      last_in_model(profile, live.peak_node()), node.op,
      profile.samples.size() > 1 && sample != kNone ? ", on " + profile.samples[sample].name : "");
  if (const auto& growth = live.growth; growth && growth->bytes_per_element() > 0)
    text += fmt::format(" On the smallest sample the peak is {}, and each input element adds {}.",
                        format_bytes(growth->bytes[0]), format_bytes(growth->bytes_per_element()));
  return text;
}

Table tensors_table(const Profile& profile, const LiveMemory& live, const View& view) {
  Table table{{{"Size"}, {"Tensor", true}, {"Made by", true, 1}, {"Kept for", true}}};
  double rest = 0;
  for (const LiveTensor& tensor : live.at_peak) {
    const uint32_t reader = last_reader_of(profile, tensor);
    if (!view.has_room_after(table.lines.size()))
      rest += tensor.bytes;
    else
      table.lines.push_back(
          {{format_bytes(tensor.bytes), name_of(profile, tensor), last_in_model(profile, tensor.node),
            reader == kNone ? "the caller" : last_in_model(profile, reader)},
           tensor.bytes / live.peak_bytes()});
  }
  if (const size_t hidden = live.at_peak.size() - table.lines.size(); hidden > 0)
    table.lines.push_back(
        {{format_bytes(rest), rest_name(hidden), "", ""}, rest / live.peak_bytes(), Tone::kQuiet});
  return table;
}

}  // namespace

Table memory_account_table(const Report& report) {
  const std::optional<MemoryAccount> account = account_for_memory(report);
  Table table{{{"Held"}, {"By", true}}};
  if (!account) return table;
  const auto held = static_cast<double>(report.memory.held_bytes);
  const bool has_arena = report.profile->sessions.front().settings.arena;
  for (const auto& [bytes, name] :
       {std::pair(account->runtime, "ONNX Runtime itself"),
        {account->weights, "weights"},
        {account->prepacked, "prepacked weights"},
        {account->live, "room for the live tensors"},
        {account->spare, has_arena ? "the arena and the memory pattern, beyond those"
                                   : "the system's allocator, beyond those"},
        {account->remainder, account->remainder >= 0
                                 ? "the rest, such as what loading freed and the allocator kept"
                                 : "less weights that are mapped and were never read"}}) {
    if (bytes != 0)
      table.lines.push_back(
          {{(bytes < 0 ? "-" : "") + format_bytes(std::abs(bytes)), name}, std::max(bytes, 0.0) / held});
  }
  table.lines.push_back({{format_bytes(held), "the process, between runs"}, {}, Tone::kStrong});
  if (report.memory.arena_bytes > 0)
    table.caption = fmt::format("The arena has reserved {}. Only the pages that were written count here.",
                                format_bytes(static_cast<double>(report.memory.arena_bytes)));
  return table;
}

Blocks describe_live_memory(const Report& report, bool in_brief) {
  if (!report.live || !report.parts.empty() || report.live->peak_bytes() == 0) return {};
  constexpr double kWorthATable = 16e6;
  constexpr size_t kFewTensors = 4;
  if (in_brief && report.live->peak_bytes() < kWorthATable) return {Facts{{"Peak", describe_peak(report)}}};
  Blocks blocks{
      Heading{"Memory"}, Paragraph{describe_peak(report)},
      tensors_table(*report.profile, *report.live, in_brief ? at_most(kFewTensors, {}) : report.view)};
  if (Table account = memory_account_table(report); !account.lines.empty())
    blocks.emplace_back(std::move(account));
  return blocks;
}

}  // namespace ortprof
