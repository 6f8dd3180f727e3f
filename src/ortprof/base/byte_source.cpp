#include "ortprof/base/byte_source.hpp"

#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <utility>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/transfer.hpp"
#include "ortprof/base/watcher.hpp"

namespace ortprof {
namespace {

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : rest_(bytes) {}
  size_t read(std::span<char> buffer) override {
    const size_t count = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

class FileSource final : public ByteSource {
 public:
  explicit FileSource(const Path& path)
      : name_(path.string()), file_(path == "-" ? Descriptor(::dup(STDIN_FILENO)) : open_for_reading(path)) {
    if (file_.get() < 0) fail_with_errno("cannot read standard input");
    struct stat status{};
    const bool at_start = ::lseek(file_.get(), 0, SEEK_CUR) == 0;
    if (::fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode) && at_start) size_ = status.st_size;
  }

  size_t read(std::span<char> buffer) override {
    return fill(buffer, [&](size_t done) {
      pollfd input{.fd = file_.get(), .events = POLLIN, .revents = 0};
      while (::poll(&input, 1, 100) <= 0) check_interrupt();
      return ::read(file_.get(), buffer.data() + done, buffer.size() - done);
    });
  }

  std::optional<uint64_t> seekable_size() const override { return size_; }

  size_t read_at(uint64_t offset, std::span<char> buffer) const override {
    return fill(buffer, [&](size_t done) {
      return ::pread(file_.get(), buffer.data() + done, buffer.size() - done,
                     static_cast<off_t>(offset + done));
    });
  }

 private:
  size_t fill(std::span<char> buffer, const auto& read_more) const {
    const ssize_t count = transfer(buffer.size(), read_more);
    if (count < 0) fail_with_errno("cannot read " + name_);
    return static_cast<size_t>(count);
  }

  std::string name_;
  Descriptor file_;
  std::optional<uint64_t> size_;
};

/// Feeds one stream through a decoder, and keeps all that came before any damage.
class DecodedSource : public ByteSource {
 public:
  explicit DecodedSource(std::unique_ptr<ByteSource> inner) : inner_(std::move(inner)) {}
  DecodedSource(const DecodedSource&) = delete;
  DecodedSource& operator=(const DecodedSource&) = delete;

  size_t read(std::span<char> buffer) final {
    std::span<char> room = buffer;
    while (room.size() >= 4 && !ended_) {
      const size_t before = input_.size() + room.size();
      const Step step = decode(input_, room);
      const bool moved = input_.size() + room.size() < before;
      if (moved) complete_ = step == Step::kComplete;
      if (step == Step::kCorrupt || (!moved && !refill())) ended_ = true;
    }
    return buffer.size() - room.size();
  }

  bool ended_in_damage() const final { return (ended_ && !complete_) || inner_->ended_in_damage(); }

 protected:
  enum class Step { kMore, kComplete, kCorrupt };
  /// Advances both spans past what it used.
  virtual Step decode(std::span<char>& input, std::span<char>& output) = 0;

 private:
  bool refill() {
    const size_t kept = input_.size();
    std::ranges::copy(input_, storage_.begin());
    input_ = std::span(storage_).first(kept + inner_->read(std::span(storage_).subspan(kept)));
    return input_.size() > kept;
  }

  std::unique_ptr<ByteSource> inner_;
  std::string storage_ = std::string(size_t{1} << 17, '\0');
  std::span<char> input_;
  bool ended_ = false;
  bool complete_ = false;
};

class GzipSource final : public DecodedSource {
 public:
  explicit GzipSource(std::unique_ptr<ByteSource> inner) : DecodedSource(std::move(inner)) {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }

 private:
  Step decode(std::span<char>& input, std::span<char>& output) override {
    stream_.next_in = reinterpret_cast<Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    input = input.last(stream_.avail_in);
    output = output.last(stream_.avail_out);
    if (status == Z_OK || status == Z_BUF_ERROR) return Step::kMore;
    if (status != Z_STREAM_END) return Step::kCorrupt;
    inflateReset(&stream_);  // pigz and bgzip write several members
    return Step::kComplete;
  }
  z_stream stream_{};
};

class ZstdSource final : public DecodedSource {
 public:
  using DecodedSource::DecodedSource;
  ~ZstdSource() override { ZSTD_freeDCtx(context_); }

 private:
  Step decode(std::span<char>& input, std::span<char>& output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t wanted = ZSTD_decompressStream(context_, &out, &in);
    input = input.subspan(in.pos);
    output = output.subspan(out.pos);
    if (ZSTD_isError(wanted) != 0) return Step::kCorrupt;
    return wanted == 0 ? Step::kComplete : Step::kMore;
  }
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

/// Windows PowerShell redirects into UTF-16.
class Utf16Source final : public DecodedSource {
 public:
  using DecodedSource::DecodedSource;
  ~Utf16Source() override { iconv_close(converter_); }

 private:
  Step decode(std::span<char>& input, std::span<char>& output) override {
    if (input.empty()) return Step::kComplete;
    char* in = input.data();
    char* out = output.data();
    size_t in_left = input.size();
    size_t out_left = output.size();
    const bool stopped = iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1);
    input = input.last(in_left);
    output = output.last(out_left);
    if (!stopped) return Step::kComplete;
    return errno == EILSEQ ? Step::kCorrupt : Step::kMore;
  }
  iconv_t converter_ = iconv_open("UTF-8", "UTF-16");
};

}  // namespace

PeekedSource::PeekedSource(std::unique_ptr<ByteSource> inner, size_t bytes) : inner_(std::move(inner)) {
  for (std::string piece(bytes, '\0'); head_.size() < bytes;) {
    const size_t count = inner_->read(piece);
    if (count == 0) break;
    head_.append(piece, 0, count);
  }
}

size_t PeekedSource::read(std::span<char> buffer) {
  if (head_.empty()) return inner_->read(buffer);
  const size_t count = head_.copy(buffer.data(), buffer.size());
  head_.erase(0, count);
  return count;
}

std::unique_ptr<ByteSource> open_text(const Path& path) {
  const auto peek = [](std::unique_ptr<ByteSource> inner) {
    return std::make_unique<PeekedSource>(std::move(inner), 16);
  };
  auto source = peek(std::make_unique<FileSource>(path));
  const auto starts_with = [&](std::string_view magic) { return source->head().starts_with(magic); };
  if (starts_with("\x1f\x8b")) {
    source = peek(std::make_unique<GzipSource>(std::move(source)));
  } else if (starts_with("\x28\xb5\x2f\xfd") || starts_with("\x50\x2a\x4d\x18")) {
    source = peek(std::make_unique<ZstdSource>(std::move(source)));
  }
  if (starts_with("\xff\xfe") || starts_with("\xfe\xff"))
    return std::make_unique<Utf16Source>(std::move(source));
  return source;
}

std::unique_ptr<ByteSource> open_memory(std::string_view bytes) {
  return std::make_unique<MemorySource>(bytes);
}

}  // namespace ortprof
