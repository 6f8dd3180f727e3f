#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::host_device_copies(const Evidence& evidence) {
  double device_share = 0;
  Suspects copies = evidence.select([&](const Node& node, const Row& row) {
    const bool is_copy = node.op == "MemcpyToHost" || node.op == "MemcpyFromHost";
    device_share += is_copy ? row.device_share : 0;
    return is_copy;
  });
  // A lone copy to the host mostly waits for the work queued before it.
  if (copies.calls < 2 || (copies.share < 0.1 && device_share < 0.1)) return std::nullopt;
  const std::string cost =
      copies.share >= 0.1 ? copies.cost() : format_share(device_share) + " of the device's time";
  Finding finding =
      copies.finding(fmt::format("Tensors cross between host and device {} times, which takes {}.",
                                 format_count(copies.calls), cost),
                     "Each copy serves a node that runs on the CPU. Find those nodes, and replace them.");
  finding.flags = "--by provider,node --filter CPU";
  finding.python = "options.log_severity_level = 1";
  return finding;
}

}  // namespace ortprof
