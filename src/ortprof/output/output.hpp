#pragma once

#include <cstdint>
#include <string>

#include "ortprof/output/document/text_writer.hpp"
#include "ortprof/output/result.hpp"

namespace ortprof {

enum class Format : uint8_t { kText, kJson, kCsv, kMarkdown, kRunsCsv, kSavedProfile, kHtml, kSvg, kPng };

/// The format that a file's extension picks. Fails for an unknown one.
Format format_of(const Path& file);

std::string render(const Result& result, Format format, const TextStyle& style = {});

/// Writes atomically, and never over a file that the result was made from.
void save(const Result& result, const Path& file);

}  // namespace ortprof
