#pragma once

#include <string_view>

#include "ortprof/import/raw_event.hpp"

namespace ortprof {

/// Reads the event at the start of `text`, if it is laid out exactly as ORT writes one, and returns
/// its length; else 0. That layout is not always JSON: names may be raw, and a list of shapes may
/// end in a comma. Its fixed punctuation also makes this several times as fast as a JSON parser.
size_t scan_ort_event(std::string_view text, bool ends_cleanly, RawEvent& event);

}  // namespace ortprof
