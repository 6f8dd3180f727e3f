#include "ortprof/measure/block.hpp"

#include "ortprof/stats/summary.hpp"

namespace ortprof {

double Block::typical_us() const {
  return stratified_median(std::vector<double>(latency_us.begin(), latency_us.end()), samples, weights);
}

}  // namespace ortprof
