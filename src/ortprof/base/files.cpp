#include "ortprof/base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <random>
#include <utility>

#include "ortprof/base/encoding.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/transfer.hpp"
#include "ortprof/base/watcher.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

bool write_all(const Descriptor& file, std::string_view bytes) {
  return transfer_all(bytes.size(), [&](size_t done) {
    return ::write(file.get(), bytes.data() + done, bytes.size() - done);
  });
}

/// A rename would replace a link itself, not the file that it names.
Path follow_links(const Path& path) {
  std::error_code unreachable;
  const Path target = fs::weakly_canonical(fs::absolute(path), unreachable);
  return unreachable ? fs::absolute(path) : target;
}

}  // namespace

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor open_for_reading(const Path& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 && errno == ENOENT) fail("{} does not exist. Check the path.", path.string());
  if (file.get() < 0) fail_with_errno("cannot open " + path.string());
  if (fs::is_directory(path)) fail("{} is a folder. Name a file in it.", path.string());
  return file;
}

MappedFile::MappedFile(const Path& path) {
  const Descriptor file = open_for_reading(path);
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) fail_with_errno("cannot read " + path.string());
  if (!S_ISREG(status.st_mode)) fail("{} is not a regular file. Save it to disk first.", path.string());
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return;
  const void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) fail_with_errno("cannot read " + path.string());
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

std::string hash_files(std::span<const Path> files) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset(state.get());
  std::string piece(size_t{1} << 18, '\0');
  for (const Path& path : files) {
    const Descriptor file = open_for_reading(path);
    for (ssize_t count = 0; (count = ::read(file.get(), piece.data(), piece.size())) != 0;
         check_interrupt()) {
      if (count < 0 && errno != EINTR) fail_with_errno("cannot read " + path.string());
      if (count > 0) XXH3_64bits_update(state.get(), piece.data(), static_cast<size_t>(count));
    }
  }
  return fmt::format("{:016x}", XXH3_64bits_digest(state.get()));
}

void write_atomically(const Path& destination, std::string_view bytes) {
  const std::string action = "cannot write " + destination.string();
  const Path target = follow_links(destination);
  struct stat old{};
  const bool exists = ::stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {  // a device or a pipe must stay what it is
    const Descriptor stream(::open(target.c_str(), O_WRONLY | O_CLOEXEC));
    if (stream.get() < 0 || !write_all(stream, bytes)) fail_with_errno(action);
    return;
  }
  const Path draft = target.parent_path() / fmt::format(".ortprof-{:08x}", std::random_device()());
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file.get() < 0) fail_with_errno(action);
  if (write_all(file, bytes) && ::fsync(file.get()) == 0 && ::rename(draft.c_str(), target.c_str()) == 0)
    return;
  const int cause = errno;
  ::unlink(draft.c_str());
  errno = cause;
  fail_with_errno(action);
}

void write_compressed_by_name(const Path& destination, std::string_view bytes) {
  const std::string extension = lowercase(destination.extension().string());
  if (extension == ".gz") return write_atomically(destination, gzip_compress(bytes));
  if (extension == ".zst") return write_atomically(destination, zstd_compress(bytes));
  write_atomically(destination, bytes);
}

void copy_atomically(const Path& source, const Path& destination) {
  write_atomically(destination, MappedFile(source).bytes());
}

void check_destination(const Path& destination, std::span<const Path> inputs) {
  std::error_code absent;
  for (const Path& input : inputs) {
    if (fs::equivalent(destination, input == "-" ? "/dev/stdin" : input, absent)) {
      fail("{} is an input, and ortprof never overwrites one. Choose another name.", destination.string());
    }
  }
  if (fs::is_directory(destination, absent)) fail("{} is a folder. Name a file.", destination.string());
  // A rename would replace even a file that is protected from writing.
  if (::access(follow_links(destination).parent_path().c_str(), W_OK) != 0 ||
      (::access(destination.c_str(), W_OK) != 0 && errno != ENOENT)) {
    fail_with_errno("cannot write " + destination.string());
  }
}

}  // namespace ortprof
