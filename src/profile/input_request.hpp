#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {

/// What the user said about a model's inputs. The graph decides the rest.
struct InputRequest {
  std::map<std::string, int64_t> dims;
  std::map<std::string, Dims> shapes;         ///< the name is empty for a model's only input
  std::map<std::string, std::string> values;  ///< "5", "1,2,3" or "0..9"
  std::vector<std::string> files;             ///< "PATH" or "INPUT=PATH"
  uint64_t seed = 0;
  bool operator==(const InputRequest&) const = default;
};

}  // namespace ortprof
