#pragma once

#include <string>

#include "ortprof/report/result.hpp"

// The names and summary rows that the tables, the charts and the page share.
namespace ortprof {

/// `view`, with its --top cut down to `rows`.
View at_most(size_t rows, View view);

inline constexpr const char* kOutsideName = "(outside nodes)";
/// "(12 more)".
std::string rest_name(size_t hidden);
/// "operator and provider".
std::string keys_name(const View& view);
/// A row's keys. A nested node follows those that hold it.
std::string row_name(const Profile& profile, const View& view, const Row& row);
/// The time in no node, as a row of a grouping by `view`.
Row outside_row(const Totals& totals, const View& view);

/// The runtime, the flags and the inputs in one line.
std::string describe_settings(const Report& report);

/// "+12% slower", "added", or "~" for a change that may be noise.
std::string describe_change(const ChangedRow& row);
/// The latency that the verdict rests on.
double typical_us(const Comparison& comparison, size_t side);

}  // namespace ortprof
