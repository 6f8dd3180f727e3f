#pragma once

#include "ortprof/output/html/columns.hpp"
#include "ortprof/output/output.hpp"

// Every figure that the page's script draws.
namespace ortprof {

PageJson page_data(const Report& report);
PageJson page_data(const Sweep& sweep);
PageJson page_data(const Comparison& comparison);

/// The nodes, and their groups under each key.
void add_tables(const Report& report, JsonObject& side);
/// The changes under each key.
PageJson changes_data(const Comparison& comparison);

}  // namespace ortprof
