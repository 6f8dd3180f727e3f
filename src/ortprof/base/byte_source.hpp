#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "ortprof/base/files.hpp"

namespace ortprof {

/// A stream of bytes, read once from start to end.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Fills `buffer`, which holds at least 4 bytes. Returns 0 only at the end.
  virtual size_t read(std::span<char> buffer) = 0;

  /// The size, if `read_at` works.
  virtual std::optional<uint64_t> seekable_size() const { return std::nullopt; }
  /// Safe from several threads at once.
  virtual size_t read_at(uint64_t /*offset*/, std::span<char> /*buffer*/) const { return 0; }

  /// Whether the stream stopped at compressed data that is cut or corrupt.
  virtual bool ended_in_damage() const { return false; }
};

/// Shows the first bytes of a stream without consuming them.
class PeekedSource final : public ByteSource {
 public:
  PeekedSource(std::unique_ptr<ByteSource> inner, size_t bytes);
  /// Valid until the first `read`.
  std::string_view head() const { return head_; }

  size_t read(std::span<char> buffer) override;
  std::optional<uint64_t> seekable_size() const override { return inner_->seekable_size(); }
  size_t read_at(uint64_t offset, std::span<char> buffer) const override {
    return inner_->read_at(offset, buffer);
  }
  bool ended_in_damage() const override { return inner_->ended_in_damage(); }

 private:
  std::unique_ptr<ByteSource> inner_;
  std::string head_;
};

/// The UTF-8 text of a file, or of standard input for "-". Undoes gzip, zstd and UTF-16.
std::unique_ptr<ByteSource> open_text(const Path& path);

/// Reads `bytes`, which must outlive the source.
std::unique_ptr<ByteSource> open_memory(std::string_view bytes);

}  // namespace ortprof
