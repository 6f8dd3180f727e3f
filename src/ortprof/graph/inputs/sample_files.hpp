#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/profile/input_request.hpp"

namespace ortprof {

/// The files that make one sample.
struct SampleFiles {
  struct Part {
    size_t input;
    Path file;
    std::string array;  ///< its key in an .npz file
  };
  std::string name;
  std::vector<Part> parts;

  void attach_to(std::vector<ModelInput>& inputs) const;
};

/// Sorts the files and folders that the user named into samples. docs/inputs.md gives the rules.
std::vector<SampleFiles> list_samples(const InputRequest& request, const std::vector<ModelInput>& inputs);

/// The first ONNX test-data folder beside a model.
std::optional<Path> find_test_data(const Path& model);

}  // namespace ortprof
