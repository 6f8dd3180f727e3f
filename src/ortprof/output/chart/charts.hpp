#pragma once

#include "ortprof/analysis/figures/sweep_curves.hpp"
#include "ortprof/experiment/optimize/optimization.hpp"
#include "ortprof/output/chart/drawing.hpp"
#include "ortprof/output/output.hpp"

namespace ortprof {

/// Past this many rows, bars are folded into one whatever --top says.
inline constexpr size_t kMostChartRows = 200;

Drawing draw_chart(const Report& report);
Drawing draw_chart(const Sweep& sweep);
Drawing draw_curves(const SweepCurves& curves, const std::string& subject, const std::string& settings,
                    const std::string& whiskers);
Drawing draw_chart(const Comparison& comparison);
Drawing draw_chart(const Tuning& tuning);
Drawing draw_chart(const Optimization& optimization);

}  // namespace ortprof
