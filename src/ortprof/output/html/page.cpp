#include "ortprof/output/html/page.hpp"

#include <fmt/format.h>

#include "ortprof/base/encoding.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/output/assets.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/html/markup.hpp"
#include "ortprof/output/html/overview.hpp"
#include "ortprof/output/html/page_data.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

struct Page {
  std::string title;
  std::string subtitle;
  std::string overview;
  std::string summaries;  ///< of each side, if there are several
  PageJson data = {{"sides", PageJson::array()}};

  void add_summary(const Report& side) {
    summaries += "<template class=\"summary\">\n" + overview_html(side) + "</template>\n";
  }

  /// The data travels as base64, so no name in it can end its element.
  std::string html() const {
    return fmt::format(
        R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{hash}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title} · ortprof</title>
<style>{style}</style>
</head>
<body>
<header>
<div class="masthead"><div><h1>{title}</h1><p class="quiet">{subtitle}</p></div><span class="brand">ortprof</span></div>
</header>
<main>
<div id="overview">
{overview}</div>
<noscript><p class="quiet">The other views need JavaScript.</p></noscript>
</main>
{summaries}<script type="application/gzip" id="data">{data}</script>
<script type="module">{script}</script>
</body>
</html>
)",
        fmt::arg("hash", base64_encode(assets::script_sha256())), fmt::arg("title", escape_markup(title)),
        fmt::arg("subtitle", escape_markup(subtitle)), fmt::arg("style", assets::style()),
        fmt::arg("overview", overview), fmt::arg("summaries", summaries),
        fmt::arg("data",
                 base64_encode(gzip_compress(data.dump(-1, ' ', false, PageJson::error_handler_t::replace)))),
        fmt::arg("script", assets::script()));
  }
};

}  // namespace

std::string write_html(const Report& report) {
  Page page{report.subject(), describe_settings(report), overview_html(report), "", page_data(report)};
  for (const Report& part : report.parts) page.add_summary(part);
  return page.html();
}

std::string write_html(const Sweep& sweep) {
  const Report& first = sweep.points.front().report;
  Page page{first.subject(), fmt::format("{} points · {}", sweep.points.size(), describe_settings(sweep)),
            overview_html(sweep), "", page_data(sweep)};
  for (const Sweep::Point& point : sweep.points) page.add_summary(point.report);
  return page.html();
}

std::string write_html(const Comparison& comparison) {
  Page page{comparison.title(), fmt::format("A: {} · B: {}", comparison.labels[0], comparison.labels[1]),
            overview_html(comparison), "", page_data(comparison)};
  for (const Report& side : comparison.sides) page.add_summary(side);
  return page.html();
}

std::string write_html(const Optimization& optimization) {
  return Page{optimization.title, "Rewritten for speed · ONNX Runtime " + optimization.runtime.version,
              overview_html(optimization)}
      .html();
}

std::string write_html(const Tuning& tuning) {
  return Page{tuning.title,
              fmt::format("Tuned for {} · ONNX Runtime {}", to_string(tuning.goal), tuning.runtime.version),
              overview_html(tuning)}
      .html();
}

}  // namespace ortprof
