#pragma once

#include <cstddef>
#include <string_view>

namespace ortprof {

/// How much of a file's start the functions below need.
inline constexpr size_t kSignatureBytes = 512;

/// "a zip archive", "an xz file". Empty unless `start` has the signature of an archive or a compressor.
std::string_view describe_archive(std::string_view start);

/// "a WAV file", "a PNG image". Empty unless `start` has the signature of a sound, a picture or a film.
std::string_view describe_media(std::string_view start);

}  // namespace ortprof
