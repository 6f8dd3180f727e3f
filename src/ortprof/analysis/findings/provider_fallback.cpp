#include <fmt/format.h>

#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

namespace {

/// ORT keeps arithmetic on sizes on the CPU by choice, since its results are needed there.
bool computes_sizes(const Node& node, const Shapes& shapes) {
  const auto is_a_few_sizes = [](const TensorShape& tensor) { return element_count(tensor.dims) <= 16; };
  if (is_one_of(node.op, {"Shape", "Size"})) return true;
  if (shapes.outputs.empty()) return false;
  return std::ranges::all_of(shapes.inputs, is_a_few_sizes) &&
         std::ranges::all_of(shapes.outputs, is_a_few_sizes) &&
         is_one_of(node.op, {"Gather",  "Slice",   "Concat",     "Unsqueeze", "Squeeze",
                             "Reshape", "Cast",    "Add",        "Sub",       "Mul",
                             "Div",     "Equal",   "Where",      "Expand",    "ConstantOfShape",
                             "Range",   "Floor",   "Ceil",       "Sqrt",      "Pow",
                             "Mod",     "Min",     "Max",        "Neg",       "Not",
                             "Less",    "Greater", "ReduceProd", "Split",     "Transpose",
                             "Tile",    "Identity"});
}

}  // namespace

std::optional<Finding> rules::provider_fallback(const Evidence& evidence) {
  const std::vector<ProviderUse>& used = evidence.report.providers;
  const auto other =
      std::ranges::find_if(used, [](const ProviderUse& use) { return use.provider != kCpuProvider; });
  const std::vector<ProviderRequest>& asked = evidence.settings.providers;
  const std::vector<std::string>& missing = evidence.session.unavailable_providers;
  const bool failed_to_load =
      has_note(evidence.profile.notes, NoteCode::kProviderUnavailable) || !missing.empty();
  const bool wanted_other =
      failed_to_load || (!asked.empty() && !same_provider(asked.front().name, kCpuProvider));
  const Suspects on_cpu = evidence.select([&](const Node& node, const Row& row) {
    return node.provider == kCpuProvider &&
           (other == used.end() || !computes_sizes(node, evidence.profile.shapes[row.shapes]));
  });
  // A recorded session shows this even where its nodes were not timed.
  const bool is_left_to_cpu = !missing.empty() && asked.empty();
  if (!is_left_to_cpu && (on_cpu.share < 0.1 || (other == used.end() && !wanted_other))) return std::nullopt;

  Finding finding =
      other != used.end()
          ? on_cpu.finding(
                fmt::format("{} left {} to the CPU, and they take {}.", short_provider_name(other->provider),
                            count_of(on_cpu.names.size(), "node"), on_cpu.cost()),
                "Replace those operators, or their types, with ones that the provider supports. ORT's log "
                "says why it refused each.")
          : on_cpu.finding(
                fmt::format("{} was asked for, but every node ran on the CPU: it {}.",
                            missing.empty() ? "Another provider" : short_provider_name(missing.front()),
                            failed_to_load ? "did not load" : "took none"),
                std::string(failed_to_load ? "Install the provider's build of ORT and its libraries"
                                           : "ORT's log says why. An NPU mostly needs fixed dimensions, and "
                                             "a quantised model. Mend that") +
                    ", and make a fallback an error in production.");
  if (is_left_to_cpu) finding.time_at_stake_us = evidence.run_us;
  finding.flags = evidence.profile.is_recorded() && failed_to_load ? "runtimes" : "--verbose";
  finding.python = other != used.end()
                       ? "options.log_severity_level = 1"
                       : R"(options.add_session_config_entry("session.disable_cpu_ep_fallback", "1"))";
  return finding;
}

}  // namespace ortprof
