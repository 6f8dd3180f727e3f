#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// One output of one call. A step is a call's place in its run.
struct LiveTensor {
  uint32_t node = 0, output = 0;
  double bytes = 0;
  uint32_t first_step = 0, last_step = 0;
};

/// The tensors that nodes make, in the run that needs the most memory for them. The model's inputs and
/// weights do not count.
struct LiveMemory {
  uint32_t run = 0;
  std::vector<uint32_t> steps;  ///< the node of each
  std::vector<double> bytes;    ///< alive at each
  std::vector<LiveTensor> tensors;
  uint32_t peak_step = 0;
  std::vector<LiveTensor> at_peak;  ///< the largest first

  /// The peaks of the samples with the fewest and the most input elements, where those differ.
  struct Growth {
    std::array<double, 2> elements, bytes;
    double bytes_per_element() const { return (bytes[1] - bytes[0]) / (elements[1] - elements[0]); }
  };
  std::optional<Growth> growth;

  double peak_bytes() const { return bytes[peak_step]; }
  uint32_t peak_node() const { return steps[peak_step]; }
};

/// Empty unless the graph that ran is known.
std::optional<LiveMemory> find_live_memory(const Profile& profile);

std::string name_of(const Profile& profile, const LiveTensor& tensor);
/// The node that it is kept for, or kNone for an output of the model.
uint32_t last_reader_of(const Profile& profile, const LiveTensor& tensor);

/// What a process holds between runs. The parts add up to its resident memory.
struct MemoryAccount {
  double runtime = 0, weights = 0, prepacked = 0, live = 0, spare = 0, remainder = 0;
};
/// Empty unless the profile is of one session on the CPU, in a process of ortprof's.
std::optional<MemoryAccount> account_for_memory(const struct Report& report);

/// Fills the rows' figures of memory.
void add_memory(const Profile& profile, const LiveMemory& live, const struct View& view,
                std::vector<struct Row>& rows);

}  // namespace ortprof
