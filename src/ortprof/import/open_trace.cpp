#include "ortprof/import/open_trace.hpp"

#include <string>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/file_kind.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/import/json_text.hpp"
#include "ortprof/import/limits.hpp"

namespace ortprof {
namespace {

/// onnxruntime-web prints its trace to the console. A saved log has the source of each message before or
/// after it, and other messages in between. This gives the events as JSON Lines.
class ConsoleLog final : public ByteSource {
 public:
  explicit ConsoleLog(std::unique_ptr<PeekedSource> log)
      : without_events_(log->head().starts_with('[') ? "[]" : "?"), log_(std::move(log)) {}

  size_t read(std::span<char> buffer) override {
    while (unread_.empty() && !ended_) refill();
    const size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(count);
    return count;
  }
  bool ended_in_damage() const override { return log_->ended_in_damage(); }

 private:
  void refill() {
    constexpr size_t kPiece = size_t{1} << 18;
    const size_t kept = text_.size();
    text_.resize(kept + kPiece);
    text_.resize(kept + log_->read(std::span(text_).subspan(kept)));
    bytes_without_event_ += text_.size() - kept;
    ended_ = text_.size() == kept;
    const size_t whole = ended_ ? kept : text_.rfind('\n') + 1;
    events_.clear();
    for (const std::string& line : split(std::string_view(text_).substr(0, whole), '\n')) add_event_in(line);
    text_.erase(0, whole);
    ended_ |= text_.size() > kMaxEventBytes || (!has_events_ && bytes_without_event_ > kMaxEventBytes);
    if (ended_ && !has_events_) events_ = without_events_;
    unread_ = events_;
  }

  void add_event_in(std::string_view line) {
    const size_t start = line.find(R"({"cat")");
    if (start == line.npos) return;
    const size_t end = line.rfind("}}");
    events_.append(line.substr(start, end != line.npos && end > start ? end + 2 - start : line.npos)) += '\n';
    has_events_ = true;
  }

  std::string_view without_events_;  ///< makes the trace reader say what is wrong
  std::unique_ptr<ByteSource> log_;
  std::string text_;
  std::string events_;
  std::string_view unread_;
  size_t bytes_without_event_ = 0;
  bool has_events_ = false;
  bool ended_ = false;
};

/// A log may start with a bracket too, as in "[12:00:01] ready".
bool may_be_log(std::string_view head) {
  if (contains(head, std::string_view("\0", 1)) || head.starts_with('\x08')) return false;
  const std::string_view start = skip_blanks(head.starts_with("\xef\xbb\xbf") ? head.substr(3) : head);
  if (!start.starts_with('[')) return !start.empty() && !start.starts_with('{');
  const std::string_view inside = skip_blanks(start.substr(1));
  return !inside.empty() && !inside.starts_with('{') && !inside.starts_with(']');
}

}  // namespace

std::unique_ptr<ByteSource> open_trace(const Path& path) {
  auto source = std::make_unique<PeekedSource>(open_text(path), kSignatureBytes);
  if (const std::string_view archive = describe_archive(source->head()); !archive.empty()) {
    fail("{} is {}. Unpack it, and name the trace in it. ortprof itself undoes one gzip or zstd.",
         path == "-" ? "standard input" : path.string(), archive);
  }
  if (may_be_log(source->head())) return std::make_unique<ConsoleLog>(std::move(source));
  return source;
}

}  // namespace ortprof
