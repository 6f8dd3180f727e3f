#include "ortprof/hook/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "ortprof/base/transfer.hpp"

namespace ortprof::hook {
namespace {

bool is_allowed(size_t bytes) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

}  // namespace

bool write_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  size_t bytes = 0;
  for (const std::string_view part : parts) bytes += part.size();
  const int file =
      is_allowed(bytes) ? ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
  if (file < 0) return false;
  const bool is_whole = std::ranges::all_of(parts, [&](std::string_view part) {
    return transfer_all(part.size(),
                        [&](size_t done) { return ::write(file, part.data() + done, part.size() - done); });
  });
  ::close(file);
  if (!is_whole) ::unlink(path.c_str());
  return is_whole;
}

void* map_shared(const std::string& path, size_t bytes) {
  const int file = is_allowed(bytes) ? ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
  if (file < 0) return nullptr;
  void* memory = ::posix_fallocate(file, 0, static_cast<off_t>(bytes)) == 0
                     ? ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  ::close(file);
  return memory != MAP_FAILED ? memory : nullptr;
}

FileView::FileView(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return;
  const auto size = static_cast<size_t>(::lseek(file, 0, SEEK_END));
  if (void* memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0); memory != MAP_FAILED)
    bytes = {static_cast<const char*>(memory), size};
  ::close(file);
}

FileView::~FileView() {
  if (!bytes.empty()) ::munmap(const_cast<char*>(bytes.data()), bytes.size());
}

std::string real_path(const char* path) {
  std::array<char, PATH_MAX> resolved{};
  return ::realpath(path, resolved.data()) != nullptr ? resolved.data() : "";
}

}  // namespace ortprof::hook
