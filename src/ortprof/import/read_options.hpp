#pragma once

#include <cstddef>

#include "ortprof/import/dictionary.hpp"

namespace ortprof {

struct ReadOptions {
  size_t threads = 0;                      ///< 0 takes the usable cores
  size_t block_bytes = size_t{256} << 10;  ///< small enough to be parsed from the core's own cache
  NameRule names = NameRule::kDetect;
  size_t pattern_bytes = size_t{16} << 20;  ///< for the events that the threads expect to see again
};

}  // namespace ortprof
