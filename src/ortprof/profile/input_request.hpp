#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {

/// A tensor from a trace or a saved profile, which may have been an input of the model.
struct RecordedTensor {
  std::string input;  ///< its name, if the recording knows it
  std::string node;   ///< or else the name of a node that read it
  std::string type;
  Dims dims;
  bool operator==(const RecordedTensor&) const = default;
};

/// What the user said about a model's inputs. The graph decides the rest.
struct InputRequest {
  std::map<std::string, int64_t> dims;
  std::map<std::string, Dims> shapes;         ///< the name is empty for a model's only input
  std::map<std::string, std::string> values;  ///< "5", "1,2,3" or "0..9"
  std::vector<std::string> files;             ///< "PATH" or "INPUT=PATH"
  uint64_t seed = 0;
  std::vector<RecordedTensor> recorded;  ///< for the sizes that the rest leaves open
  bool operator==(const InputRequest&) const = default;
};

}  // namespace ortprof
