#pragma once

#include <sys/types.h>

#include <cerrno>
#include <cstddef>

namespace ortprof {

/// Calls `step(done)`, a read or a write, until `size` bytes have moved or the stream ends. Returns how
/// many did, or -1 with errno set.
ssize_t transfer(size_t size, const auto& step) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = step(done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return -1;
    if (count > 0) done += static_cast<size_t>(count);
  }
  return static_cast<ssize_t>(done);
}

bool transfer_all(size_t size, const auto& step) {
  return transfer(size, step) == static_cast<ssize_t>(size);
}

}  // namespace ortprof
