#include "ortprof/worker/handover.hpp"

#include "ortprof/profile/json_fields.hpp"
#include "ortprof/measure/protocol.hpp"

namespace ortprof {

ORTPROF_DEFINE_JSON(Fill, kind, numbers, text, is_given)
ORTPROF_DEFINE_JSON(InputSpec, name, type, container, key_type, is_optional, shape, fill, seed, files, array)
ORTPROF_DEFINE_JSON(HostTensor, type, dims, bytes, strings)
ORTPROF_DEFINE_JSON(NamedTensors, name, tensors)

std::string encode_recipe(const std::vector<InputSpec>& inputs) { return encode_message(inputs); }

std::vector<InputSpec> decode_recipe(const std::string& recipe) {
  return recipe.empty() ? std::vector<InputSpec>() : decode_message(recipe).get<std::vector<InputSpec>>();
}

void write_outputs(const std::vector<NamedTensors>& outputs, const Path& file) {
  write_atomically(file, encode_message(outputs));
}

std::vector<NamedTensors> read_outputs(const Path& file) { return decode_message(MappedFile(file).bytes()); }

}  // namespace ortprof
