#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "ortprof/base/interner.hpp"
#include "ortprof/import/event.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// What stays the same from one call of a node, or one launch of a kernel, to the next.
struct Label {
  EventKind kind = EventKind::kOther;
  std::string category, phase, name, op, provider;
  std::string launcher;  ///< of a kernel: the name of a node's event
  uint32_t index = kNone;
};

struct ThreadName {
  std::string pid, tid;
};

/// Whether a trace's names are JSON-escaped. No field of the trace says so.
enum class NameRule : uint8_t { kDetect, kRaw, kEscaped };

EventKind classify(const RawEvent& event);

/// The distinct parts of a file's events, shared by all threads that parse it. Each part comes with
/// a 64-bit fingerprint of its bytes, and equal fingerprints are taken for equal parts.
class Dictionary {
 public:
  uint32_t add_label(uint64_t fingerprint, const RawEvent& event);
  uint32_t add_shapes(uint64_t fingerprint, std::string_view inputs, std::string_view outputs);
  uint32_t add_thread(uint64_t fingerprint, const RawEvent& event);

  /// Once the file is read, turns the strings of the labels into text. Returns whether they were
  /// found to be raw.
  bool decode(NameRule rule, bool crlf);

  std::deque<Label> labels;
  std::vector<Shapes> shapes;
  std::vector<ThreadName> threads;

 private:
  void charge(size_t bytes);

  std::mutex mutex_;
  Interner<uint64_t> label_ids_, shape_ids_, thread_ids_;
  size_t nodes_ = 0;
  size_t bytes_ = 0;
};

[[noreturn]] void refuse_distinct(size_t limit, std::string_view what);

}  // namespace ortprof
