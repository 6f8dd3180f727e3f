#include "ortprof/import/dictionary.hpp"

#include <algorithm>
#include <array>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/import/json_text.hpp"
#include "ortprof/import/limits.hpp"

namespace ortprof {
namespace {

/// Reads [{"float":[1,2]},{"int64":[]}], whatever its blanks and commas.
std::vector<TensorShape> parse_tensors(std::string_view text) {
  std::vector<TensorShape> tensors;
  for (size_t at = 0; (at = text.find_first_of("\"-0123456789", at)) != text.npos;) {
    const bool is_quoted = text[at] == '"';
    const size_t end =
        std::min(is_quoted ? text.find('"', ++at) : text.find_first_of(",] \t\r\n", at), text.size());
    const std::string_view word = text.substr(at, end - at);
    // Other tools save a size as 2.0 or "2".
    const std::optional<int64_t> size = parse_number<int64_t>(without_suffix(word, ".0"));
    if (is_quoted && !size) {
      tensors.push_back({std::string(word), {}});
    } else if (!tensors.empty()) {
      tensors.back().dims.push_back(size.value_or(-1));
    }
    at = end + 1;
  }
  return tensors;
}

size_t footprint(const std::vector<TensorShape>& tensors) {
  size_t bytes = 0;
  for (const TensorShape& tensor : tensors)
    bytes += sizeof tensor + tensor.type.size() + tensor.dims.size() * sizeof(int64_t);
  return bytes;
}

auto strings_of(Label& label) { return std::array{&label.name, &label.op, &label.provider, &label.launcher}; }

}  // namespace

void refuse_distinct(size_t limit, std::string_view what) {
  fail("it has more than {} distinct {}, which is ortprof's limit", format_count(static_cast<double>(limit)),
       what);
}

EventKind classify(const RawEvent& event) {
  const std::string_view name = event.name;
  if (!event.phase.empty() && event.phase != "X") return EventKind::kOther;
  if (event.category == "Node") {
    if (name.ends_with("_kernel_time")) return EventKind::kNode;
    return name.ends_with("_fence_before") || name.ends_with("_fence_after") ? EventKind::kFence
                                                                             : EventKind::kOther;
  }
  if (event.category == "Kernel" || event.category == "Api") return EventKind::kDevice;
  if (event.category != "Session") return EventKind::kOther;
  if (name == "model_run") return EventKind::kRun;
  if (name.ends_with("Executor::Execute")) return EventKind::kExecutor;
  if (name.starts_with("model_loading")) return EventKind::kLoad;
  if (name == "session_initialization") return EventKind::kInit;
  return name == "profile_truncated" ? EventKind::kCapMarker : EventKind::kOther;
}

void Dictionary::charge(size_t bytes) {
  bytes_ += bytes;
  if (bytes_ > kMaxDistinctBytes)
    fail("its distinct names and shapes take more than {} MiB, which is ortprof's limit",
         kMaxDistinctBytes >> 20);
}

uint32_t Dictionary::add_label(uint64_t fingerprint, const RawEvent& event) {
  const std::scoped_lock lock(mutex_);
  const uint32_t id = label_ids_(fingerprint);
  if (id < labels.size()) return id;
  Label& label =
      labels.emplace_back(Label{.kind = classify(event),
                                .category = std::string(event.category),
                                .phase = std::string(event.phase),
                                .name = std::string(event.name),
                                .op = std::string(event[Arg::kOp]),
                                .provider = std::string(event[Arg::kProvider]),
                                .launcher = std::string(event[Arg::kLauncher]),
                                .index = parse_number<uint32_t>(event[Arg::kIndex]).value_or(kNone)});
  if (label.kind == EventKind::kNode && ++nodes_ > kMaxDistinctNodes)
    refuse_distinct(kMaxDistinctNodes, "nodes");
  if (labels.size() > kMaxEventKinds) refuse_distinct(kMaxEventKinds, "events");
  charge(label.category.size() + label.phase.size());
  for (const std::string* text : strings_of(label)) charge(text->size());
  return id;
}

uint32_t Dictionary::add_shapes(uint64_t fingerprint, std::string_view inputs, std::string_view outputs) {
  const std::scoped_lock lock(mutex_);
  const uint32_t id = shape_ids_(fingerprint);
  if (id < shapes.size()) return id;
  const Shapes& added = shapes.emplace_back(Shapes{parse_tensors(inputs), parse_tensors(outputs)});
  if (shapes.size() > kMaxDistinctShapes) refuse_distinct(kMaxDistinctShapes, "sets of shapes");
  charge(footprint(added.inputs) + footprint(added.outputs));
  return id;
}

uint32_t Dictionary::add_thread(uint64_t fingerprint, const RawEvent& event) {
  const std::scoped_lock lock(mutex_);
  const uint32_t id = thread_ids_(fingerprint);
  if (id < threads.size()) return id;
  threads.push_back({std::string(event.pid), std::string(event.tid)});
  if (threads.size() > kMaxDistinctThreads) refuse_distinct(kMaxDistinctThreads, "threads");
  charge(event.pid.size() + event.tid.size());
  return id;
}

bool Dictionary::decode(NameRule rule, bool crlf) {
  const auto is_json = [](Label& label) {
    return std::ranges::all_of(strings_of(label),
                               [](const std::string* text) { return unescape(*text).has_value(); });
  };
  const bool found_raw = rule == NameRule::kDetect && !std::ranges::all_of(labels, is_json);
  for (Label& label : labels) {
    for (std::string* text : strings_of(label)) {
      if (!found_raw && rule != NameRule::kRaw) {
        if (contains(*text, "\\")) *text = unescape(*text).value_or(*text);
      } else if (crlf) {
        *text = replace_all(*text, "\r\n", "\n");
      }
    }
  }
  return found_raw;
}

}  // namespace ortprof
