#include <fmt/format.h>

#include "ortprof/output/chart/bars.hpp"
#include "ortprof/output/chart/charts.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {

Drawing draw_chart(const Tuning& tuning) {
  Sheet sheet(fmt::format("{}: settings tried for {}", tuning.title, to_string(tuning.goal)));
  sheet.paragraph(tuning.sentence, Sheet::kTextSize, palette::kInk);
  sheet.paragraph(
      fmt::format("ONNX Runtime {} · baseline: {}", tuning.runtime.version,
                  tuning.baseline_flags.empty() ? "ORT's defaults" : join_for_shell(tuning.baseline_flags)),
      Sheet::kTextSize, palette::kQuiet);
  std::vector<RowLabel> labels;
  BarPanel gains{"Gain over the best settings so far (%)", BarPanel::kPlain};
  for (const Trial& trial : tuning.trials) {
    const Colour colour = trial.status == TrialStatus::kBetter  ? palette::kGreen
                          : trial.status == TrialStatus::kWorse ? palette::kRed
                                                                : palette::kGrey;
    labels.push_back({trial.change});
    gains.rows.push_back({{100 * (trial.speedup.value_or(1) - 1), colour,
                           trial.speedup ? fmt::format("{:.2f}× · {}", *trial.speedup, status_text(trial))
                                         : status_text(trial)}});
  }
  if (!labels.empty()) draw_bars(sheet, labels, {gains});
  return sheet.finish();
}

}  // namespace ortprof
