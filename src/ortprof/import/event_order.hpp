#pragma once

#include "ortprof/import/dictionary.hpp"
#include "ortprof/import/event.hpp"

namespace ortprof {

/// Whether ORT could have written `next` right after `previous` on one thread. It records a span
/// when the span ends, so `next` either follows `previous` or holds it.
inline bool in_ort_order(const Event& previous, const Event& next) {
  return next.start_us >= previous.end_us() ||
         (next.start_us <= previous.start_us && next.end_us() + 1 >= previous.end_us());
}

/// Puts the nodes, executors and runs of a re-sorted file back in ORT's order, thread by thread.
void restore_ort_order(Events& events, const Dictionary& dictionary);

}  // namespace ortprof
