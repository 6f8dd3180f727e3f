#include "ortprof/base/kernel_files.hpp"

#include <fstream>

#include "ortprof/base/text.hpp"

namespace ortprof {

std::string kernel_field(const Path& file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return std::string(trim(std::string_view(line).substr(key.size()), " \t:"));
  }
  return "";
}

std::optional<double> number_in(const std::string& text, size_t word) {
  const auto words = split(text, ' ');
  return word < words.size() ? parse_number<double>(words[word]) : std::nullopt;
}

uint64_t kernel_bytes(const Path& file, std::string_view key) {
  return static_cast<uint64_t>(number_in(kernel_field(file, key)).value_or(0)) * 1024;
}

}  // namespace ortprof
