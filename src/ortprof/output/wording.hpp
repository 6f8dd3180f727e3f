#pragma once

#include <string>

#include "ortprof/analysis/grouping.hpp"
#include "ortprof/output/output.hpp"

// The names and summary rows that the tables, the charts and the page share.
namespace ortprof {

/// `view`, with its --top cut down to `rows`.
View at_most(size_t rows, View view);

/// "(12 more)".
std::string rest_name(size_t hidden);
/// "operator and provider".
std::string keys_name(const View& view);
/// `name`, after the names of the nodes that hold `node`.
std::string after_parents(const Profile& profile, uint32_t node, const std::string& name);
/// A row's keys. A nested node follows those that hold it.
std::string row_name(const Profile& profile, const View& view, const Row& row);

struct SumRow {
  std::string name;
  Row row;
};
/// What follows the rows that are shown, so that all add up: the hidden ones, the time outside nodes, and
/// what typical times leave out, which has no share.
std::vector<SumRow> sum_rows(const Shortened& shown, const Totals& totals, const View& view);

/// The nodes and runs where slow calls fell, or "" if the report's rows leave none out.
std::string describe_slow_calls(const Report& report);

/// "CUDA (80 nodes), CPU (3 nodes)".
std::string describe_providers(const Report& report);
/// "ONNX Runtime 1.24.2, CPU, 2 threads".
std::string describe_runtime(const Report& measured);
/// The runtime and the flags, without what the sweep varies.
std::string describe_settings(const Sweep& sweep);
/// The runtime, the flags and the inputs in one line.
std::string describe_settings(const Report& report);

/// "+12% slower", "added", or "~" for a change that may be noise.
std::string describe_change(const ChangedRow& row);
/// Of a program, the median over its runs. 0 if it is not known.
uint64_t peak_bytes(const Report& report);

/// The latency that the verdict rests on.
double typical_us(const Comparison& comparison, size_t side);
/// A row's name. For a fusion, "5 nodes became 1: NAME".
std::string describe_row(const Comparison& comparison, const ChangedRow& row);

/// "no gain".
std::string status_text(const Trial& trial);

/// The advice, the flags and the code in one line.
std::string remedy_text(const Finding& finding);
/// What measuring the remedy showed, or "".
std::string trial_text(const Finding& finding);
std::string trial_text(const RemedyTrial& trial);
/// Those above the median that so many runs can tell, by name, the lowest first.
std::vector<std::pair<const char*, double>> reliable_percentiles(const Summary& latency);

/// "First token in 203 ms, then 183 tokens/s".
std::string describe_speed(const GenerationFigures& generation);

}  // namespace ortprof
