#include "ortprof/report/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/report/document/documents.hpp"

namespace ortprof {

View at_most(size_t rows, View view) {
  if (view.top == 0 || view.top > rows) view.top = rows;
  return view;
}

std::string rest_name(size_t hidden) {
  return fmt::format("({} more)", format_count(static_cast<double>(hidden)));
}

std::string keys_name(const View& view) {
  std::vector<std::string_view> names;
  names.reserve(view.by.size());
  for (const Key key : view.by) names.push_back(key == Key::kOp ? "operator" : to_string(key));
  return fmt::format("{}", fmt::join(names, " and "));
}

std::string row_name(const Profile& profile, const View& view, const Row& row) {
  std::string name;
  for (size_t at = 0; const Key key : view.by) {
    if (at > 0) name += ", ";
    if (key == Key::kRun) name += "run ";
    if (key == Key::kNode && row.node != kNone && profile.nodes[row.node].parent != kNone)
      name += parent_path(profile, row.node) + " > ";
    name += row.keys[at++];
  }
  return name;
}

Row outside_row(const Totals& totals, const View& view) {
  const double runs = view.has(Key::kRun) ? totals.runs : 1;
  Row row{.self_us = totals.outside_us * runs};
  if (totals.total_us() > 0) row.share = totals.outside_us / totals.total_us();
  if (totals.device_us) row.device_us = totals.device_outside_us * runs;
  if (totals.device_us > 0) row.device_share = totals.device_outside_us / *totals.device_us;
  return row;
}

std::string describe_settings(const Report& report) {
  const std::optional<Measurement>& measurement = report.profile->measurement;
  std::vector<std::string> parts;
  if (!measurement) {
    for (const ProviderUse& use : report.providers) parts.push_back(short_provider_name(use.provider));
    return "ONNX Runtime trace" + (parts.empty() ? "" : ", " + list_of(parts));
  }
  std::string text = describe_runtime(report);
  if (const auto flags = to_flags(measurement->settings); !flags.empty())
    text += " · " + join_for_shell(flags);
  for (const InputSummary& input : measurement->inputs)
    parts.push_back(input.name + " " + to_string(input.shape));
  return parts.empty() ? text : text + " · " + list_of(parts, 3);
}

std::string describe_change(const ChangedRow& row) {
  if (row.status == "same") return "~";
  if (!is_one_of(row.status, {"faster", "slower"}) || row.a_us == 0) return row.status;
  return fmt::format("{:+.0f}% {}", 100 * (row.b_us - row.a_us) / row.a_us, row.status);
}

double typical_us(const Comparison& comparison, size_t side) {
  if (!comparison.ratio) return comparison.sides[side].latency_us.median;
  return side == 0 ? comparison.ratio->a : comparison.ratio->b;
}

}  // namespace ortprof
