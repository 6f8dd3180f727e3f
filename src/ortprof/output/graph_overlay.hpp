#pragma once

#include <string>

#include "ortprof/output/output.hpp"

// Figures for each node of the user's own model, in the forms that graph viewers read.
namespace ortprof {

/// Model Explorer's custom node data, which holds one figure.
std::string write_explorer_data(const Result& result);
/// A Netron attachment, which holds all.
std::string write_netron_attachment(const Result& result);

}  // namespace ortprof
