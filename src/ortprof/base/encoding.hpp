#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ortprof {

std::string gzip_compress(std::string_view bytes);
std::string zstd_compress(std::string_view bytes);
/// What a frame says that it expands to. Check this first, since a small frame can hold gigabytes.
size_t zstd_expanded_size(std::string_view frame);
std::string zstd_decompress(std::string_view frame);

std::string base64_encode(std::string_view bytes);
std::string base64_decode(std::string_view text);

}  // namespace ortprof
