#include "ortprof/output/output.hpp"

#include <algorithm>
#include <array>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/files.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/measure/weight_guard.hpp"
#include "ortprof/output/chart/charts.hpp"
#include "ortprof/output/csv.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/document/markdown_writer.hpp"
#include "ortprof/output/document/text_writer.hpp"
#include "ortprof/output/graph_overlay.hpp"
#include "ortprof/output/html/page.hpp"
#include "ortprof/output/json/result_json.hpp"
#include "ortprof/output/saved_profile.hpp"
#include "ortprof/output/sharing.hpp"

namespace ortprof {
namespace {

/// A longer ending comes before one that it ends with.
constexpr auto kEndings = std::to_array<std::pair<std::string_view, Format>>({
    {".trace.json", Format::kSavedProfile},
    {".trace.json.gz", Format::kSavedProfile},
    {".trace.json.zst", Format::kSavedProfile},
    {".explorer.json", Format::kExplorer},
    {".netron.json", Format::kNetron},
    {".runs.csv", Format::kRunsCsv},
    {".json", Format::kJson},
    {".csv", Format::kCsv},
    {".md", Format::kMarkdown},
    {".txt", Format::kText},
    {".html", Format::kHtml},
    {".svg", Format::kSvg},
    {".png", Format::kPng},
});

std::vector<Path> inputs_of(const Result& result) {
  std::vector<Path> inputs;
  const auto add = [&](const Report& report) {
    std::ranges::copy(report.profile->files_read, std::back_inserter(inputs));
    for (const Source& source : report.profile->sources) inputs.emplace_back(source.name);
  };
  if (const auto* report = std::get_if<Report>(&result)) add(*report);
  if (const auto* sweep = std::get_if<Sweep>(&result))
    for (const Sweep::Point& point : sweep->points) add(point.report);
  if (const auto* tuning = std::get_if<Tuning>(&result)) inputs = tuning->files_read;
  if (const auto* optimization = std::get_if<Optimization>(&result)) inputs = optimization->files_read;
  if (const auto* comparison = std::get_if<Comparison>(&result))
    std::ranges::for_each(comparison->sides, add);
  return inputs;
}

std::string write_picture(const auto& result, Format format) {
  if (format == Format::kHtml) return write_html(result);
  return (format == Format::kSvg ? write_svg : write_png)(draw_chart(result));
}

std::string write_picture(const RuntimeList&, Format) {
  fail<UsageError>("a list of runtimes has no chart or page. Write .json, .csv, .md or .txt.");
}

}  // namespace

Format format_of(const Path& file) {
  const std::string name = lowercase(file.filename().string());
  for (const auto& [ending, format] : kEndings) {
    if (name.ends_with(ending)) return format;
  }
  fail<UsageError>(
      "{}: the ending picks the form. Use .html, .png, .svg, .csv, .md, .txt, .json, .runs.csv, "
      ".explorer.json, .netron.json or "
      ".trace.json[.gz|.zst].",
      file.string());
}

std::string render(const Result& result, Format format, const TextStyle& style) {
  switch (format) {
    case Format::kText: return write_text(to_document(result), style);
    case Format::kJson: return write_json(result);
    case Format::kCsv: return write_csv(result, style.on_terminal);
    case Format::kRunsCsv: return write_runs_csv(result);
    case Format::kExplorer: return write_explorer_data(result);
    case Format::kNetron: return write_netron_attachment(result);
    case Format::kMarkdown:
    case Format::kSavedProfile:
    case Format::kHtml:
    case Format::kSvg:
    case Format::kPng: break;
  }
  const Result shared = for_sharing(result);
  if (format == Format::kMarkdown) return write_markdown(to_document(shared), notes_of(shared));
  if (format == Format::kSavedProfile) return write_saved_profile(shared);
  return std::visit([&](const auto& held) { return write_picture(held, format); }, shared);
}

void save(const Result& result, const Path& file) {
  const Format format = format_of(file);
  check_destination(file, inputs_of(result));
  check_not_weights(file);
  write_compressed_by_name(file, render(result, format));
}

}  // namespace ortprof
