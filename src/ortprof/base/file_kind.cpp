#include "ortprof/base/file_kind.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace ortprof {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view description;
  size_t offset = 0;
};

// Each has at least three bytes, so that raw numbers hardly ever match by chance.
constexpr auto kArchives = std::to_array<Signature>({
    {"PK\x03\x04", "a zip archive"},
    {"ustar", "a tar archive", 257},
    {"\xfd\x37zXZ", "an xz file"},
    {"1AY&SY", "a bzip2 file", 4},
    {"7z\xbc\xaf", "a 7z archive"},
    {"Rar!\x1a", "a RAR archive"},
    {"\x04\x22\x4d\x18", "an LZ4 file"},
    {"\x1f\x8b\x08", "a gzip file"},
    {"\x28\xb5\x2f\xfd", "a zstd file"},
});

constexpr auto kMedia = std::to_array<Signature>({
    {"WAVE", "a WAV file", 8},
    {"AIFF", "an AIFF file", 8},
    {"fLaC", "a FLAC file"},
    {"OggS", "an Ogg file"},
    {"ID3", "an MP3 file"},
    {"\x89PNG", "a PNG image"},
    {"\xff\xd8\xff", "a JPEG image"},
    {"GIF8", "a GIF image"},
    {"WEBP", "a WebP image", 8},
    {"II*\0\x08\0\0\0"sv, "a TIFF image"},
    {"MM\0*"sv, "a TIFF image"},
    {"ftyp", "an MP4 or HEIF file", 4},
    {"\x1a\x45\xdf\xa3", "a WebM or Matroska file"},
    {"%PDF", "a PDF file"},
});

std::string_view describe(std::string_view start, std::span<const Signature> signatures) {
  const auto found = std::ranges::find_if(signatures, [&](const Signature& signature) {
    return start.size() > signature.offset && start.substr(signature.offset).starts_with(signature.bytes);
  });
  return found == signatures.end() ? "" : found->description;
}

}  // namespace

std::string_view describe_archive(std::string_view start) { return describe(start, kArchives); }

std::string_view describe_media(std::string_view start) {
  // A bitmap's two letters are too few, so its reserved field counts too.
  const bool is_bitmap = start.starts_with("BM") && start.size() > 10 && start.substr(6, 4) == "\0\0\0\0"sv;
  return is_bitmap ? "a BMP image" : describe(start, kMedia);
}

}  // namespace ortprof
