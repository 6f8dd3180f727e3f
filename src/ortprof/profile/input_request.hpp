#pragma once

#include <map>
#include <string>
#include <vector>

#include "ortprof/profile/settings.hpp"

namespace ortprof {

/// A tensor from a trace or a saved profile, which may have been an input of the model.
struct RecordedTensor {
  std::string input;  ///< its name, if the recording knows it
  std::string node;   ///< or else the name of a node that read it
  std::string type;
  Dims dims;
  bool operator==(const RecordedTensor&) const = default;
};
using RecordedSample = std::vector<RecordedTensor>;

/// What the user said about a model's inputs. The graph decides the rest.
struct InputRequest {
  std::map<std::string, int64_t> dims;
  std::map<std::string, Dims> shapes;  ///< the name is empty for a model's only input
  std::vector<InputValue> values;
  std::vector<InputFile> files;
  std::vector<std::vector<InputFile>> samples;  ///< those that came from memory
  uint64_t seed = 0;
  std::vector<RecordedSample> recorded;  ///< for the sizes that the rest leaves open

  bool has_data() const { return !files.empty() || !samples.empty(); }
  bool operator==(const InputRequest&) const = default;
};

}  // namespace ortprof
