#pragma once

#include "ortprof/report/document/document.hpp"
#include "ortprof/report/result.hpp"

namespace ortprof {

Document to_document(const Report& report);
Document to_document(const Sweep& sweep);
Document to_document(const Comparison& comparison);
Document to_document(const Tuning& tuning);
Document to_document(const RuntimeList& list);
Document to_document(const Result& result);

/// What was measured, and its latency.
Facts describe(const Report& report);
/// What the thread pool and the arenas did.
Facts describe_statistics(const Report& report);
/// "ONNX Runtime 1.24.2, CPU, 2 threads".
std::string describe_runtime(const Report& measured);
Facts describe_inputs(const std::vector<InputSummary>& inputs);
/// A row's name. For a fusion, "5 nodes became 1: NAME".
std::string describe_row(const Comparison& comparison, const ChangedRow& row);

/// The advice, the flags and the code in one line.
std::string remedy_text(const Finding& finding);
/// What measuring the remedy showed, or "".
std::string trial_text(const Finding& finding);
void add_findings(const std::vector<Finding>& findings, Document& document);

}  // namespace ortprof
