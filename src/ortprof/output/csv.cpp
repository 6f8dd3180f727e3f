#include "ortprof/output/csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "ortprof/analysis/grouping.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/output/json/result_json.hpp"

namespace ortprof {
namespace {

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
std::string text_cell(std::string text) {
  if (const std::string_view start = trim(text, " ");
      !start.empty() && contains("=+-@\t\r\n", start.substr(0, 1)))
    text.insert(0, "'");
  return text.find_first_of(",;\t\"\r\n") == text.npos ? text : "\"" + replace_all(text, "\"", "\"\"") + "\"";
}

std::string plain_text(const Json& value) {
  if (value.is_string()) return value;
  if (!value.is_array()) return value.is_null() ? "" : dump(value, -1);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(plain_text(item));
  return fmt::format("{}", fmt::join(items, " "));
}

std::string cell_of(const Json& value, bool on_terminal) {
  std::string text = plain_text(value);
  if (value.is_number()) return text;
  // Without the space, a spreadsheet would work out "-3 -1" and show -4.
  if (value.is_array() && !value.empty() && std::ranges::all_of(value, &Json::is_number))
    return text.starts_with('-') ? " " + text : text;
  return text_cell(on_terminal ? printable(text) : text);
}

void add_runs(const Report& report, const std::string& prefix, const std::vector<Key>& keys,
              std::string& csv) {
  const Profile& profile = *report.profile;
  for (size_t number = 0; const Run* run : timed_runs(profile)) {
    fmt::format_to(std::back_inserter(csv), "{}{},{:.3f},{}", prefix, number++, run->duration_us,
                   to_string(run->role));
    for (const Key key : keys)
      csv +=
          "," +
          text_cell(key_of_run(profile, key, static_cast<uint32_t>(run - profile.runs.data())).value_or(""));
    csv += '\n';
  }
}

}  // namespace

std::string write_csv(const Result& result, bool on_terminal) {
  const Json rows = main_table(result);
  std::vector<std::string> columns;
  for (const Json& row : rows) {
    for (const auto& field : row.items()) {
      if (std::ranges::count(columns, field.key()) == 0) columns.push_back(field.key());
    }
  }
  if (const auto* report = std::get_if<Report>(&result); report != nullptr && rows.empty()) {
    for (const Key key : report->view.by) columns.emplace_back(to_string(key));
    columns.insert(columns.end(), {"nodes", "calls_per_run", "self_us", "share"});
  }
  std::string csv = fmt::format("{}\n", fmt::join(columns, ","));
  for (const Json& row : rows) {
    for (const std::string& column : columns) {
      if (const auto value = row.find(column); value != row.end()) csv += cell_of(*value, on_terminal);
      csv += &column == &columns.back() ? '\n' : ',';
    }
  }
  return csv;
}

std::string write_runs_csv(const Result& result) {
  std::vector<std::pair<std::string, const Report*>> reports;
  std::string csv = "run,latency_us,role";
  if (const auto* report = std::get_if<Report>(&result)) {
    reports = {{"", report}};
  } else if (const auto* sweep = std::get_if<Sweep>(&result)) {
    csv.insert(0, "size,");
    for (const Sweep::Point& point : sweep->points)
      reports.emplace_back(text_cell(point.label) + ",", &point.report);
  } else if (const auto* comparison = std::get_if<Comparison>(&result)) {
    csv.insert(0, "side,");
    reports = {{"a,", &comparison->sides.front()}, {"b,", &comparison->sides.back()}};
  } else {
    fail<UsageError>("only run, report and diff have a row for each run.");
  }
  std::vector<Key> keys;
  for (const auto& [key, groups] : {std::pair(Key::kSession, &Report::sessions),
                                    {Key::kPhase, &Report::phases},
                                    {Key::kSample, &Report::samples}}) {
    if (std::ranges::none_of(reports, [&](const auto& entry) { return (entry.second->*groups).size() > 1; }))
      continue;
    keys.push_back(key);
    csv += "," + to_string(key);
  }
  csv += '\n';
  for (const auto& [prefix, report] : reports) add_runs(*report, prefix, keys, csv);
  return csv;
}

}  // namespace ortprof
