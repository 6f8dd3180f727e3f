#pragma once

#include <string_view>

// Files built into the library. cmake/Assets.cmake defines these.
namespace ortprof::assets {

std::string_view font();
std::string_view style();
/// The modules in web/, as one.
std::string_view script();
/// Of the script, as bytes.
std::string_view script_sha256();

}  // namespace ortprof::assets
