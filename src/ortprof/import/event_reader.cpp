// Threads parse blocks of the file from a guessed start. The frame then reads the seam between two
// blocks, which proves the guess; after a wrong one it reads that whole block itself.
#include "ortprof/import/event_reader.hpp"

#include <algorithm>
#include <deque>
#include <memory>

#include "ortprof/base/machine.hpp"
#include "ortprof/base/ordered_pipeline.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/import/json_text.hpp"

namespace ortprof {
namespace {

struct Block {
  std::unique_ptr<char[]> storage;
  size_t size = 0;
  size_t parsed_from = 0;
  size_t parsed_to = 0;
  EventBatch batch;

  std::span<char> buffer(size_t capacity) {
    if (!storage) storage = std::make_unique_for_overwrite<char[]>(capacity + kTextPadding);
    return {storage.get(), capacity};
  }
  std::string_view text() const { return {storage.get(), size}; }

  void parse(EventParser& parser) {
    std::fill_n(storage.get() + size, kTextPadding, '\0');
    batch.clear();
    parsed_from = std::min(find_first_event(text()), size);
    parsed_to = size - parser.parse(text().substr(parsed_from), false, batch).size();
  }

  void hand_over(TraceFrame& frame, EventSink& sink) const {
    frame.feed(text().substr(0, parsed_from), parsed_from < size);
    const bool guessed_right = frame.between_events();
    if (guessed_right) sink.add(batch);
    frame.feed(text().substr(guessed_right ? parsed_to : parsed_from), false);
  }
};

}  // namespace

size_t reading_threads(const ReadOptions& options) {
  constexpr int kMostThatHelp = 16;  // past this, the sink sets the pace
  return options.threads > 0 ? options.threads : static_cast<size_t>(std::min(usable_cores(), kMostThatHelp));
}

TraceOutline read_events(ByteSource& source, const ReadOptions& options, Dictionary& dictionary,
                         EventSink& sink) {
  const size_t block_bytes = std::max<size_t>(options.block_bytes, 4);
  const std::optional<uint64_t> size = source.seekable_size();
  const size_t threads =
      std::min<uint64_t>(reading_threads(options), size ? *size / block_bytes / 2 + 1 : UINT64_MAX);
  std::deque<EventParser> parsers;
  for (size_t thread = 0; thread < threads; ++thread)
    parsers.emplace_back(dictionary, sink.wants_args(), options.pattern_bytes / threads);
  std::vector<Block> blocks(4 * threads);
  // A thread that reads and parses in turn needs only one block, which then stays in its cache.
  if (threads == 1) blocks.resize(1);
  const auto block_of = [&](size_t item) -> Block& { return blocks[item % blocks.size()]; };
  TraceFrame frame(dictionary, sink);

  OrderedPipeline pipeline{.threads = threads, .window = blocks.size()};
  pipeline.begin = [&](size_t item) {
    if (size) return item * block_bytes < *size;
    Block& block = block_of(item);
    block.size = source.read(block.buffer(block_bytes));
    return block.size > 0;
  };
  pipeline.make = [&](size_t item, size_t thread) {
    Block& block = block_of(item);
    if (size) block.size = source.read_at(item * block_bytes, block.buffer(block_bytes));
    block.parse(parsers[thread]);
  };
  pipeline.consume = [&](size_t item) {
    block_of(item).hand_over(frame, sink);
    if (size)
      report_progress("Reading", static_cast<double>(item * block_bytes) / static_cast<double>(*size));
  };
  pipeline.run();

  TraceOutline outline = frame.finish();
  outline.bad_archive = source.ended_in_damage();
  outline.raw_names = dictionary.decode(options.names, outline.crlf);
  return outline;
}

}  // namespace ortprof
