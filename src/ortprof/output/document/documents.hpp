#pragma once

#include "ortprof/output/document/document.hpp"
#include "ortprof/output/result.hpp"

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
Facts describe_inputs(const std::vector<InputSummary>& inputs);
void add_findings(const std::vector<Finding>& findings, Document& document);

}  // namespace ortprof
