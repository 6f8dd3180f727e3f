#pragma once

#include <memory>

#include "ortprof/base/byte_source.hpp"

namespace ortprof {

/// The text of a trace, however it was saved. Of a console's log, that is the events in it.
std::unique_ptr<ByteSource> open_trace(const Path& path);

}  // namespace ortprof
