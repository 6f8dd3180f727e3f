#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ortprof {

std::string gzip_compress(std::string_view bytes);
std::string zstd_compress(std::string_view bytes);
/// Fails if the data is corrupt or would take more than `max_bytes`.
std::string zstd_decompress(std::string_view frame, size_t max_bytes);

std::string base64_encode(std::string_view bytes);
std::string base64_decode(std::string_view text);

}  // namespace ortprof
