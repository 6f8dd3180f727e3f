#pragma once

#include "ortprof/output/document/document.hpp"
#include "ortprof/output/output.hpp"

namespace ortprof {

Document to_document(const Report& report);
Document to_document(const Sweep& sweep);
Document to_document(const Comparison& comparison);
Document to_document(const Tuning& tuning);
Document to_document(const Optimization& optimization);
Document to_document(const RuntimeList& list);
Document to_document(const Result& result);

// The pieces that the page lays out in its own way.

/// What ran, on what, and how long it took to start.
Facts describe_setup(const Report& report);
Facts describe_latency(const Report& report);
/// How the nodes of a measurement were timed.
Facts describe_method(const Report& report);
/// What was generated, how fast, and on how many bytes.
Facts describe_generation(const Report& report);
/// A line for each point.
Table generations_table(const Sweep& sweep);
/// A verdict for each phase.
Table phases_table(const Comparison& comparison);
Facts describe_program(const Report& report);
/// Splits a program's wall time.
Table program_table(const Report& report);
/// A line for each session and phase.
Table parts_table(const Report& report);
/// The slowest samples.
Table samples_table(const Report& report, const View& view);

Facts describe_sweep(const Sweep& sweep);
Table points_table(const Sweep& sweep);

Paragraph describe_verdict(const Comparison& comparison);
/// B's memory and error, which belong beside the verdict on its speed.
Facts describe_costs(const Comparison& comparison);
/// Each node's error, and where NaN or infinity first appears.
Blocks describe_accuracy(const Comparison& comparison, const View& view);
Facts describe_sides(const Comparison& comparison);
Table changes_table(const Comparison& comparison, const View& view);
Blocks describe_outputs(const Comparison& comparison);

Facts describe_search(const Tuning& tuning);
/// A line for each trial.
Table trials_table(const Tuning& tuning);
Facts describe_failed_trials(const Tuning& tuning);
Blocks describe_winner(const Tuning& tuning);
Facts describe_search(const Optimization& optimization);
/// A line for each candidate, and why any failed.
Blocks describe_candidates(const Optimization& optimization);
Blocks describe_winner(const Optimization& optimization);

/// What the thread pool and the arenas did.
Facts describe_statistics(const Report& report);
Facts describe_inputs(const std::vector<InputSummary>& inputs, const char* label = "Inputs");
Facts describe_ruled_out(const std::vector<Finding>& findings);
/// What the process holds, part by part.
Table memory_account_table(const Report& report);
/// The tensors at the peak. With `in_brief`, only the largest few, and only if they are much of the process.
Blocks describe_live_memory(const Report& report, bool in_brief);
void add_findings(const std::vector<Finding>& findings, Document& document);

}  // namespace ortprof
