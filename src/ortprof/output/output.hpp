#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "ortprof/analysis/diff/comparison.hpp"
#include "ortprof/analysis/report.hpp"
#include "ortprof/analysis/sweep.hpp"
#include "ortprof/experiment/optimize/optimization.hpp"
#include "ortprof/experiment/tune/tuning.hpp"
#include "ortprof/measure/runtime_list.hpp"

namespace ortprof {

/// What a command gives. Every output is drawn from one of these, so no two can disagree.
using Result = std::variant<Report, Sweep, Comparison, Tuning, RuntimeList, Optimization>;

std::vector<Note> notes_of(const Result& result);

struct TextStyle {
  std::optional<size_t> width;  ///< with none, no name is cut and no line is wrapped
  bool colour = false;
  bool on_terminal = false;
};

enum class Format : uint8_t {
  kText,
  kJson,
  kCsv,
  kMarkdown,
  kRunsCsv,
  kSavedProfile,
  kHtml,
  kSvg,
  kPng,
  kExplorer,
  kNetron
};

/// The format that a file's extension picks. Fails for an unknown one.
Format format_of(const Path& file);

std::string render(const Result& result, Format format, const TextStyle& style = {});

/// Writes atomically, and never over a file that the result was made from.
void save(const Result& result, const Path& file);

}  // namespace ortprof
