#include "ortprof/worker/topology.hpp"

#include <hwloc.h>

namespace ortprof {

Machine describe_machine() {
  Machine machine = describe_machine_briefly();
  hwloc_topology_t topology = nullptr;
  hwloc_topology_init(&topology);
  hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_flags(topology,
                           HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  const int cores =
      hwloc_topology_load(topology) == 0 ? hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) : 0;
  hwloc_topology_destroy(topology);
  machine.physical_cores = cores > 0 ? cores : machine.logical_cores;
  return machine;
}

}  // namespace ortprof
