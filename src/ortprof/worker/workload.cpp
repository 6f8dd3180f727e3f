#include "ortprof/worker/workload.hpp"

#include "ortprof/graph/tensors/element_type.hpp"

namespace ortprof {

std::shared_ptr<const Inputs> SampleWorkload::inputs_of(uint32_t sample) {
  constexpr double kMostKeptBytes = 32e6;
  constexpr double kBytesPerValue = 300;  // that ORT holds beside the data
  std::unique_lock lock(mutex_);
  if (kept_[sample]) return kept_[sample];
  lock.unlock();
  auto inputs = std::make_shared<const Inputs>(make_inputs(ort_, plans_[sample].inputs));
  double bytes = 0;
  for (const InputSpec& input : plans_[sample].inputs)
    bytes += kBytesPerValue + element_type(input.type).bytes_for(element_count(input.shape));
  lock.lock();
  if (plans_.size() == 1 || kept_bytes_ + bytes <= kMostKeptBytes) {
    kept_bytes_ += bytes;
    kept_[sample] = inputs;
  }
  return inputs;
}

}  // namespace ortprof
