#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace ortprof {

using Path = std::filesystem::path;

/// An open file or socket.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();
  int get() const { return number_; }

 private:
  int number_;
};

/// Refuses a folder.
Descriptor open_for_reading(const Path& path);

/// A whole file in the address space. Pages that are never touched are never read.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// Of the bytes of these files, one after another, in hexadecimal.
std::string hash_files(std::span<const Path> files);

/// The destination is replaced whole, or not at all.
void write_atomically(const Path& destination, std::string_view bytes);
/// The same, through gzip or zstd if the name ends in .gz or .zst.
void write_compressed_by_name(const Path& destination, std::string_view bytes);
void copy_atomically(const Path& source, const Path& destination);

/// Fails, before any long work, if writing `destination` would fail or would replace one of `inputs`.
void check_destination(const Path& destination, std::span<const Path> inputs);

}  // namespace ortprof
