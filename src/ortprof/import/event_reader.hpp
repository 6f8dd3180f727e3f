#pragma once

#include "ortprof/base/byte_source.hpp"
#include "ortprof/import/read_options.hpp"
#include "ortprof/import/trace_frame.hpp"

namespace ortprof {

/// Hands a file's events to `sink`, and leaves their decoded strings in `dictionary`.
TraceOutline read_events(ByteSource& source, const ReadOptions& options, Dictionary& dictionary,
                         EventSink& sink);

size_t reading_threads(const ReadOptions& options);

}  // namespace ortprof
